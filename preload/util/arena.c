#include "preload/util/arena.h"

#include "preload/util/base.h"

#include <sys/mman.h>

enum {
    BLOCK_BYTES = 256 << 10,
    ALIGNMENT = 16
};

struct block {
    size_t used;
    unsigned char bytes[] __attribute__((aligned(ALIGNMENT)));
};

static struct block *newest;

/* Two threads may each start a block at once; that only wastes addresses. */
void *arena_allocate(size_t size)
{
    struct block *block = load_acquire(&newest);
    size_t padded = (size + ALIGNMENT - 1) & -(size_t)ALIGNMENT;
    size_t start = block ? __atomic_fetch_add(&block->used, padded, __ATOMIC_RELAXED) : 0;

    if (block && start + padded <= BLOCK_BYTES)
        return block->bytes + start;
    block = mmap(NULL, sizeof *block + (padded > BLOCK_BYTES ? padded : BLOCK_BYTES), PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED)
        return NULL;
    block->used = padded;
    store_release(&newest, block);
    return block->bytes;
}
