/*
 * A gauge is the memory that measures one stream's kernels. They run in order, so one page table
 * serves them all, and nothing ever waits: results are picked up by later calls.
 */
#ifndef PRELOAD_MEASURE_GAUGE_H
#define PRELOAD_MEASURE_GAUGE_H

#include "kernels/footprint.h"
#include "preload/base.h"

#include <cuda.h>
#include <pthread.h>

struct tagged_kernel {
    uint32_t tag;
    bool is_wanted;
    uint64_t node; /* 0 outside a graph */
};

/* Of one kernel, or of a graph. */
struct awaited_launch {
    uint64_t stamp; /* 0 if its measurement is void */
    struct tagged_kernel *kernels;
    uint32_t kernel_count;
};

struct gauge {
    pthread_mutex_t lock;
    CUcontext context; /* NULL once it is gone */
    unsigned long long stream_id;
    CUfunction collect;
    CUdeviceptr table, outbox_on_device;
    struct outbox *outbox; /* the recorder's own memory, so it outlives the driver */
    uint32_t queued, taken, units_taken;
    struct awaited_launch launches[OUTBOX_LAUNCHES];
};

/* The gauge of a stream of the current context, locked; NULL if there can be none. */
struct gauge *gauge_acquire(CUstream stream);

/* Queues the collection of what the launch will have touched, and unlocks. Takes `launch.kernels`. */
void gauge_release(struct gauge *gauge, CUstream stream, struct awaited_launch launch);

/* Hands over each finished launch that has not been, with its units of the outbox. */
typedef void gauge_reader(const struct awaited_launch *launch, const struct outbox *outbox, uint32_t first,
                          uint32_t end, bool is_partial);
void gauges_read(gauge_reader *reader);

void gauges_forget_context(CUcontext context);

/* Whether the calling thread is loading the recorder's own kernel, which must not be patched. */
bool gauge_is_loading(void);

#endif
