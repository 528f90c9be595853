#include "preload/ring/survivors.h"

#include "preload/base.h"

#include <stdlib.h>
#include <string.h>

enum key_field {
    NO_KEY,
    BY_STREAM,
    BY_EVENT,
    BY_OBJECT,
    BY_DEVICE,
    BY_ADDRESS,
    BY_CONTEXT_AND_OBJECT,
    BY_GRAPH_AND_NODE, /* also ends when its graph is destroyed or defined again */
};

/*
 * A call replaces earlier ones with the same operation and key; one that `ends` another operation
 * cancels it. Resets and destroyed contexts cancel nothing: they also end what the context owned.
 */
static const struct {
    enum key_field key;
    enum trace_op ends;
} effects[TRACE_OP_COUNT] = {
    [TRACE_OP_PRIMARY_RETAIN] = {BY_DEVICE},
    [TRACE_OP_PRIMARY_RELEASE] = {BY_DEVICE},
    [TRACE_OP_PRIMARY_RESET] = {BY_DEVICE},
    [TRACE_OP_CONTEXT_CREATE] = {BY_OBJECT},
    [TRACE_OP_CONTEXT_DESTROY] = {BY_OBJECT},
    [TRACE_OP_CONTEXT_FLAGS] = {BY_CONTEXT_AND_OBJECT},
    [TRACE_OP_PEER_ENABLE] = {BY_CONTEXT_AND_OBJECT},
    [TRACE_OP_PEER_DISABLE] = {BY_CONTEXT_AND_OBJECT, TRACE_OP_PEER_ENABLE},
    [TRACE_OP_STREAM_CREATE] = {BY_STREAM},
    [TRACE_OP_STREAM_DESTROY] = {BY_STREAM, TRACE_OP_STREAM_CREATE},
    [TRACE_OP_EVENT_CREATE] = {BY_EVENT},
    [TRACE_OP_EVENT_DESTROY] = {BY_EVENT, TRACE_OP_EVENT_CREATE},
    [TRACE_OP_MODULE_UNLOAD] = {BY_OBJECT},
    [TRACE_OP_ALLOCATE] = {BY_ADDRESS},
    [TRACE_OP_FREE] = {BY_ADDRESS, TRACE_OP_ALLOCATE},
    [TRACE_OP_SYNC_MEMOPS] = {BY_ADDRESS},
    [TRACE_OP_GREEN_CREATE] = {BY_OBJECT},
    [TRACE_OP_GREEN_CONTEXT] = {BY_OBJECT},
    [TRACE_OP_GRAPH_DEFINE] = {BY_OBJECT},
    [TRACE_OP_GRAPH_DESTROY] = {BY_OBJECT, TRACE_OP_GRAPH_DEFINE},
    [TRACE_OP_GRAPH_NODE] = {BY_GRAPH_AND_NODE},
    [TRACE_OP_GRAPH_EDGES] = {BY_GRAPH_AND_NODE},
    [TRACE_OP_GRAPH_ENABLE] = {BY_GRAPH_AND_NODE},
    [TRACE_OP_GRAPH_CHANGE] = {BY_GRAPH_AND_NODE},
};

_Static_assert(offsetof(struct trace_graph_part, graph) == offsetof(struct trace_handles, object) &&
                   offsetof(struct trace_graph_part, node) == offsetof(struct trace_handles, event),
               "both payloads name a graph and a node alike");

struct candidate {
    uint64_t key;
    const struct trace_call *call;
    bool is_obsolete;
};

bool op_changes_state(enum trace_op op)
{
    return effects[op].key != NO_KEY;
}

static uint64_t object_of(const struct trace_call *call)
{
    const struct trace_handles *handles = (const void *)(call + 1);
    const struct trace_memory *memory = (const void *)(call + 1);

    switch (effects[call->record.op].key) {
    case BY_STREAM:
        return handles->stream;
    case BY_EVENT:
        return handles->event;
    case BY_DEVICE:
        return hash_word(handles->device, handles->flags);
    case BY_ADDRESS:
        return memory->address;
    case BY_CONTEXT_AND_OBJECT:
        return hash_word(hash_word(0, call->context), handles->object);
    case BY_GRAPH_AND_NODE:
        return hash_word(hash_word(0, handles->event), handles->object);
    default:
        return handles->object;
    }
}

