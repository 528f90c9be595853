#include "preload/exact/guards/mappings.h"

#include <sys/mman.h>

enum {
    /* Each makes up to two mappings, of the 65,530 that a process may have by default. */
    MOST_HINTS = 512,
    SLOTS = 4 * MOST_HINTS,
    IS_HINTED = 1,
    /* A program that refills the buffer has to fault each page in again, once. */
    MOST_UNMAPPED_BYTES = 1 << 20
};

static uint32_t seen[SLOTS]; /* part of a range's hash, and IS_HINTED */
static unsigned hint_count;

void mappings_note_guard(struct range pages)
{
    uint64_t hash = hash_word(hash_word(0, pages.start), pages.end);
    uint32_t *slot = &seen[hash % SLOTS], tag = (uint32_t)(hash >> 32) & ~IS_HINTED;

    if ((*slot & ~IS_HINTED) != tag) {
        *slot = tag;
    } else if (*slot == tag && hint_count < MOST_HINTS) {
        *slot |= IS_HINTED;
        /* Neighbours with the same hint would be joined. */
        madvise((void *)pages.start, pages.end - pages.start,
                hint_count++ % 2 ? MADV_RANDOM : MADV_SEQUENTIAL);
#ifdef MADV_PAGEOUT
        if (pages.end - pages.start <= MOST_UNMAPPED_BYTES)
            madvise((void *)pages.start, pages.end - pages.start, MADV_PAGEOUT);
#endif
    }
}
