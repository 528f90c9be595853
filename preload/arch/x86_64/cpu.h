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

/* Never faults. GCC would drop a function that only calls its built-in for this. */
static inline void prefetch_for_reading(uintptr_t address)
{
    __asm__("prefetcht1 %a0" : : "p"(address));
}

typedef uint32_t aliased_word __attribute__((may_alias));

enum {
    COMPARED_WORDS = 16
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

#endif
