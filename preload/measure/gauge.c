#include "preload/measure/gauge.h"

#include "preload/driver.h"

#include <stdlib.h>
#include <sys/mman.h>

/* Each takes about 17 MB of device memory. Further busy streams go unmeasured. */
enum {
    MOST_GAUGES = 32
};

extern const char footprint_collect[];

static struct {
    pthread_mutex_t lock; /* held to add one, or to give one to another stream */
    struct gauge *all[MOST_GAUGES];
    unsigned count;
    bool has_failed;
} gauges = {.lock = PTHREAD_MUTEX_INITIALIZER};

static THREAD_LOCAL bool loading;

bool gauge_is_loading(void)
{
    return loading;
}

static bool is_idle(const struct gauge *gauge)
{
    return load_relaxed(&gauge->taken) == load_relaxed(&gauge->queued);
}

/* Loading may wait for running kernels, so it happens once, before a context's first launch. */
static CUfunction collector_for(CUcontext context)
{
    CUfunction function = NULL;
    CUmodule module;

    for (unsigned i = 0; i < gauges.count; i++)
        if (load_relaxed(&gauges.all[i]->context) == context)
            return gauges.all[i]->collect;
    loading = true;
    if (!driver_answers(cuModuleLoadData, &module, footprint_collect) ||
        !driver_answers(cuModuleGetFunction, &function, module, "cudatrace_collect"))
        function = NULL;
    loading = false;
    return function;
}

static bool equip(struct gauge *gauge, CUcontext context, CUstream stream)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;

    /* In any other mode, allocating would break another thread's capture. */
    if (!driver_answers(cuThreadExchangeStreamCaptureMode, &mode))
        return false;

    bool equipped =
        (gauge->collect = collector_for(context)) &&
        driver_answers(cuMemAlloc_v2, &gauge->table, sizeof(struct page_table)) &&

        driver_answers(cuMemHostRegister_v2, gauge->outbox, sizeof *gauge->outbox,
                       CU_MEMHOSTREGISTER_DEVICEMAP) &&
        driver_answers(cuMemHostGetDevicePointer_v2, &gauge->outbox_on_device, gauge->outbox, 0) &&
        driver_answers(cuMemsetD8Async, gauge->table, 0, sizeof(struct page_table), stream);
    driver()->cuThreadExchangeStreamCaptureMode(&mode);
    gauge->queued = gauge->taken = gauge->units_taken = gauge->outbox->finished_launches = 0;
    return equipped;
}

static struct gauge *new_gauge(void)
{
    struct gauge *gauge = gauges.count < MOST_GAUGES ? calloc(1, sizeof *gauge) : NULL;

    if (!gauge)
        return NULL;
    gauge->outbox =
        mmap(NULL, sizeof *gauge->outbox, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (gauge->outbox == MAP_FAILED) {
        free(gauge);
        return NULL;
    }
    pthread_mutex_init(&gauge->lock, NULL);
    gauges.all[gauges.count] = gauge;
    store_release(&gauges.count, gauges.count + 1);
    return gauge;
}

/* Locked. An idle gauge of this context will do; so will one whose context is gone. */
static struct gauge *spare_gauge(CUcontext context)
{
    for (unsigned i = 0; i < gauges.count; i++) {
        struct gauge *gauge = gauges.all[i];

        if (pthread_mutex_trylock(&gauge->lock) != 0)
            continue;
        if (!gauge->context || (gauge->context == context && is_idle(gauge) && gauge->queued))
            return gauge;
        pthread_mutex_unlock(&gauge->lock);
    }

    struct gauge *gauge = new_gauge();
    if (gauge)
        pthread_mutex_lock(&gauge->lock);
    return gauge;
}

static struct gauge *assign_gauge(CUcontext context, CUstream stream, unsigned long long stream_id)
{
    pthread_mutex_lock(&gauges.lock);

