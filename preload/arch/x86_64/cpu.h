/* Instructions that C has no words for. */
#ifndef PRELOAD_ARCH_X86_64_CPU_H
#define PRELOAD_ARCH_X86_64_CPU_H

#include <emmintrin.h>
#include <stddef.h>
#include <stdint.h>

static inline uint64_t cpu_ticks(void)
{
    return __builtin_ia32_rdtsc();
}

typedef uint32_t aliased_word __attribute__((may_alias));

/* The first word from `at` on in which the two differ, or `count`. */
static inline size_t next_difference(const aliased_word *a, const aliased_word *b, size_t at, size_t count)
{
    enum {
        STRIDE = sizeof(__m128i) / sizeof *a,
        ALL_EQUAL = 0xffff
    };

    for (; at + STRIDE <= count; at += STRIDE) {
        int equal = _mm_movemask_epi8(_mm_cmpeq_epi32(_mm_loadu_si128((const __m128i *)(a + at)),
                                                      _mm_loadu_si128((const __m128i *)(b + at))));
        if (equal != ALL_EQUAL)
            return at + __builtin_ctz(~equal) / sizeof *a;
    }
    while (at < count && a[at] == b[at])
        at++;
    return at;
}

#endif
