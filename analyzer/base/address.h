/* Telling a pointer from a number by its value alone. */
#ifndef ANALYZER_BASE_ADDRESS_H
#define ANALYZER_BASE_ADDRESS_H

#include <stdbool.h>
#include <stdint.h>

/* CUDA's addresses lie above 4 GiB, and no process has more than 57 bits. */
static inline bool may_be_address(uint64_t value)
{
    return value >> 32 && !(value >> 57);
}

/* Stricter: two small integers side by side make a low address whose lower half is small too. */
static inline bool resembles_address(uint64_t value)
{
    return may_be_address(value) && (value >> 44 || (uint32_t)value >> 20);
}

#endif
