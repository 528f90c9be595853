#include "preload/state/compact.h"

#include "preload/ring/chunk.h"
#include "preload/state/liveness.h"
#include "preload/util/base.h"

#include <cuda.h>
#include <stdlib.h>
#include <string.h>

struct compaction {
    unsigned char *copy; /* of the expired chunks' records */
    size_t copied_bytes;
    struct change *changes;
    size_t count, capacity;
};

static bool is_movable(const struct compaction *compaction, const struct change *change)
{
    return (uintptr_t)change->call - (uintptr_t)compaction->copy < compaction->copied_bytes;
}

static bool is_open(const struct trace_call *call)
{
    return !load_acquire(&call->span);
}

static bool took_effect(const struct trace_call *call)
{
    return !is_open(call) && !call->result && !(call->flags & TRACE_CALL_CAPTURED) &&
           op_changes_state(call->record.op);
}

static bool list_calls(struct compaction *compaction, struct calls calls, uint64_t horizon,
                       bool (*is_wanted)(const struct trace_call *))
{
    for (struct trace_call *call; (call = next_call(&calls)) && call->entry <= horizon;) {
        if (!is_wanted(call))
            continue;
        if (compaction->count == compaction->capacity) {
            size_t capacity = 2 * compaction->capacity + 1024;
            struct change *grown = realloc(compaction->changes, capacity * sizeof *grown);

            if (!grown)
                return false;
            compaction->changes = grown;
            compaction->capacity = capacity;
        }
        compaction->changes[compaction->count++] = (struct change){.call = call, .lives = true};
    }
    return true;
}

static int by_entry(const void *left, const void *right)
{
    const struct change *a = left, *b = right;

    return (a->call->entry > b->call->entry) - (a->call->entry < b->call->entry);
}

/* An object may begin in a chunk that an idle thread still holds, so those are read too. */
static bool judge(struct compaction *compaction, struct state_chunks state, uint64_t horizon)
{
    for (size_t i = 0; i < state.count; i++) {
        struct calls calls = calls_in(state.chunks[i]);

        if (i < state.expired) {
            calls.at = memcpy(compaction->copy + compaction->copied_bytes, calls.at, calls.left);
            compaction->copied_bytes += calls.left;
        }
        if (!list_calls(compaction, calls, horizon, took_effect))
            return false;
    }
    if (compaction->count)
        liveness_judge(compaction->changes, compaction->count);
    /* A call in a shared chunk can be open still. It is judged once it has returned. */
    if (!list_calls(compaction, (struct calls){compaction->copy, compaction->copied_bytes}, horizon, is_open))
        return false;
    if (compaction->count)
        qsort(compaction->changes, compaction->count, sizeof *compaction->changes, by_entry);
    return true;
}

/* Leaves the survivors that can move. A dead call that cannot is turned into one that means nothing. */
static void drop_dead(struct compaction *compaction)
{
    size_t kept = 0;

    for (size_t i = 0; i < compaction->count; i++) {
        struct change change = compaction->changes[i];

        if (!is_movable(compaction, &change) && !change.lives) {
            store_relaxed(&change.call->record.op, TRACE_OP_OTHER);
            store_relaxed(&change.call->context, 0);
        } else if (is_movable(compaction, &change) && change.lives) {
            compaction->changes[kept++] = change;
        }
    }
    compaction->count = kept;
}

/* An unknown event or device buffer only goes unchecked. Any other gap could invent a finding. */
static bool can_be_forgotten(const struct trace_call *call)
{
    const struct trace_handles *handles = (const void *)(call + 1);
    const struct trace_memory *memory = (const void *)(call + 1);

    return !is_open(call) &&
           ((call->record.op == TRACE_OP_EVENT_CREATE && !(handles->flags & CU_EVENT_INTERPROCESS)) ||
            (call->record.op == TRACE_OP_ALLOCATE &&
             (memory->kind == TRACE_MEMORY_DEVICE || memory->kind == TRACE_MEMORY_POOL ||
              memory->kind == TRACE_MEMORY_MANAGED)));
}