    struct gauge *gauge = gauges.has_failed ? NULL : spare_gauge(context);
    if (gauge && !gauge->context && !equip(gauge, context, stream)) {
        say("cannot set up the GPU to measure kernels; they fall back to their machine code");
        gauges.has_failed = true;
        pthread_mutex_unlock(&gauge->lock);
        gauge = NULL;
    }
    if (gauge) {
        store_relaxed(&gauge->context, context);
        store_relaxed(&gauge->stream_id, stream_id);
    }
    pthread_mutex_unlock(&gauges.lock);
    return gauge;
}

static bool serves(const struct gauge *gauge, CUcontext context, unsigned long long stream_id)
{
    return load_relaxed(&gauge->context) == context && load_relaxed(&gauge->stream_id) == stream_id;
}

/* By id, since a handle can come back while the old stream's work still runs. */
struct gauge *gauge_acquire(CUstream stream)
{
    unsigned long long stream_id;
    CUcontext context, home;

    if (!driver_answers(cuCtxGetCurrent, &context) || !context ||
        !driver_answers(cuStreamGetCtx, stream, &home) || home != context ||
        !driver_answers(cuStreamGetId, stream, &stream_id))
        return NULL;
    for (unsigned i = 0, count = load_acquire(&gauges.count); i < count; i++) {
        struct gauge *gauge = gauges.all[i];

        if (!serves(gauge, context, stream_id))
            continue;
        pthread_mutex_lock(&gauge->lock);
        if (serves(gauge, context, stream_id) && gauge->queued - gauge->taken < OUTBOX_LAUNCHES)
            return gauge;
        pthread_mutex_unlock(&gauge->lock);
    }
    return assign_gauge(context, stream, stream_id);
}

void gauge_release(struct gauge *gauge, CUstream stream, struct awaited_launch launch)
{
    void *arguments[] = {&gauge->table, &gauge->outbox_on_device, &gauge->queued, &gauge->units_taken};

    if (!launch.kernel_count) {
        pthread_mutex_unlock(&gauge->lock);
        return;
    }
    if (driver_answers(cuLaunchKernel, gauge->collect, COLLECT_BLOCKS, 1, 1, COLLECT_THREADS, 1, 1, 0, stream,
                       arguments, NULL)) {
        gauge->launches[gauge->queued % OUTBOX_LAUNCHES] = launch;
        store_relaxed(&gauge->queued, gauge->queued + 1);
    } else {
        /* Its marks would count for the next launch, so the gauge is retired: no stream has this id. */
        free(launch.kernels);
        store_relaxed(&gauge->stream_id, ~0ULL);
        store_relaxed(&gauge->context, (CUcontext)gauge);
    }
    pthread_mutex_unlock(&gauge->lock);
}

void gauges_read(gauge_reader *reader)
{
    for (unsigned i = 0, count = load_acquire(&gauges.count); i < count; i++) {
        struct gauge *gauge = gauges.all[i];
        const struct outbox *outbox = gauge->outbox;

        if (is_idle(gauge) || pthread_mutex_trylock(&gauge->lock) != 0)
            continue;
        while (!is_idle(gauge) && gauge->taken != load_acquire(&outbox->finished_launches)) {
            uint32_t at = gauge->taken % OUTBOX_LAUNCHES;

            reader(&gauge->launches[at], outbox, gauge->units_taken, outbox->launches[at].end,
                   outbox->launches[at].is_partial);
            free(gauge->launches[at].kernels);
            gauge->units_taken = outbox->launches[at].end;
            store_relaxed(&gauge->taken, gauge->taken + 1);
        }
        pthread_mutex_unlock(&gauge->lock);
    }
}

/* Its device memory, module and registration end with it. */
void gauges_forget_context(CUcontext context)
{
    for (unsigned i = 0, count = load_acquire(&gauges.count); i < count; i++)
        if (load_relaxed(&gauges.all[i]->context) == context)
            store_relaxed(&gauges.all[i]->context, NULL);
}
