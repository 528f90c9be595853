#include "preload/ring/recycle.h"

#include "preload/ring/chunk.h"

#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_TO_COMPACT = 2,
    MOST_STATE_CHUNKS = 256 /* compaction holds a copy, and stalls the program */
};

struct queued_chunk {
    struct trace_chunk *chunk;
    struct queued_chunk *next;
};

struct chunk_queue {
    struct queued_chunk *first, **end;
    size_t count;
};

static struct {
    uint64_t generation;
    struct chunk_queue full;    /* oldest first */
    struct chunk_queue state;   /* not yet expired, whether full or being written */
    struct chunk_queue expired; /* state from before the horizon */
    struct chunk_queue free;
    size_t compacted; /* how many of the expired chunks hold survivors */
} history;

/* Without memory the chunk is merely never reused. */
static bool enqueue(struct chunk_queue *queue, struct trace_chunk *chunk)
{
    struct queued_chunk *entry = malloc(sizeof *entry);

    if (!entry)
        return false;
    *entry = (struct queued_chunk){.chunk = chunk};
    *(queue->first ? queue->end : &queue->first) = entry;
    queue->end = &entry->next;
    queue->count++;
    return true;
}

/* Takes out `wanted`, or the first chunk if that is NULL. */
static struct trace_chunk *dequeue(struct chunk_queue *queue, const struct trace_chunk *wanted)
{
    struct queued_chunk **link = &queue->first;

    while (*link && wanted && (*link)->chunk != wanted)
        link = &(*link)->next;
    if (!*link)
        return NULL;

    struct queued_chunk *entry = *link;
    struct trace_chunk *chunk = entry->chunk;
    *link = entry->next;
    if (!entry->next)
        queue->end = link;
    queue->count--;
    free(entry);
    return chunk;
}

void recycle_reset(void)
{
    memset(&history, 0, sizeof history);
}

bool recycle_open_chunk(struct trace_chunk *chunk, enum trace_lane lane)
{
    store_release(&chunk->used, 0);
    store_release(&chunk->generation, ++history.generation);
    chunk->lane = lane;
    return lane != TRACE_LANE_STATE || enqueue(&history.state, chunk);
}

void recycle_close_chunk(struct trace_chunk *chunk)
{
    enqueue(&history.full, chunk);
}

static void compact_expired(struct trace_header *header, state_compactor *compact, size_t room)
{
    struct state_chunks state = {.expired = history.expired.count};

    if (!(state.chunks = calloc(state.expired + history.state.count, sizeof *state.chunks)))
        return;
    while (state.count < state.expired)
        state.chunks[state.count++] = dequeue(&history.expired, NULL);
    for (const struct queued_chunk *entry = history.state.first; entry; entry = entry->next)
        state.chunks[state.count++] = entry->chunk;

    history.compacted = compact(state, room, header);
    for (size_t i = 0; i < state.expired; i++) {
        if (i >= history.compacted)
            recycle_open_chunk(state.chunks[i], TRACE_LANE_FREE);
        enqueue(i < history.compacted ? &history.expired : &history.free, state.chunks[i]);
    }
    free(state.chunks);
}

/* The horizon moves first, so that a kill at any point leaves no unexplained gap. */
static void expire(struct trace_header *header, struct trace_chunk *chunk)
{
    struct calls calls = calls_in(chunk);
    uint64_t count = 0, newest = header->horizon;

    for (const struct trace_call *call; (call = next_call(&calls)); count++)
        if (call->entry + call->span > newest)
            newest = call->entry + call->span;
    store_release(&header->horizon, newest);
    header->lost_calls += count;
    if (chunk->lane == TRACE_LANE_STATE)
        dequeue(&history.state, chunk);
    enqueue(chunk->lane == TRACE_LANE_STATE ? &history.expired : &history.free, chunk);
}

/* Waiting until the expired state has grown by half keeps the cost per call constant. */
static bool is_time_to_compact(void)
{
    size_t added = history.expired.count - history.compacted;

    return added >= history.compacted / 2 + FEWEST_TO_COMPACT || (added && !history.full.count);
}

/* Old objects get a third of the chunks that can be reused, and twice that if they cannot be forgotten. */
struct trace_chunk *recycle_oldest(struct trace_header *header, state_compactor *compact)
{
    size_t third = (history.full.count + history.expired.count + history.free.count + 2) / 3;

    while (!history.free.count && history.full.first && history.compacted <= 2 * third) {
        expire(header, dequeue(&history.full, NULL));
        if (is_time_to_compact())
            compact_expired(header, compact, third < MOST_STATE_CHUNKS ? third : MOST_STATE_CHUNKS);
    }
    return dequeue(&history.free, NULL);
}

struct trace_call *recycle_find_moved(uint64_t entry)
{
    for (const struct queued_chunk *queued = history.expired.first; queued; queued = queued->next) {
        struct calls calls = calls_in(queued->chunk);

        for (struct trace_call *call; (call = next_call(&calls)) && call->entry <= entry;)
            if (call->entry == entry)
                return call;
    }
    return NULL;
}
