#include "preload/cuda/function_contexts.h"

#include "preload/util/base.h"

enum {
    SLOTS = 1 << 14,
    ID_BITS = 16 /* which no address needs */
};

static uint64_t slots[SLOTS];

void function_note_context(uint64_t function, uint16_t context_id)
{
    store_relaxed(&slots[hash_word(0, function) % SLOTS], function << ID_BITS | context_id);
}

uint16_t function_context(uint64_t function)
{
    uint64_t slot = load_relaxed(&slots[hash_word(0, function) % SLOTS]);

    return slot >> ID_BITS == function ? (uint16_t)slot : 0;
}