/* The newest stay, and so do the oldest: the program set those up before it began to leak. */
static size_t forget_surplus(struct compaction *compaction, size_t room)
{
    size_t bytes = 0, kept = 0, kept_bytes = 0, count = compaction->count;

    for (size_t i = 0; i < count; i++)
        bytes += trace_record_size(&compaction->changes[i].call->record);
    for (size_t i = 0; i < count; i++) {
        const struct trace_call *call = compaction->changes[i].call;

        if (bytes > room && kept_bytes > room / 2 && can_be_forgotten(call)) {
            bytes -= trace_record_size(&call->record);
        } else {
            kept_bytes += trace_record_size(&call->record);
            compaction->changes[kept++] = compaction->changes[i];
        }
    }
    compaction->count = kept;
    return count - kept;
}

static size_t chunks_needed(const struct change *list, size_t count)
{
    size_t chunks = 0, room = 0;

    for (size_t i = 0; i < count; i++) {
        size_t size = trace_record_size(&list[i].call->record);

        if (size > room) {
            chunks++;
            room = TRACE_CHUNK_CAPACITY;
        }
        room -= size;
    }
    return chunks;
}

/* Cuts the chunks off at the first call that is not the next survivor. Returns how many it left. */
static size_t keep_common_start(struct state_chunks state, const struct change *list, size_t count,
                                size_t *last_chunk)
{
    size_t kept = 0;
    bool differs = false;

    for (size_t i = 0; i < state.expired; i++) {
        struct calls calls = calls_in(state.chunks[i]);
        size_t used = 0;

        for (const struct trace_call *call; !differs && (call = next_call(&calls));) {
            differs = kept == count || call->entry != list[kept].call->entry;
            if (!differs) {
                used += trace_record_size(&list[kept++].call->record);
                *last_chunk = i;
            }
        }
        store_release(&state.chunks[i]->used, used);
        /* The survivors are packed tightly, as chunks_needed counts them. */
        differs |=
            kept == count || used + trace_record_size(&list[kept].call->record) <= TRACE_CHUNK_CAPACITY;
    }
    return kept;
}

/* Long-lived state is at the front already, so a kill midway can lose only the newer objects. */
static void rewrite(struct state_chunks state, const struct change *list, size_t count)
{
    size_t index = 0;

    for (size_t i = keep_common_start(state, list, count, &index); i < count; i++) {
        size_t size = trace_record_size(&list[i].call->record), used = state.chunks[index]->used;

        if (used + size > TRACE_CHUNK_CAPACITY) {
            index++;
            used = 0;
        }
        memcpy(state.chunks[index]->records + used, list[i].call, size);
        store_release(&state.chunks[index]->used, used + size);
    }
}

size_t compact_state(struct state_chunks state, size_t room, struct trace_header *header)
{
    struct compaction compaction = {.copy = malloc(state.expired * TRACE_CHUNK_CAPACITY)};
    size_t filled = state.expired;

    if (compaction.copy && judge(&compaction, state, header->horizon)) {
        drop_dead(&compaction);

        /* Records do not fill a chunk to its last byte. */
        size_t forgotten = forget_surplus(&compaction, room * (TRACE_CHUNK_CAPACITY - 128));
        size_t needed = chunks_needed(compaction.changes, compaction.count);
        if (needed <= state.expired) {
            header->forgotten_objects += forgotten;
            __atomic_add_fetch(&header->rewrites, 1, __ATOMIC_SEQ_CST);
            rewrite(state, compaction.changes, compaction.count);
            __atomic_add_fetch(&header->rewrites, 1, __ATOMIC_SEQ_CST);
            filled = needed;
        }
    }
    free(compaction.changes);
    free(compaction.copy);
    return filled;
}
