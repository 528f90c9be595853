#include "preload/writer/query_dedup.h"

#include <cuda.h>

/*
 * Odd from a query until any thread's next other call. Within one era no work is queued, so a second
 * success says no more than the first. A program that never queries only ever reads it.
 */
static uint64_t era __attribute__((aligned(64)));

void query_dedup_begin(struct query_dedup *queries)
{
    uint64_t now = __atomic_load_n(&era, __ATOMIC_SEQ_CST);

    queries->era = now % 2 ? now : __atomic_or_fetch(&era, 1, __ATOMIC_SEQ_CST);
}

void query_dedup_note_other_call(struct query_dedup *queries)
{
    uint64_t now = __atomic_load_n(&era, __ATOMIC_SEQ_CST);

    queries->other_calls++;
    if (unlikely(now % 2))
        __atomic_compare_exchange_n(&era, &now, now + 1, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

static uint64_t key_of(const struct trace_call *query)
{
    uint64_t key = hash_word(0, (uint64_t)query->thread << 32 | (uint32_t)query->result);

    return hash_bytes(hash_word(key, (uint64_t)query->stack << 32 | query->api), query + 1,
                      sizeof(struct trace_handles)) |
           1;
}

/* "Not ready" orders nothing, so other threads' calls do not make it worth recording again. */
bool query_dedup_is_repeat(struct query_dedup *queries, const struct trace_call *query)
{
    bool is_ready = query->result == CUDA_SUCCESS;

    if (!is_ready && query->result != CUDA_ERROR_NOT_READY)
        return false;

    uint64_t key = key_of(query),
             now = is_ready ? __atomic_load_n(&era, __ATOMIC_SEQ_CST) : queries->other_calls;
    const struct cache_slot *slot = cache_find(&queries->answers, key);
    if (slot->key && slot->value == now)
        return true;
    cache_add(&queries->answers, key, is_ready ? queries->era : now);
    return false;
}
