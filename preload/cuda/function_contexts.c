#include "preload/cuda/function_contexts.h"

#include "preload/cuda/driver.h"
#include "preload/cuda/handle_epoch.h"
#include "preload/util/base.h"

enum {
    SLOTS = 1 << 14,
    LOOKUP_SLOTS = 1 << 12,
    ID_BITS = 16 /* which no address needs */
};

static uint64_t slots[SLOTS], lookups[LOOKUP_SLOTS];

void function_note_context(uint64_t function, uint16_t context_id)
{
    store_relaxed(&slots[hash_word(0, function) % SLOTS], function << ID_BITS | context_id);
}

uint16_t function_context(uint64_t function)
{
    uint64_t slot = load_relaxed(&slots[hash_word(0, function) % SLOTS]);

    return slot >> ID_BITS == function ? (uint16_t)slot : 0;
}

static uint64_t lookup_key(uint64_t kernel)
{
    CUcontext context = NULL;

    driver_answers(cuCtxGetCurrent, &context);
    return hash_word(hash_word(hash_word(0, kernel), (uintptr_t)context), handle_epoch());
}

void function_note_lookup(uint64_t kernel)
{
    uint64_t key = lookup_key(kernel);

    store_release(&lookups[key % LOOKUP_SLOTS], key);
}

bool function_was_looked_up(uint64_t kernel)
{
    uint64_t key = lookup_key(kernel);

    return load_acquire(&lookups[key % LOOKUP_SLOTS]) == key;
}
