#include "preload/exact/kernels/stream_buffer.h"

#include "preload/cuda/driver.h"

#include <stdlib.h>
#include <sys/mman.h>

/* Each takes about 17 MB of device memory. Further busy streams go unmeasured. */
enum {
    MOST_BUFFERS = 32
};

extern const char footprint_collect[];

static struct {
    pthread_mutex_t lock; /* held to add one, or to give one to another stream */
    struct stream_buffer *all[MOST_BUFFERS];
    unsigned count;
    bool has_failed;
} buffers = {.lock = PTHREAD_MUTEX_INITIALIZER};

static THREAD_LOCAL bool loading;

bool stream_buffer_is_loading(void)
{
    return loading;
}

static bool is_idle(const struct stream_buffer *buffer)
{
    return load_relaxed(&buffer->taken) == load_relaxed(&buffer->queued);
}

/* Loading may wait for running kernels, so it happens once, before a context's first launch. */
static CUfunction collector_for(CUcontext context)
{
    CUfunction function = NULL;
    CUmodule module;

    for (unsigned i = 0; i < buffers.count; i++)
        if (load_relaxed(&buffers.all[i]->context) == context)
            return buffers.all[i]->collect;
    loading = true;
    if (!driver_answers(cuModuleLoadData, &module, footprint_collect) ||
        !driver_answers(cuModuleGetFunction, &function, module, "cudatrace_collect"))
        function = NULL;
    loading = false;
    return function;
}

static bool equip(struct stream_buffer *buffer, CUcontext context, CUstream stream)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;

    /* In any other mode, allocating would break another thread's capture. */
    if (!driver_answers(cuThreadExchangeStreamCaptureMode, &mode))
        return false;

    bool equipped =
        (buffer->collect = collector_for(context)) &&
        driver_answers(cuMemAlloc_v2, &buffer->table, sizeof(struct page_table)) &&

        driver_answers(cuMemHostRegister_v2, buffer->outbox, sizeof *buffer->outbox,
                       CU_MEMHOSTREGISTER_DEVICEMAP) &&
        driver_answers(cuMemHostGetDevicePointer_v2, &buffer->outbox_on_device, buffer->outbox, 0) &&
        driver_answers(cuMemsetD8Async, buffer->table, 0, sizeof(struct page_table), stream);
    driver()->cuThreadExchangeStreamCaptureMode(&mode);
    buffer->queued = buffer->taken = buffer->outbox->taken = buffer->outbox->finished_launches = 0;
    return equipped;
}

static struct stream_buffer *new_buffer(void)
{
    struct stream_buffer *buffer = buffers.count < MOST_BUFFERS ? calloc(1, sizeof *buffer) : NULL;

    if (!buffer)
        return NULL;
    buffer->outbox =
        mmap(NULL, sizeof *buffer->outbox, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (buffer->outbox == MAP_FAILED) {
        free(buffer);
        return NULL;
    }
    pthread_mutex_init(&buffer->lock, NULL);
    buffers.all[buffers.count] = buffer;
    store_release(&buffers.count, buffers.count + 1);
    return buffer;
}

/* Locked. An idle buffer of this context will do; so will one whose context is gone. */
static struct stream_buffer *spare_buffer(CUcontext context)
{
    for (unsigned i = 0; i < buffers.count; i++) {
        struct stream_buffer *buffer = buffers.all[i];

        if (pthread_mutex_trylock(&buffer->lock) != 0)
            continue;
        if (!buffer->context || (buffer->context == context && is_idle(buffer) && buffer->queued))
            return buffer;
        pthread_mutex_unlock(&buffer->lock);
    }

    struct stream_buffer *buffer = new_buffer();
    if (buffer)
        pthread_mutex_lock(&buffer->lock);
    return buffer;
}

static struct stream_buffer *assign_buffer(CUcontext context, CUstream stream, unsigned long long stream_id)
{
    pthread_mutex_lock(&buffers.lock);

