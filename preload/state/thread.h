/* What the recorder keeps for each thread. */
#ifndef PRELOAD_STATE_THREAD_H
#define PRELOAD_STATE_THREAD_H

#include "preload/cuda/callbacks/callbacks.h"
#include "preload/ring/ring.h"
#include "preload/stack/stacks.h"
#include "preload/writer/clock.h"
#include "preload/writer/launch_delta.h"
#include "preload/writer/query_dedup.h"

/* The large part. When a thread ends, the next one inherits its half-full chunks and warm caches. */
struct workspace {
    struct lane calls, state;
    struct workspace *next_idle;
    struct stack_state stacks;
    struct cache kernels;
    struct patterns patterns;
    struct query_dedup queries;
    uint64_t launch[(sizeof(struct trace_launch) + TRACE_ARGUMENTS_MAX) / 8]; /* before it is shortened */
    struct shared_call shared; /* takes a record when its lane has no chunk */
    uint64_t draft[TRACE_CHUNK_SIZE / 8];
};

/* The runtime call that the thread is inside. */
struct runtime_scope {
    struct hook *hook;
    struct caller caller;            /* only if a symbol hook saw it; else pc is 0 */
    enum callback_coverage coverage; /* at entry */
    int direction;                   /* a cudaMemcpyKind */
    bool driver_failed;              /* the last driver call in it did */
    struct trace_call *failure;      /* its record, while that is still in this thread's chunk */
};

struct thread {
    bool busy; /* in the recorder or the driver: hooks only pass calls on */
    bool chose_device, asked_for_device;
    bool runtime_is_starting; /* it has just retained a primary context */
    uint32_t id;
    struct workspace *workspace;
    struct ranges *ranges; /* NULL until it opens one */
    struct runtime_scope runtime;

    void *context;
    uint32_t context_epoch;
    uint16_t context_id;

    struct clock clock;
};

extern THREAD_LOCAL struct thread self;

/* Gives the thread a workspace. `at_exit` runs when the thread ends, before it is taken back. */
bool thread_attach(void (*at_exit)(void));

#endif
