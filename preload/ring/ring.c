#include "preload/ring/ring.h"

#include "preload/ring/file.h"
#include "preload/util/routine.h"
#include "trace/calls.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

enum {
    /* In chunks. What is never used stays in the file. */
    SMALLEST_GROWTH = 4,
    GROWTH_PARTS = 32,
    DEMANDS_PER_GROWTH = 8,
    LARGEST_GROWTH = 64,
    RECYCLED_BEFORE_RETRY = 64,
    /* Threads may hold one chunk in this many for themselves. */
    HELD_PARTS = 4
};

static struct ring {
    pthread_mutex_t lock;
    struct trace_header *header;
    state_compactor *compact;
    uint64_t chunk_limit;
    unsigned char *unused; /* mapped, never handed out */
    size_t unused_count;
    size_t prepared_count;      /* the first so many of them are in memory */
    uint64_t count_at_prepare;  /* of the chunks handed out */
    size_t demand;              /* for chunks, between two preparations */
    struct trace_chunk *newest; /* the last one in the file that was handed out */
    uint64_t requests;          /* by threads, for a first chunk of their own */
    uint64_t reachable_limit;   /* lower than `chunk_limit` while the file cannot grow */
    unsigned retry_after;       /* so many recycled chunks */
    bool has_failed_to_grow;
    struct {
        struct lane lane;
        uint64_t last_entry;
    } shared[TRACE_LANE_STATE + 1];
} ring;

/* Fills a page that a fork wipes, which also covers forks that run no atfork handlers. */
static struct {
    unsigned open_number;
    unsigned private_number; /* in its place, for a ring that was opened in private */
    pthread_once_t once;
    bool is_mapped;
} __attribute__((aligned(HOST_PAGE_BYTES))) status;

_Static_assert(PTHREAD_ONCE_INIT == 0, "a forked child starts afresh");

/* Every thread writes it, so it has a cache line to itself. */
static struct {
    uint64_t last;
} __attribute__((aligned(64))) stamps;

static THREAD_LOCAL bool is_in_private;

static void close_in_child(void)
{
    int saved_errno = errno;

    memset(&status, 0, sizeof status);
    routine_interrupt();
    file_close();
    errno = saved_errno;
}

static void prepare_for_forks(void)
{
    madvise(&status, sizeof status, MADV_WIPEONFORK);
    routine_expect_forks();
    pthread_atfork(NULL, NULL, close_in_child);
}

static void expect_forks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, prepare_for_forks);
}

void ring_once_per_process(void (*function)(void))
{
    expect_forks();
    pthread_once(&status.once, function);
}

bool ring_open(const char *folder, uint64_t max_size, state_compactor *compact)
{
    static unsigned rings;
    uint64_t limit = max_size ? (max_size - TRACE_HEADER_SIZE) / TRACE_CHUNK_SIZE : UINT32_MAX;

    expect_forks();
    recycle_reset();
    ring = (struct ring){PTHREAD_MUTEX_INITIALIZER, file_create(folder), compact, limit,
                         .reachable_limit = limit};
    if (!ring.header)
        return false;
    store_release(&status.is_mapped, true);
    store_release(is_in_private ? &status.private_number : &status.open_number, ++rings);
    return true;
}

unsigned ring_number(void)
{
    unsigned number = load_acquire(&status.open_number);

    return likely(number) || !is_in_private ? number : load_acquire(&status.private_number);
}

void ring_work_in_private(bool is_on)
{
    is_in_private = is_on;
}

bool ring_is_mapped(void)
{
    return load_acquire(&status.is_mapped);
}

struct trace_header *ring_header(void)
{
    return ring.header;
}

uint64_t ring_size_limit(void)
{
    return load_relaxed(&ring.reachable_limit) * TRACE_CHUNK_SIZE;
}

void ring_set_flag(enum trace_file_flag flag)
{
    __atomic_fetch_or(&ring.header->flags, flag, __ATOMIC_RELAXED);
}

bool ring_close(void)
{
    bool was_open = __atomic_exchange_n(&status.open_number, 0, __ATOMIC_RELAXED) |
                    __atomic_exchange_n(&status.private_number, 0, __ATOMIC_RELAXED);

    routine_interrupt();
    return was_open;
}

void ring_stop(const char *reason)
{
    ring_set_flag(TRACE_FILE_STOPPED);
    if (ring_close() && reason)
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
    size_t count =
        SMALLEST_GROWTH + ring.header->chunk_count / GROWTH_PARTS + ring.demand * DEMANDS_PER_GROWTH;

    if (count > LARGEST_GROWTH)
        count = LARGEST_GROWTH;
    if (count > at_most)
        count = at_most;
    if (!count || (ring.retry_after && --ring.retry_after))
        return false;

    const char *problem;
    ring.unused = file_grow(&count, &problem);
    ring.unused_count = count;
    store_relaxed(&ring.reachable_limit, problem ? ring.header->chunk_count : ring.chunk_limit);
    if (!problem)
        return true;
    if (!ring.has_failed_to_grow)
        say("cannot grow %s: %s; the trace will be incomplete", file_path(), problem);
    ring.has_failed_to_grow = true;
    ring.retry_after = RECYCLED_BEFORE_RETRY;
    return false;
}

/* One call instead of a fault for each page. */
static void populate(void *chunk)
{
#ifdef MADV_POPULATE_WRITE
    madvise(chunk, TRACE_CHUNK_SIZE, MADV_POPULATE_WRITE);
#endif
}