    struct stream_buffer *buffer = buffers.has_failed ? NULL : spare_buffer(context);
    if (buffer && !buffer->context && !equip(buffer, context, stream)) {
        report_measuring_failure("the GPU cannot be set up for exact mode", 0);
        buffers.has_failed = true;
        pthread_mutex_unlock(&buffer->lock);
        buffer = NULL;
    }
    if (buffer) {
        store_relaxed(&buffer->context, context);
        store_relaxed(&buffer->stream_id, stream_id);
    }
    pthread_mutex_unlock(&buffers.lock);
    return buffer;
}

static bool serves(const struct stream_buffer *buffer, CUcontext context, unsigned long long stream_id)
{
    return load_relaxed(&buffer->context) == context && load_relaxed(&buffer->stream_id) == stream_id;
}

/* By id, since a handle can come back while the old stream's work still runs. */
struct stream_buffer *stream_buffer_acquire(CUstream stream)
{
    unsigned long long stream_id;
    CUcontext context, home;

    if (!driver_answers(cuCtxGetCurrent, &context) || !context ||
        !driver_answers(cuStreamGetCtx, stream, &home) || home != context ||
        !driver_answers(cuStreamGetId, stream, &stream_id))
        return NULL;
    for (unsigned i = 0, count = load_acquire(&buffers.count); i < count; i++) {
        struct stream_buffer *buffer = buffers.all[i];

        if (!serves(buffer, context, stream_id))
            continue;
        pthread_mutex_lock(&buffer->lock);
        if (serves(buffer, context, stream_id) && buffer->queued - buffer->taken < OUTBOX_LAUNCHES)
            return buffer;
        pthread_mutex_unlock(&buffer->lock);
    }
    return assign_buffer(context, stream, stream_id);
}

void stream_buffer_release(struct stream_buffer *buffer, CUstream stream, struct awaited_launch launch)
{
    void *arguments[] = {&buffer->table, &buffer->outbox_on_device, &buffer->queued, &buffer->outbox->taken};

    if (!launch.kernel_count) {
        pthread_mutex_unlock(&buffer->lock);
        return;
    }
    if (driver_answers(cuLaunchKernel, buffer->collect, COLLECT_BLOCKS, 1, 1, COLLECT_THREADS, 1, 1, 0,
                       stream, arguments, NULL)) {
        buffer->launches[buffer->queued % OUTBOX_LAUNCHES] = launch;
        store_relaxed(&buffer->queued, buffer->queued + 1);
    } else {
        /* Its marks would count for the next launch, so the buffer is retired: no stream has this id. */
        free(launch.kernels);
        store_relaxed(&buffer->stream_id, ~0ULL);
        store_relaxed(&buffer->context, (CUcontext)buffer);
    }
    pthread_mutex_unlock(&buffer->lock);
}

void stream_buffers_read(stream_buffer_reader *reader)
{
    for (unsigned i = 0, count = load_acquire(&buffers.count); i < count; i++) {
        struct stream_buffer *buffer = buffers.all[i];
        struct outbox *outbox = buffer->outbox;

        if (is_idle(buffer) || pthread_mutex_trylock(&buffer->lock) != 0)
            continue;
        while (!is_idle(buffer) && buffer->taken != load_acquire(&outbox->finished_launches)) {
            uint32_t at = buffer->taken % OUTBOX_LAUNCHES;

            reader(&buffer->launches[at], outbox, outbox->taken, outbox->launches[at].end,
                   outbox->launches[at].missed);
            free(buffer->launches[at].kernels);
            store_release(&outbox->taken, outbox->launches[at].end);
            store_relaxed(&buffer->taken, buffer->taken + 1);
        }
        pthread_mutex_unlock(&buffer->lock);
    }
}

/* Its device memory, module and registration end with it. */
void stream_buffers_forget_context(CUcontext context)
{
    for (unsigned i = 0, count = load_acquire(&buffers.count); i < count; i++)
        if (load_relaxed(&buffers.all[i]->context) == context)
            store_relaxed(&buffers.all[i]->context, NULL);
}
