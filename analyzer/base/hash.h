/* A slot for a key in a table whose size is a power of two. */
#ifndef ANALYZER_BASE_HASH_H
#define ANALYZER_BASE_HASH_H

#include <stdint.h>

static inline unsigned hash_to_bits(uint64_t key, unsigned bits)
{
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

#endif