static struct trace_chunk *take_unused(size_t growth_allowed)
{
    if (!ring.unused_count && !grow(growth_allowed))
        return NULL;

    struct trace_chunk *chunk = (struct trace_chunk *)ring.unused;
    ring.unused += TRACE_CHUNK_SIZE;
    ring.unused_count--;
    if (ring.prepared_count)
        ring.prepared_count--;
    else
        populate(chunk);
    chunk->magic = TRACE_CHUNK_MAGIC;
    if (ring.newest)
        ring.newest->next_opened = load_relaxed(&stamps.last);
    ring.newest = chunk;
    store_release(&ring.header->chunk_count, ring.header->chunk_count + 1);
    return chunk;
}

static int lock_ring(void)
{
    int cancel_state = hold_cancellation();

    pthread_mutex_lock(&ring.lock);
    return cancel_state;
}

static void unlock_ring(int cancel_state)
{
    pthread_mutex_unlock(&ring.lock);
    allow_cancellation(cancel_state);
}

void ring_prepare_chunks(void)
{
    int cancel_state = lock_ring();

    size_t used = ring.header->chunk_count - ring.count_at_prepare;

    /* It sinks slowly, and not at all in a pause: programs work in bursts. */
    ring.demand = used >= ring.demand ? used : ring.demand - (used > 0);
    ring.count_at_prepare = ring.header->chunk_count;

    size_t wanted = 2 * ring.demand < ring.unused_count ? 2 * ring.demand : ring.unused_count;
    size_t count = wanted > ring.prepared_count ? wanted - ring.prepared_count : 0;
    unsigned char *first = ring.unused + ring.prepared_count * TRACE_CHUNK_SIZE;

    ring.prepared_count += count;
    unlock_ring(cancel_state);
    /* One at a time, since the program's own mmap has to wait for each. */
    for (size_t i = 0; i < count && ring_is_open(); i++)
        populate(first + i * TRACE_CHUNK_SIZE);
}

static void trade_chunk(struct lane *lane)
{
    uint64_t in_file = ring.header->chunk_count + ring.unused_count;

    if (lane->chunk && lane->kind != TRACE_LANE_DEFINITIONS)
        recycle_close_chunk(lane->chunk);
    lane->chunk = NULL;
    if (!ring_is_open())
        return;

    struct trace_chunk *chunk = take_unused(ring.chunk_limit > in_file ? ring.chunk_limit - in_file : 0);
    if (!chunk && !(chunk = recycle_oldest(ring.header, ring.compact)))
        ring_stop(ring.reachable_limit < ring.chunk_limit ? NULL
                                                          : "live objects have filled CUDATRACE_MAX_SIZE");
    else if (!recycle_open_chunk(chunk, lane->kind))
        ring_stop("out of memory");
    else
        lane->chunk = chunk;
}

/* A thread asks only between its calls, so its own chunk is never given back with an open call. */
bool ring_next_chunk(struct lane *lane)
{
    bool is_newcomer = !lane->chunk && lane->kind != TRACE_LANE_DEFINITIONS;

    if (is_newcomer && __atomic_fetch_add(&ring.requests, 1, __ATOMIC_RELAXED) >=
                           load_relaxed(&ring.reachable_limit) / HELD_PARTS)
        return false;

    int cancel_state = lock_ring();
    trade_chunk(lane);
    unlock_ring(cancel_state);
    return lane->chunk;
}

/* A later entry stamp still lies within the call, or for a query just after it. */
static void stamp_again(struct trace_call *call)
{
    call->entry = ring_stamp();
    if (call->span)
        call->span = ring_stamp() - call->entry;
}

void ring_share(struct shared_call *shared, enum trace_lane kind)
{
    struct trace_call *call = &shared->call;
    struct lane *lane = &ring.shared[kind].lane;
    size_t size = trace_record_size(&call->record);
    int cancel_state = lock_ring();

    lane->kind = kind;
    if (!lane->chunk || lane->chunk->used + size > TRACE_CHUNK_CAPACITY)
        trade_chunk(lane);
    if (lane->chunk && ring_is_open()) {
        if (call->entry < ring.shared[kind].last_entry)
            stamp_again(call);
        ring.shared[kind].last_entry = call->entry;
        shared->chunk = lane->chunk;
        shared->generation = lane->chunk->generation;
        shared->copy = memcpy(lane->chunk->records + lane->chunk->used, call, size);
        lane_commit(lane, size);
    }
    unlock_ring(cancel_state);
}

static struct trace_call *find_copy(const struct shared_call *shared)
{
    const struct trace_chunk *chunk = shared->chunk;

    if (chunk->generation == shared->generation &&
        (unsigned char *)shared->copy < chunk->records + chunk->used &&
        shared->copy->entry == shared->call.entry)
        return shared->copy;
    return recycle_find_moved(shared->call.entry);
}

void ring_amend(const struct shared_call *shared)
{
    const struct trace_call *call = &shared->call;
    int cancel_state = lock_ring();
    struct trace_call *copy = shared->chunk && ring_is_open() ? find_copy(shared) : NULL;

    if (copy) {
        memcpy(copy + 1, call + 1, trace_record_size(&call->record) - sizeof *call);
        memcpy(copy, call, offsetof(struct trace_call, span));
        store_release(&copy->span, call->span);
    }
    unlock_ring(cancel_state);
}
