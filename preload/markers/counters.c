#include "preload/markers/counters.h"

#include "preload/cuda/driver.h"
#include "preload/markers/pages.h"
#include "preload/ring/ring.h"
#include "preload/state/define.h"
#include "preload/state/thread.h"
#include "preload/util/base.h"
#include "trace/progress.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum {
    MOST_WAITING_WRITES = 128,
    MOST_WAITING_EVENTS = 64,
    EXIT_PATIENCE_MS = 1000,
};

#define BEING_RECORDED UINT64_MAX

struct event_marker {
    CUevent event;
    uint64_t marker;
};

/* Counter i is word i of its page, and of the trace's list. */
struct counter {
    const struct marker_page *page;
    unsigned long long stream_id;
    uint64_t write_count;
    uint64_t writes[MOST_WAITING_WRITES]; /* the last that were queued, in a ring */
    uint64_t event_count, reached_events, last_reached_event;
    struct event_marker events[MOST_WAITING_EVENTS]; /* a ring too */
};

static struct {
    pthread_mutex_t lock; /* never held during a CUDA call */
    struct trace_progress *saved;
    unsigned used;
    uint64_t saves;
} counters = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct {
    pthread_once_t exit_once;
    unsigned pauses;
    bool is_asking;
} polling = {.exit_once = PTHREAD_ONCE_INIT};

static struct counter all[TRACE_PROGRESS_STREAMS];

static uint64_t *word_of(const struct counter *counter)
{
    return &counter->page->words[counter - all];
}

static uint64_t last_reached(const struct counter *counter)
{
    uint64_t written = load_acquire(word_of(counter));

    return written > counter->last_reached_event ? written : counter->last_reached_event;
}

/* Whether the GPU has yet to reach the write that was queued so many ago, the last being 1. */
static bool write_is_waiting(const struct counter *counter, unsigned ago)
{
    return ago <= counter->write_count &&
           counter->writes[(counter->write_count - ago) % MOST_WAITING_WRITES] >
               load_relaxed(word_of(counter));
}

/* The oldest that is not known to be reached, or NULL. */
static const struct event_marker *waiting_event(struct counter *counter)
{
    for (; counter->reached_events < counter->event_count && !load_relaxed(&counter->page->has_ended);
         counter->reached_events++) {
        const struct event_marker *oldest = &counter->events[counter->reached_events % MOST_WAITING_EVENTS];

        if (oldest->marker > last_reached(counter))
            return oldest;
    }
    return NULL;
}

/* Its events cannot serve another context. */
static bool is_spare(struct counter *counter, const struct marker_page *page)
{
    return load_relaxed(&counter->page->has_ended) ||
           (counter->page == page && !write_is_waiting(counter, 1) && !waiting_event(counter));
}

/* Once all are in use, the one that has been idle longest; or NULL. */
static struct counter *spare_counter(const struct marker_page *page)
{
    struct counter *spare = NULL;

    if (counters.used < ARRAY_SIZE(all))
        return &all[counters.used++];
    for (struct counter *counter = all; counter < all + ARRAY_SIZE(all); counter++)
        if (is_spare(counter, page) && (!spare || last_reached(counter) < last_reached(spare)))
            spare = counter;
    return spare;
}

/* By id, since a handle can come back while the old stream's work still runs. */
static struct counter *counter_for(const struct marker_page *page, unsigned long long stream_id,
                                   uint64_t marker)
{
    for (struct counter *counter = all; counter < all + counters.used; counter++)
        if (counter->stream_id == stream_id && counter->page == page)
            return counter;

    if (!counters.saved)
        counters.saved = define_in_place(TRACE_PROGRESS, sizeof *counters.saved);

    struct counter *counter = counters.saved ? spare_counter(page) : NULL;
    if (counter) {
        if (counter->page != page)
            *counter = (struct counter){.page = page};
        counter->stream_id = stream_id;
        counter->write_count = counter->last_reached_event = 0;
        store_relaxed(word_of(counter), trace_marker(trace_marker_entry(marker), TRACE_MARKER_NONE));
    }
    return counter;
}

static enum marker_outcome queue_write(const struct marker_page *page, CUstream stream,
                                       unsigned long long stream_id, uint64_t marker, bool at_any_cost)
{
    pthread_mutex_lock(&counters.lock);
    struct counter *counter = counter_for(page, stream_id, marker);
    bool has_room = counter && (at_any_cost || !write_is_waiting(counter, MOST_WAITING_WRITES));
    bool is_ahead = has_room && write_is_waiting(counter, 1);
    if (has_room)
        counter->writes[counter->write_count++ % MOST_WAITING_WRITES] = marker;
    pthread_mutex_unlock(&counters.lock);

    if (!has_room || !driver_answers(cuStreamWriteValue64_v2, stream,
                                     page->on_device + (counter - all) * sizeof(uint64_t), marker, 0))
        return MARKER_REFUSED;
    return is_ahead ? MARKER_QUEUED_AHEAD : MARKER_QUEUED;
}

static void pause_within(uint64_t milliseconds)
{
    __atomic_add_fetch(&polling.pauses, 1, __ATOMIC_SEQ_CST);
    while (milliseconds-- && __atomic_load_n(&polling.is_asking, __ATOMIC_SEQ_CST))
        nanosleep(&(struct timespec){.tv_nsec = 1000 * 1000}, NULL);
}

