#include "preload/ring/ring.h"

#include "preload/ring/file.h"
#include "preload/ring/survivors.h"
#include "trace/calls.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    FIRST_GROWTH = 4,
    LARGEST_GROWTH = 64,
    FEWEST_TO_COMPACT = 2
};

struct queued_chunk {
    struct trace_chunk *chunk;
    struct queued_chunk *next;
};

struct chunk_queue {
    struct queued_chunk *first, *last;
    size_t count;
};

static struct {
    pthread_mutex_t lock;
    struct trace_header *header;
    uint64_t chunk_limit;
    uint64_t generation;
    unsigned char *unused; /* mapped, never handed out */
    size_t unused_count;
    struct trace_chunk *newest; /* the last one in the file that was handed out */
    struct chunk_queue full;    /* oldest first */
    struct chunk_queue expired; /* state from before the horizon */
    struct chunk_queue free;
    size_t compact_at;
    bool cannot_grow;
} ring = {.lock = PTHREAD_MUTEX_INITIALIZER, .compact_at = FEWEST_TO_COMPACT};

/* Lives in a page that a fork wipes, which also covers forks that run no atfork handlers. */
static bool *is_open;

/* Every thread writes it, so it has a cache line to itself. */
static struct {
    uint64_t last;
} __attribute__((aligned(64))) stamps;

/* Without memory the chunk is merely never reused. */
static void enqueue(struct chunk_queue *queue, struct trace_chunk *chunk)
{
    struct queued_chunk *entry = malloc(sizeof *entry);

    if (!entry)
        return;
    *entry = (struct queued_chunk){.chunk = chunk};
    *(queue->first ? &queue->last->next : &queue->first) = entry;
    queue->last = entry;
    queue->count++;
}

static struct trace_chunk *dequeue(struct chunk_queue *queue)
{
    struct queued_chunk *entry = queue->first;

    if (!entry)
        return NULL;

    struct trace_chunk *chunk = entry->chunk;
    queue->first = entry->next;
    queue->count--;
    free(entry);
    return chunk;
}

static void close_in_child(void)
{
    *is_open = false;
}

bool ring_open(const char *folder, uint64_t max_size)
{
    bool *page = mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (page == MAP_FAILED || !(ring.header = file_create(folder)))
        return false;
    ring.chunk_limit = max_size ? (max_size - TRACE_HEADER_SIZE) / TRACE_CHUNK_SIZE : UINT32_MAX;
    madvise(page, sizeof *page, MADV_WIPEONFORK);
    *page = true;
    store_release(&is_open, page);
    pthread_atfork(NULL, NULL, close_in_child);
    return true;
}

bool ring_is_open(void)
{
    const bool *open = load_acquire(&is_open);

    return open && load_relaxed(open);
}

struct trace_header *ring_header(void)
{
    return ring.header;
}

void ring_set_flag(enum trace_file_flag flag)
{
    __atomic_fetch_or(&ring.header->flags, flag, __ATOMIC_RELAXED);
}

void ring_stop(const char *reason)
{
    ring_set_flag(TRACE_FILE_STOPPED);
    if (__atomic_exchange_n(is_open, false, __ATOMIC_RELAXED) && reason)
        say("%s; %s ends here", reason, file_path());
}

/* Relaxed is enough: whatever orders two calls also orders their updates of one counter. */
uint64_t ring_stamp(void)
{
    return __atomic_add_fetch(&stamps.last, 1, __ATOMIC_RELAXED);
}

uint64_t ring_last_stamp(void)
{
    return load_relaxed(&stamps.last);
}

static bool grow(size_t at_most)
{
    size_t count = ring.header->chunk_count < FIRST_GROWTH ? FIRST_GROWTH : ring.header->chunk_count;

    if (count > LARGEST_GROWTH)
        count = LARGEST_GROWTH;
    if (count > at_most)
        count = at_most;
    if (ring.cannot_grow || !count)
        return false;
    if (!(ring.unused = file_grow(count))) {
        say("cannot grow %s: %s; the trace will be incomplete", file_path(), strerror(errno));
        ring.cannot_grow = true;
        return false;
    }
    ring.unused_count = count;
    return true;
}

