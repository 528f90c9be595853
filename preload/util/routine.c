#include "preload/util/routine.h"

#include "preload/util/base.h"

#include <sys/mman.h>

static struct {
    uint64_t epoch;
} __attribute__((aligned(HOST_PAGE_BYTES))) wiped;

uint64_t routine_epoch(void)
{
    return load_acquire(&wiped.epoch);
}

/* Each value is stored once, so it does not matter in which order two threads store theirs. */
void routine_interrupt(void)
{
    static uint64_t newest;

    store_release(&wiped.epoch, __atomic_add_fetch(&newest, 2, __ATOMIC_ACQ_REL));
}

void routine_expect_forks(void)
{
    madvise(&wiped, sizeof wiped, MADV_WIPEONFORK);
}
