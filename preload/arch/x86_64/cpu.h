/* Instructions that C has no words for. */
#ifndef PRELOAD_ARCH_X86_64_CPU_H
#define PRELOAD_ARCH_X86_64_CPU_H

#include <emmintrin.h>
#include <stddef.h>
#include <stdint.h>

enum {
    RETURN_INSTRUCTION = 0xc3
};

static inline uint64_t cpu_ticks(void)
{
    return __builtin_ia32_rdtsc();
}

/* Takes the line from whichever core has it. Never faults. */
static inline void prefetch_for_writing(const void *address)
{
    __asm__("prefetchw %a0" : : "p"(address));
}

/* As `?:`, but never a branch. */
static inline uint64_t pick(uint64_t condition, uint64_t if_true, uint64_t if_false)
{
    __asm__("test %1, %1; cmovnz %2, %0" : "+r"(if_false) : "r"(condition), "r"(if_true) : "cc");
    return if_false;
}

static inline uint64_t pick_if_below(uint64_t value, uint64_t limit, uint64_t if_true, uint64_t if_false)
{
    __asm__("cmp %2, %1; cmovb %3, %0" : "+r"(if_false) : "r"(value), "re"(limit), "r"(if_true) : "cc");
    return if_false;
}

static inline uint64_t pick_lower(uint64_t a, uint64_t b)
{
    return pick_if_below(a, b, a, b);
}

/* As memcpy, but with no branch on the size. */
static inline void copy_bytes(void *target, const void *source, size_t size)
{
    __asm__ volatile("rep movsb" : "+D"(target), "+S"(source), "+c"(size) : : "memory");
}

typedef uint32_t aliased_word __attribute__((may_alias));

enum {
    COMPARED_WORDS = 16,
    COUNTED_WORDS = 32
};

static inline __m128i compare_quarter(const aliased_word *a, const aliased_word *b, size_t quarter)
{
    return _mm_cmpeq_epi32(_mm_load_si128((const __m128i *)a + quarter),
                           _mm_load_si128((const __m128i *)b + quarter));
}

/* A bit for each of COMPARED_WORDS words, set where the two differ. Both are aligned to 16 bytes. */
static inline unsigned differing_words(const aliased_word *a, const aliased_word *b)
{
    __m128i low = _mm_packs_epi32(compare_quarter(a, b, 0), compare_quarter(a, b, 1));
    __m128i high = _mm_packs_epi32(compare_quarter(a, b, 2), compare_quarter(a, b, 3));

    return _mm_movemask_epi8(_mm_packs_epi16(low, high)) ^ UINT16_MAX;
}

/* GCC would make memset a `rep stos`, which is slow to start. */
static inline void clear_counted_words(void *start)
{
#pragma GCC unroll 8
    for (size_t quarter = 0; quarter < COUNTED_WORDS / 4; quarter++)
        _mm_storeu_si128((__m128i *)start + quarter, _mm_setzero_si128());
}

/* Reads on to a multiple of COUNTED_WORDS. Both are aligned to 16 bytes, and not empty. */
static inline size_t count_differing_words(const aliased_word *a, const aliased_word *b, size_t count)
{
    __m128i sums = _mm_setzero_si128(); /* each equal word adds -1 */
    size_t at = 0;

    do {
#pragma GCC unroll 8
        for (size_t quarter = 0; quarter < COUNTED_WORDS / 4; quarter++)
            sums = _mm_add_epi32(sums, compare_quarter(a + at, b + at, quarter));
        at += COUNTED_WORDS;
    } while (at < count);
    sums = _mm_add_epi32(sums, _mm_srli_si128(sums, 8));
    return at + _mm_cvtsi128_si32(_mm_add_epi32(sums, _mm_srli_si128(sums, 4)));
}

#endif
