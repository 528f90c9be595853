/* Hands out chunks of the trace file, and takes the oldest back at the size limit. */
#ifndef PRELOAD_RING_RING_H
#define PRELOAD_RING_RING_H

#include "preload/arch/x86_64/cpu.h"
#include "preload/ring/recycle.h"
#include "preload/util/base.h"
#include "trace/calls.h"

/* One writer's place in the ring. Writing needs no lock until the chunk is full. */
struct lane {
    enum trace_lane kind;
    struct trace_chunk *chunk;
};

/*
 * A call of a thread that could not get a chunk of its own. It is written here, and copied to a
 * chunk that such threads share, which can so be reused however long the call lasts.
 */
struct shared_call {
    struct trace_chunk *chunk; /* with the next two: where the copy was put */
    uint64_t generation;
    struct trace_call *copy;
    struct trace_call call;
    unsigned char payload[TRACE_CHUNK_CAPACITY - sizeof(struct trace_call)];
};

/* As pthread_once, but a forked child runs it again. */
void ring_once_per_process(void (*function)(void));

/* `max_size` 0 means no limit. */
bool ring_open(const char *folder, uint64_t max_size, state_compactor *compact);

/* Tells this ring from those of the process's ancestors. 0 before it is opened, and once it has stopped. */
unsigned ring_number(void);

static inline bool ring_is_open(void)
{
    return ring_number();
}

/* A ring that a thread opens in private looks closed to any thread that is not. */
void ring_work_in_private(bool is_on);

/* Stays true when the recording stops. */
bool ring_is_mapped(void);

/* Ends the recording: a trace that stops is safe to judge, one with a hole is not. */
void ring_stop(const char *reason);
/* The same, silently and without touching the file. True for the first caller. */
bool ring_close(void);

struct trace_header *ring_header(void);
/* In bytes. It shrinks to the file's size while that cannot grow. */
uint64_t ring_size_limit(void);
void ring_set_flag(enum trace_file_flag flag);

/* The next position in the process-wide order. */
uint64_t ring_stamp(void);
/* The newest position given out; 0 before the first. */
uint64_t ring_last_stamp(void);

/* For a thread with time to spare: faults in the pages that a busy writer will need next. */
void ring_prepare_chunks(void);

/* Trades the lane's chunk for an empty one. False if the thread has to share, or the ring has closed. */
SELDOM bool ring_next_chunk(struct lane *lane);

/* Commits the call. To keep the chunk in order, this may give it later stamps. */
SELDOM void ring_share(struct shared_call *shared, enum trace_lane kind);
/* Passes on what has changed in a shared call, unless it has been recycled. */
void ring_amend(const struct shared_call *shared);

static inline bool lane_has_room(const struct lane *lane, size_t size)
{
    return likely(lane->chunk) && likely(lane->chunk->used + size <= TRACE_CHUNK_CAPACITY);
}

/* Room for a record of `size` bytes, a multiple of 8, that readers cannot see yet; or NULL. */
static inline void *lane_reserve(struct lane *lane, size_t size)
{
    if (!lane_has_room(lane, size) && (size > TRACE_CHUNK_CAPACITY || !ring_next_chunk(lane)))
        return NULL;
    return lane->chunk->records + lane->chunk->used;
}

static inline void lane_commit(struct lane *lane, size_t size)
{
    struct trace_chunk *chunk = lane->chunk;
    size_t used = chunk->used + size;

    store_release(&chunk->used, used);
    /* A store to a line that is not at hand would hold up the next lock that the program takes. */
    for (size_t line = 4; line <= 6; line++)
        prefetch_for_writing(chunk->records + used + line * CACHE_LINE_BYTES);
}

#endif