/* The driver is about to shut down. It may never answer the last question, if another thread hangs in it. */
static void pause_at_exit(void)
{
    bool was_busy = self.busy;

    self.busy = true;
    if (ring_is_open())
        pause_within(EXIT_PATIENCE_MS);
    self.busy = was_busy;
}

static void watch_exit(void)
{
    atexit(pause_at_exit);
}

static bool queue_event(const struct marker_page *page, CUstream stream, unsigned long long stream_id,
                        uint64_t marker)
{
    struct event_marker *slot = NULL;

    pthread_once(&polling.exit_once, watch_exit);
    pthread_mutex_lock(&counters.lock);
    struct counter *counter = counter_for(page, stream_id, marker);
    if (counter &&
        (!waiting_event(counter) || counter->event_count - counter->reached_events < MOST_WAITING_EVENTS)) {
        slot = &counter->events[counter->event_count++ % MOST_WAITING_EVENTS];
        slot->marker = BEING_RECORDED;
    }
    pthread_mutex_unlock(&counters.lock);
    if (!slot)
        return false;

    bool is_queued = (slot->event || driver_answers(cuEventCreate, &slot->event, CU_EVENT_DISABLE_TIMING)) &&
                     driver_answers(cuEventRecord, slot->event, stream);
    pthread_mutex_lock(&counters.lock);
    slot->marker = is_queued ? marker : 0;
    pthread_mutex_unlock(&counters.lock);
    return is_queued;
}

enum marker_outcome counters_queue(CUstream stream, uint64_t marker, enum marker_kind kind)
{
    const struct marker_page *page = marker_page_for(stream);
    unsigned long long id;

    if (!page || !driver_answers(cuStreamGetId, stream, &id))
        return MARKER_REFUSED;
    if (kind == MARKER_EVENT)
        return queue_event(page, stream, id, marker) ? MARKER_QUEUED : MARKER_REFUSED;
    return queue_write(page, stream, id, marker, kind == MARKER_WRITE_AT_ANY_COST);
}

/* Locked. `stamp` was the newest before anything was looked at. */
static void save(uint64_t stamp, bool knows_events)
{
    bool has_moved = false, lacks_events = false;

    counters.saves++;
    if (!counters.saved)
        return;
    for (unsigned i = 0; i < counters.used; i++) {
        uint64_t marker = last_reached(&all[i]);

        has_moved |= marker != counters.saved->reached[i] &&
                     marker != trace_marker(trace_marker_entry(marker), TRACE_MARKER_NONE);
        lacks_events |= all[i].reached_events < all[i].event_count &&
                        (!knows_events || load_relaxed(&all[i].page->has_ended));
        store_relaxed(&counters.saved->reached[i], marker);
    }
    if (has_moved)
        store_relaxed(&counters.saved->moved_time, wall_clock_ns());
    store_relaxed(&counters.saved->lacks_events, lacks_events);
    store_release(&counters.saved->stamp, stamp);
}

void counters_save(void)
{
    pthread_mutex_lock(&counters.lock);
    save(ring_last_stamp(), false);
    pthread_mutex_unlock(&counters.lock);
}

static CUresult ask(CUcontext context, CUevent event)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;

    /* In any other mode, the question would break another thread's capture. */
    if (!driver_answers(cuThreadExchangeStreamCaptureMode, &mode) ||
        !driver_answers(cuCtxPushCurrent_v2, context))
        return CUDA_ERROR_UNKNOWN;

    CUresult answer = driver()->cuEventQuery(event);
    driver()->cuCtxPopCurrent_v2(&context);
    return answer;
}

/* Locked, but not while it asks. False if the driver gave no answer. */
static bool poll_events(struct counter *counter)
{
    for (const struct event_marker *oldest;
         (oldest = waiting_event(counter)) && oldest->marker != BEING_RECORDED;) {
        struct event_marker asked = *oldest;
        CUcontext context = counter->page->context;

        pthread_mutex_unlock(&counters.lock);
        CUresult answer = ask(context, asked.event);
        pthread_mutex_lock(&counters.lock);
        if (answer != CUDA_SUCCESS)
            return answer == CUDA_ERROR_NOT_READY;
        if (oldest->marker == asked.marker && asked.marker > last_reached(counter))
            counter->last_reached_event = asked.marker;
    }
    return true;
}

void counters_poll(void)
{
    __atomic_store_n(&polling.is_asking, true, __ATOMIC_SEQ_CST);
    pthread_mutex_lock(&counters.lock);

    uint64_t stamp = ring_last_stamp(), saves = counters.saves;
    bool may_ask = !__atomic_load_n(&polling.pauses, __ATOMIC_SEQ_CST), knows_events = may_ask;
    for (unsigned i = 0; may_ask && i < counters.used; i++)
        knows_events &= poll_events(&all[i]);
    /* A failed call that saved meanwhile may have met a fault, which came after these answers. */
    if (saves == counters.saves)
        save(stamp, knows_events);
    pthread_mutex_unlock(&counters.lock);
    __atomic_store_n(&polling.is_asking, false, __ATOMIC_SEQ_CST);
}

void counters_pause(void)
{
    pause_within(UINT64_MAX);
}

void counters_resume(void)
{
    __atomic_sub_fetch(&polling.pauses, 1, __ATOMIC_SEQ_CST);
}
