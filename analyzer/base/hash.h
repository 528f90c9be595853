/* Quick hashes, for tables in memory. No file holds their values. */
#ifndef ANALYZER_BASE_HASH_H
#define ANALYZER_BASE_HASH_H

#include <stdint.h>

/* Folds the 128-bit product of two words, so every bit of each reaches every bit of the result. */
static inline uint64_t hash_pair(uint64_t a, uint64_t b)
{
    unsigned __int128 product =
        (unsigned __int128)(a ^ UINT64_C(0x9e3779b97f4a7c15)) * (b ^ UINT64_C(0xbf58476d1ce4e5b9));

    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* A slot in a table whose size is a power of two. */
static inline unsigned hash_to_bits(uint64_t key, unsigned bits)
{
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

#endif
