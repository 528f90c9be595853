#include "preload/markers/counters.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "preload/cuda/driver.h"
#include "preload/ring/ring.h"
#include "preload/state/define.h"
#include "preload/util/base.h"
#include "trace/progress.h"

/*
 * One context's counters. CUDA will not register a file on disk, so this is no part of the trace. Nor is it
 * CUDA's memory, which a reset would unmap under the heartbeat. It is never reused, nor freed.
 */
struct page {
    unsigned long long context_id;
    uint64_t *words;
    CUdeviceptr on_device; /* 0 if it could not be registered */
    const struct page *older;
};

/* Counter i is word i of its page, and of the trace's list. */
struct counter {
    const struct page *page;
    unsigned long long stream_id;
    uint64_t count;
    uint64_t recent[COUNTED_MARKERS]; /* the last markers queued, in a ring */
};

enum {
    WORDS_SIZE = TRACE_PROGRESS_STREAMS * sizeof(uint64_t)
};

static struct {
    pthread_mutex_t lock; /* never held during a CUDA call */
    const struct page *newest_page;
    struct trace_progress *saved;
    unsigned used;
} counters = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct counter all[TRACE_PROGRESS_STREAMS];

/* By id, since a context keeps its handle through a reset and loses what it has registered. */
static const struct page *page_of(unsigned long long context_id)
{
    const struct page *page = load_acquire(&counters.newest_page);

    while (page && page->context_id != context_id)
        page = page->older;
    return page;
}

static CUdeviceptr register_words(CUcontext context, uint64_t *words)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    CUdeviceptr on_device = 0;

    if (!driver_answers(cuCtxPushCurrent_v2, context))
        return 0;
    /* In any other mode, this would break another thread's capture. */
    if (driver_answers(cuThreadExchangeStreamCaptureMode, &mode)) {
        if (!driver_answers(cuMemHostRegister_v2, words, WORDS_SIZE, CU_MEMHOSTREGISTER_DEVICEMAP) ||
            !driver_answers(cuMemHostGetDevicePointer_v2, &on_device, words, 0))
            on_device = 0;
        driver()->cuThreadExchangeStreamCaptureMode(&mode);
    }
    driver()->cuCtxPopCurrent_v2(&context);
    return on_device;
}

void counters_add_context(CUcontext context)
{
    unsigned long long id;

    if (!driver()->cuStreamWriteValue64_v2 || !driver_answers(cuCtxGetId, context, &id) || page_of(id))
        return;

    struct page *page = malloc(sizeof *page);
    void *words = page ? mmap(NULL, WORDS_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                       : MAP_FAILED;
    if (words == MAP_FAILED) {
        free(page);
        return;
    }
    /* After a fork, copy-on-write would part the CPU's page from the GPU's. */
    madvise(words, WORDS_SIZE, MADV_DONTFORK);
    *page = (struct page){id, words, .on_device = register_words(context, words)};

    pthread_mutex_lock(&counters.lock);
    page->older = counters.newest_page;
    store_release(&counters.newest_page, page);
    pthread_mutex_unlock(&counters.lock);
}

static uint64_t *word_of(const struct counter *counter)
{
    return &counter->page->words[counter - all];
}

/* Whether the GPU has yet to reach the marker that was queued so many ago, the last being 1. */
static bool is_waiting(const struct counter *counter, unsigned ago)
{
    return ago <= COUNTED_MARKERS && ago <= counter->count &&
           counter->recent[(counter->count - ago) % COUNTED_MARKERS] > load_relaxed(word_of(counter));
}

/* Once all are in use, the one that has been idle longest; or NULL. */
static struct counter *spare_counter(void)
{
    struct counter *spare = NULL;

    if (counters.used < ARRAY_SIZE(all))
        return &all[counters.used++];
    for (struct counter *counter = all; counter < all + ARRAY_SIZE(all); counter++)
        if (!is_waiting(counter, 1) && (!spare || *word_of(counter) < *word_of(spare)))
            spare = counter;
    return spare;
}

/* By id, since a handle can come back while the old stream's work still runs. */
static struct counter *counter_for(const struct page *page, unsigned long long stream_id, uint64_t marker)
{
    for (struct counter *counter = all; counter < all + counters.used; counter++)
        if (counter->stream_id == stream_id && counter->page == page)
            return counter;

    if (!counters.saved)
        counters.saved = define_in_place(TRACE_PROGRESS, sizeof *counters.saved);

    struct counter *counter = counters.saved ? spare_counter() : NULL;
    if (counter) {
        counter->page = page;
        counter->stream_id = stream_id;
        counter->count = 0;
        store_relaxed(word_of(counter), trace_marker(trace_marker_entry(marker), TRACE_MARKER_NONE));
    }
    return counter;
}

/* NULL unless the stream is running its work, in the current context. */
static const struct page *page_for_stream(CUstream stream)
{
    CUstreamCaptureStatus status;
    CUcontext current, home;
    unsigned long long id;

    /* First, since other questions about a capturing stream may break its capture. */
    if (!driver_answers(cuStreamIsCapturing, stream, &status) || status != CU_STREAM_CAPTURE_STATUS_NONE)
        return NULL;
    if (!driver_answers(cuCtxGetCurrent, &current) || !driver_answers(cuStreamGetCtx, stream, &home) ||
        home != current || !driver_answers(cuCtxGetId, home, &id))
        return NULL;
    return page_of(id);
}

bool counters_queue(CUstream stream, uint64_t marker, unsigned most_waiting)
{
    const struct page *page = page_for_stream(stream);
    unsigned long long stream_id;

    if (!page || !page->on_device || !driver_answers(cuStreamGetId, stream, &stream_id))
        return false;

    pthread_mutex_lock(&counters.lock);
    struct counter *counter = counter_for(page, stream_id, marker);
    bool has_room = counter && !is_waiting(counter, most_waiting);
    if (has_room)
        counter->recent[counter->count++ % COUNTED_MARKERS] = marker;
    pthread_mutex_unlock(&counters.lock);

    return has_room && driver_answers(cuStreamWriteValue64_v2, stream,
                                      page->on_device + (counter - all) * sizeof(uint64_t), marker, 0);
}

void counters_save(void)
{
    pthread_mutex_lock(&counters.lock);
    if (counters.saved) {
        uint64_t stamp = ring_last_stamp();
        bool has_moved = false;

        for (unsigned i = 0; i < counters.used; i++) {
            uint64_t marker = load_acquire(word_of(&all[i]));

            has_moved |= marker != counters.saved->reached[i] &&
                         marker != trace_marker(trace_marker_entry(marker), TRACE_MARKER_NONE);
            store_relaxed(&counters.saved->reached[i], marker);
        }
        if (has_moved)
            store_relaxed(&counters.saved->moved_time, wall_clock_ns());
        store_release(&counters.saved->stamp, stamp);
    }
    pthread_mutex_unlock(&counters.lock);
}
