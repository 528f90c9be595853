#include "preload/exact/guards/mappings.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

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

/* Only a shared mapping can be duplicated. These calls go past libc, where libraries such as UCX watch for
 * them. */
static bool is_shared(uintptr_t page)
{
    long duplicate = syscall(SYS_mremap, page, 0, HOST_PAGE_BYTES, MREMAP_MAYMOVE);

    return duplicate != -1 && syscall(SYS_munmap, duplicate, HOST_PAGE_BYTES) == 0;
}

/* Some kernels would part a private page that has been paged out from the one that the GPU uses. */
static void empty_page_table(struct range pages)
{
    enum {
        PAGE_OUT = 21 /* MADV_PAGEOUT, which older headers lack */
    };

    if (is_shared(pages.start))
        madvise((void *)pages.start, pages.end - pages.start, PAGE_OUT);
}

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
        if (pages.end - pages.start <= MOST_UNMAPPED_BYTES)
            empty_page_table(pages);
    }
}
