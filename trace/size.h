/* The syntax of CUDATRACE_MAX_SIZE and --max-size. */
#ifndef TRACE_SIZE_H
#define TRACE_SIZE_H

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

#define TRACE_SIZE_MIN    (UINT64_C(1) << 20)
#define TRACE_SIZE_SYNTAX "a size of at least 1M, such as 64M or 2G, or 0 for no limit"

static inline bool trace_parse_size(const char *text, uint64_t *size)
{
    static const char units[] = "KMGT";
    uint64_t value = 0;

    if (!isdigit((unsigned char)*text))
        return false;
    for (; isdigit((unsigned char)*text); text++)
        if (__builtin_mul_overflow(value, 10, &value) || __builtin_add_overflow(value, *text - '0', &value))
            return false;

    const char *unit = *text ? strchr(units, toupper((unsigned char)*text)) : NULL;
    if (unit) {
        if (__builtin_mul_overflow(value, UINT64_C(1) << (10 * (unit - units + 1)), &value))
            return false;
        text++;
    }
    if (*text && strcasecmp(text, "B") != 0 && !(unit && strcasecmp(text, "iB") == 0))
        return false;
    if (value && value < TRACE_SIZE_MIN)
        return false;
    *size = value;
    return true;
}

#endif
