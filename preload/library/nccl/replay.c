#include "preload/library/nccl/replay.h"

#include "preload/util/shared_map.h"
#include "preload/writer/record.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* The analyzer lists the kernels of later ones as not checked. */
    MOST_CAPTURED_CALLS = 1 << 19
};

/* Kept for good: nothing tells when the last copy of a node has gone. */
struct captured_batch {
    size_t count;
    struct collective calls[];
};

struct replay {
    size_t count, capacity;
    const struct captured_batch *batches[];
};

static struct shared_map by_serial = SHARED_MAP(MOST_CAPTURED_CALLS), by_graph = SHARED_MAP(1 << 17);
static size_t captured_calls;

static void *pointer_in(struct shared_map *map, uint64_t key)
{
    void *pointer = NULL;

    if (load_relaxed(&captured_calls))
        shared_map_get(map, key, &pointer, sizeof pointer);
    return pointer;
}

void replay_remember(uint32_t serial, const struct collective *calls, size_t count)
{
    if (__atomic_add_fetch(&captured_calls, count, __ATOMIC_RELAXED) > MOST_CAPTURED_CALLS)
        return;
    struct captured_batch *batch = malloc(sizeof *batch + count * sizeof *calls);

    if (!batch)
        return;
    batch->count = count;
    memcpy(batch->calls, calls, count * sizeof *calls);
    shared_map_put(&by_serial, serial, &batch, sizeof(void *));
}

void replay_forget(uint64_t graph)
{
    struct replay *replay = pointer_in(&by_graph, graph);

    if (replay)
        shared_map_remove(&by_graph, graph);
    free(replay);
}

static const struct captured_batch *batch_begun_by(const struct trace_call *node)
{
    const struct trace_launch *launch = (const void *)(node + 1);

    if (node->record.op != TRACE_OP_LAUNCH || !(launch->flags & TRACE_LAUNCH_COLLECTIVE))
        return NULL;
    const struct trace_library_call *call =
        (const void *)((const char *)(launch + 1) + trace_padded(launch->argument_bytes));

    return call->flags & TRACE_LIBRARY_CALL_CONTINUED ? NULL : pointer_in(&by_serial, call->serial);
}

void replay_add_node(uint64_t graph, const struct trace_call *node)
{
    const struct captured_batch *batch = batch_begun_by(node);

    if (!batch)
        return;
    struct replay *replay = pointer_in(&by_graph, graph);
    size_t count = replay ? replay->count : 0;

    if (!replay || count == replay->capacity) {
        if (!(replay = realloc(replay, sizeof *replay + (2 * count + 1) * sizeof(void *))))
            return;
        replay->capacity = 2 * count + 1;
        shared_map_put(&by_graph, graph, &replay, sizeof(void *));
    }
    replay->batches[count] = batch;
    replay->count = count + 1;
}

static void record_again(const struct call *launch, const struct replay *replay)
{
    for (size_t i = 0; replay && i < replay->count; i++) {
        for (size_t j = 0; j < replay->batches[i]->count; j++) {
            struct collective again = replay->batches[i]->calls[j];

            again.record.stream = argument(launch, STREAM);
            again.record.flags = TRACE_COLLECTIVE_REPLAYED | (j ? 0 : TRACE_COLLECTIVE_FIRST);
            collective_record(&again, (struct caller){0});
        }
    }
}

void replay_before(const struct call *call)
{
    if (unlikely(call->encoder->op == TRACE_OP_GRAPH_LAUNCH) && record_is_on())
        record_again(call, pointer_in(&by_graph, argument(call, OBJECT)));
    else if (unlikely(call->encoder->op == TRACE_OP_GRAPH_DESTROY) && record_is_on())
        replay_forget(argument(call, OBJECT));
}
