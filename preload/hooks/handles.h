/* The payload of calls on contexts, streams, events and modules. */
#ifndef PRELOAD_HOOKS_HANDLES_H
#define PRELOAD_HOOKS_HANDLES_H

#include "preload/cuda/handle_epoch.h"
#include "preload/writer/record.h"

static inline struct trace_handles *handles_of(const struct call *call)
{
    return payload_of(call);
}

static inline void write_handles(struct call *call)
{
    *(struct trace_handles *)record_payload(call, sizeof(struct trace_handles)) = (struct trace_handles){
        .stream = argument(call, STREAM),
        .event = argument(call, EVENT),
        .object = argument(call, has(call, CONTEXT) ? CONTEXT : OBJECT),
        .device = has(call, DEVICE) ? (int32_t)argument(call, DEVICE) : -1,
        .flags = argument(call, FLAGS),
    };
}

static inline void write_new_object(struct call *call)
{
    handles_of(call)->object = returned(call, OUT);
}

static inline void forget_handles(struct call *call)
{
    (void)call;
    handle_epoch_advance();
}

/* Before the call too: another thread may be given the handle as soon as it is free. */
static inline void write_handles_and_forget(struct call *call)
{
    write_handles(call);
    handle_epoch_advance();
}

#endif