static uint64_t object_key(enum trace_op op, uint64_t object)
{
    return hash_word(hash_word(0, op), object);
}

static uint64_t key_of(const struct trace_call *call)
{
    enum trace_op ends = effects[call->record.op].ends;

    return object_key(ends ? ends : call->record.op, object_of(call));
}

static int by_entry(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;

    return (a->call->entry > b->call->entry) - (a->call->entry < b->call->entry);
}

static int by_key_then_entry(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;

    return a->key == b->key ? by_entry(a, b) : a->key < b->key ? -1 : 1;
}

static size_t list_successes(const unsigned char *records, size_t size, struct candidate *list)
{
    size_t count = 0;

    for (size_t at = 0; at < size;) {
        const struct trace_call *call = (const void *)(records + at);

        if (call->span && !call->result)
            list[count++] = (struct candidate){key_of(call), call, false};
        at += trace_record_size(&call->record);
    }
    return count;
}

static bool is_end(struct candidate candidate)
{
    return effects[candidate.call->record.op].ends;
}

/* The entry of the last call with this key in a sorted list, or 0. */
static uint64_t last_entry(const struct candidate *list, size_t count, uint64_t key)
{
    size_t low = 0, high = count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (list[middle].key <= key)
            low = middle + 1;
        else
            high = middle;
    }
    return low && list[low - 1].key == key ? list[low - 1].call->entry : 0;
}

static void mark_parts_of_old_graphs(struct candidate *list, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct trace_call *call = list[i].call;

        if (effects[call->record.op].key == BY_GRAPH_AND_NODE) {
            uint64_t graph = ((const struct trace_graph_part *)(call + 1))->graph;

            list[i].is_obsolete =
                call->entry < last_entry(list, count, object_key(TRACE_OP_GRAPH_DEFINE, graph));
        }
    }
}

/* An end without its beginning stays: that may sit in a chunk that an idle thread still holds. */
static size_t keep_last_of_each_object(struct candidate *list, size_t count)
{
    size_t kept = 0;

    qsort(list, count, sizeof *list, by_key_then_entry);
    mark_parts_of_old_graphs(list, count);
    for (size_t first = 0, last; first < count; first = last + 1) {
        for (last = first; last + 1 < count && list[last + 1].key == list[first].key;)
            last++;

        bool lives = !is_end(list[last]) && !list[last].is_obsolete;
        if (is_end(list[first]))
            list[kept++] = list[lives ? first : last];
        if (lives)
            list[kept++] = list[last];
    }
    qsort(list, kept, sizeof *list, by_entry);
    return kept;
}

static size_t chunks_needed(const struct candidate *list, size_t count)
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

/* Emptied first: a kill midway then loses old state, which hides findings but invents none. */
static void rewrite(struct trace_chunk **chunks, size_t chunk_count, const struct candidate *list,
                    size_t count)
{
    for (size_t i = 0; i < chunk_count; i++)
        store_release(&chunks[i]->used, 0);
    for (size_t i = 0; i < count; i++) {
        size_t size = trace_record_size(&list[i].call->record);

        if ((*chunks)->used + size > TRACE_CHUNK_CAPACITY)
            chunks++;
        memcpy((*chunks)->records + (*chunks)->used, list[i].call, size);
        store_release(&(*chunks)->used, (*chunks)->used + size);
    }
}

size_t keep_survivors(struct trace_chunk **chunks, size_t count)
{
    unsigned char *copy = malloc(count * TRACE_CHUNK_CAPACITY);
    struct candidate *list =
        malloc(count * (TRACE_CHUNK_CAPACITY / sizeof(struct trace_call)) * sizeof *list);
    size_t filled = count;

    if (copy && list) {
        size_t size = 0;

        for (size_t i = 0; i < count; size += chunks[i++]->used)
            memcpy(copy + size, chunks[i]->records, chunks[i]->used);

        size_t survivors = keep_last_of_each_object(list, list_successes(copy, size, list));
        size_t needed = chunks_needed(list, survivors);
        if (needed <= count) {
            rewrite(chunks, count, list, survivors);
            filled = needed;
        }
    }
    free(list);
    free(copy);
    return filled;
}