static struct trace_chunk *take_unused(size_t growth_allowed)
{
    if (!ring.unused_count && !grow(growth_allowed))
        return NULL;

    struct trace_chunk *chunk = (struct trace_chunk *)ring.unused;
    ring.unused += TRACE_CHUNK_SIZE;
    ring.unused_count--;
#ifdef MADV_POPULATE_WRITE
    madvise(chunk, TRACE_CHUNK_SIZE, MADV_POPULATE_WRITE); /* one call instead of a fault for each page */
#endif
    chunk->magic = TRACE_CHUNK_MAGIC;
    if (ring.newest)
        ring.newest->next_opened = load_relaxed(&stamps.last);
    ring.newest = chunk;
    store_release(&ring.header->chunk_count, ring.header->chunk_count + 1);
    return chunk;
}

static void empty_chunk(struct trace_chunk *chunk, enum trace_lane kind)
{
    store_release(&chunk->used, 0);
    store_release(&chunk->generation, ++ring.generation);
    chunk->lane = kind;
}

/* Waiting until the expired state has grown by half keeps the cost per call constant. */
static void compact_expired(void)
{
    size_t count = ring.expired.count;
    struct trace_chunk **chunks = calloc(count, sizeof *chunks);

    if (!chunks)
        return;
    for (size_t i = 0; i < count; i++)
        chunks[i] = dequeue(&ring.expired);

    size_t kept = keep_survivors(chunks, count);
    for (size_t i = 0; i < count; i++) {
        if (i >= kept)
            empty_chunk(chunks[i], TRACE_LANE_FREE);
        enqueue(i < kept ? &ring.expired : &ring.free, chunks[i]);
    }
    ring.compact_at = kept + kept / 2 + FEWEST_TO_COMPACT;
    free(chunks);
}

/* The horizon moves first, so that a kill at any point leaves no unexplained gap. */
static void expire(struct trace_chunk *chunk)
{
    uint64_t calls = 0, newest = ring.header->horizon;

    for (size_t at = 0; at < chunk->used; calls++) {
        const struct trace_call *call = (const void *)(chunk->records + at);

        if (call->entry + call->span > newest)
            newest = call->entry + call->span;
        at += trace_record_size(&call->record);
    }
    store_release(&ring.header->horizon, newest);
    ring.header->lost_calls += calls;
    enqueue(chunk->lane == TRACE_LANE_STATE ? &ring.expired : &ring.free, chunk);
}

static struct trace_chunk *recycle(void)
{
    while (!ring.free.count && ring.full.count) {
        expire(dequeue(&ring.full));
        if (ring.expired.count >= ring.compact_at)
            compact_expired();
    }
    return dequeue(&ring.free);
}

static struct trace_chunk *take_chunk(void)
{
    uint64_t in_file = ring.header->chunk_count + ring.unused_count;
    struct trace_chunk *chunk = take_unused(ring.chunk_limit > in_file ? ring.chunk_limit - in_file : 0);

    if (!chunk)
        chunk = recycle();
    /* Live state and the threads' own chunks fill the limit: exceeding it beats losing them. */
    return chunk ? chunk : take_unused(1);
}

/* A thread asks only between its calls, so a chunk with an open call is never given back. */
bool ring_next_chunk(struct lane *lane)
{
    int cancel_state;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&ring.lock);
    if (lane->chunk && lane->kind != TRACE_LANE_DEFINITIONS)
        enqueue(&ring.full, lane->chunk);
    lane->chunk = ring_is_open() ? take_chunk() : NULL;
    if (lane->chunk)
        empty_chunk(lane->chunk, lane->kind);
    else
        ring_stop(NULL);
    pthread_mutex_unlock(&ring.lock);
    pthread_setcancelstate(cancel_state, NULL);
    return lane->chunk;
}
