/*
 * A stream buffer is the memory that measures one stream's kernels. They run in order, so one page table
 * serves them all, and nothing ever waits: results are picked up by later calls.
 */
#ifndef PRELOAD_EXACT_KERNELS_STREAM_BUFFER_H
#define PRELOAD_EXACT_KERNELS_STREAM_BUFFER_H

#include "kernels/footprint.h"
#include "preload/exact/kernels/patching.h"
#include "preload/util/base.h"

#include <cuda.h>
#include <pthread.h>

struct tagged_kernel {
    uint32_t tag;
    bool is_wanted;
    struct patched_kernel patched;
    uint64_t node; /* 0 outside a graph */
};

/* Of one kernel, or of a graph. */
struct awaited_launch {
    uint64_t stamp; /* 0 if its measurement is void */
    struct tagged_kernel *kernels;
    uint32_t kernel_count;
    uint64_t line; /* for repeats.h; 0 for a graph */
};

struct stream_buffer {
    pthread_mutex_t lock;
    CUcontext context; /* NULL once it is gone */
    unsigned long long stream_id;
    CUfunction collect;
    CUdeviceptr table, outbox_on_device;
    struct outbox *outbox; /* the recorder's own memory, so it outlives the driver */
    uint32_t queued, taken;
    struct awaited_launch launches[OUTBOX_LAUNCHES];
};

/* The buffer of a stream of the current context, locked; NULL if there can be none. */
struct stream_buffer *stream_buffer_acquire(CUstream stream);

/* Queues the collection of what the launch will have touched, and unlocks. Takes `launch.kernels`. */
void stream_buffer_release(struct stream_buffer *buffer, CUstream stream, struct awaited_launch launch);

/* Hands over each finished launch that has not been, with its units of the outbox. */
typedef void stream_buffer_reader(const struct awaited_launch *launch, const struct outbox *outbox,
                                  uint32_t first, uint32_t end, uint32_t missed);
void stream_buffers_read(stream_buffer_reader *reader);

void stream_buffers_forget_context(CUcontext context);

/* Whether the calling thread is loading the recorder's own kernel, which must not be patched. */
bool stream_buffer_is_loading(void);

#endif
