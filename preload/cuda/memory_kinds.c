#include "preload/cuda/memory_kinds.h"

#include "preload/cuda/driver.h"
#include "preload/cuda/handle_epoch.h"

enum {
    SLOTS = 1024,
    KIND_MASK = 0xf
};

_Static_assert(TRACE_MEMORY_KIND_COUNT <= KIND_MASK + 1, "a slot ends with the kind");

static uint64_t slots[SLOTS]; /* a hash of the address and of when it was asked about */
static uint32_t frees;
static bool has_stopped;

enum trace_memory_kind memory_kind_at(uint64_t address)
{
    uint64_t place = hash_word(0, address), *slot = &slots[place % SLOTS], known = load_relaxed(slot);
    uint64_t tag =
        hash_word(place, (uint64_t)handle_epoch() << 32 | load_acquire(&frees)) & ~(uint64_t)KIND_MASK;

    if ((known & ~(uint64_t)KIND_MASK) == tag)
        return known & KIND_MASK;

    enum trace_memory_kind kind = driver_memory_kind(address);
    if ((kind == TRACE_MEMORY_DEVICE || kind == TRACE_MEMORY_PINNED) && !load_relaxed(&has_stopped))
        store_relaxed(slot, tag | kind);
    return kind;
}

void memory_kinds_forget(void)
{
    __atomic_add_fetch(&frees, 1, __ATOMIC_RELEASE);
}

void memory_kinds_stop_remembering(void)
{
    store_relaxed(&has_stopped, true);
}
