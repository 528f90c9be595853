#include "preload/exact/guards/completion.h"

#include "preload/util/settings.h"

#include <cuda.h>

enum {
    EVENT_SLOTS = 4096,
    STREAM_SLOTS = 4096,
};

struct recorded_event {
    uint64_t handle;
    struct position position;
};

/* What a collision pushes out is unknown again. */
static struct recorded_event events[EVENT_SLOTS];
static uint64_t non_blocking_streams[STREAM_SLOTS];

static bool is_cautious(void)
{
    return settings_get()->guards == GUARD_COPIES;
}

static uint64_t *slot_of_stream(uint64_t stream)
{
    return &non_blocking_streams[hash_word(0, stream) % STREAM_SLOTS];
}

struct position position_of(const struct trace_call *record)
{
    uint64_t stream = *(const uint64_t *)(record + 1);

    if (!stream)
        stream = record->flags & TRACE_CALL_PER_THREAD ? TRACE_STREAM_PER_THREAD : TRACE_STREAM_LEGACY;
    /* The legacy stream orders the blocking ones, so they count as one. */
    if (is_cautious() && *slot_of_stream(stream) != stream)
        stream = TRACE_STREAM_LEGACY;
    else if (stream <= TRACE_STREAM_PER_THREAD)
        stream =
            hash_word(hash_word(stream, record->context), stream == TRACE_STREAM_LEGACY ? 0 : record->thread);
    return (struct position){stream, record->entry};
}

static struct position everywhere(const struct trace_call *record)
{
    return (struct position){ANY_STREAM, record->entry};
}

static void observe_event(const struct trace_call *record)
{
    uint64_t handle = ((const struct trace_handles *)(record + 1))->event;
    struct recorded_event *event = &events[hash_word(0, handle) % EVENT_SLOTS];
    enum trace_op op = record->record.op;
    bool is_known = event->handle == handle && event->position.serial <= record->entry;
    struct position awaited = is_known ? event->position : everywhere(record);

    if (op == TRACE_OP_EVENT_RECORD)
        *event = (struct recorded_event){handle, position_of(record)};
    else if (op == TRACE_OP_CONTEXT_RECORD)
        *event = (struct recorded_event){handle, everywhere(record)};
    else if (!is_known && !is_cautious())
        return;
    else if (op == TRACE_OP_STREAM_WAIT)
        pages_follow(awaited, position_of(record), is_cautious());
    else
        pages_release_until(awaited);
}

static void observe_copy(const struct trace_call *record)
{
    const struct trace_copy *copy = (const void *)(record + 1);

    if (!(record->flags & TRACE_CALL_ASYNC) && copy->width &&
        copy->found[TRACE_TARGET] != TRACE_MEMORY_DEVICE)
        pages_release_until(position_of(record));
}

static bool is_pageable_copy(const struct trace_call *record)
{
    const struct trace_copy *copy = (const void *)(record + 1);

    return record->record.op == TRACE_OP_COPY && copy->found[TRACE_TARGET] == TRACE_MEMORY_PAGEABLE;
}

/* The program may learn through such a call that work is done. */
static void observe_unfollowed(const struct trace_call *record)
{
    switch (record->record.op) {
    case TRACE_OP_COPY:
    case TRACE_OP_MEMSET:
        if (!(record->flags & TRACE_CALL_ASYNC) || is_pageable_copy(record))
            pages_release_until(position_of(record));
        break;
    case TRACE_OP_HOST_FUNCTION:
    case TRACE_OP_SIGNAL:
    case TRACE_OP_WRITE_VALUE:
        pages_release_until(position_of(record));
        break;
    case TRACE_OP_GRAPH_LAUNCH:
        pages_follow(position_of(record), everywhere(record), true);
        break;
    case TRACE_OP_CONTEXT_WAIT:
    case TRACE_OP_EVENT_ELAPSED:
    case TRACE_OP_UNMODELLED:
        pages_release_until(everywhere(record));
        break;
    default:
        break;
    }
}

void completion_observe(const struct trace_call *record)
{
    const struct trace_handles *handles = (const void *)(record + 1);

    if (is_cautious() && pages_any_guarded())
        observe_unfollowed(record);
    switch (record->record.op) {
    case TRACE_OP_STREAM_CREATE:
        *slot_of_stream(handles->stream) = handles->flags & CU_STREAM_NON_BLOCKING ? handles->stream : 0;
        break;
    case TRACE_OP_COPY:
        observe_copy(record);
        break;
    case TRACE_OP_CONTEXT_RECORD:
    case TRACE_OP_EVENT_RECORD:
    case TRACE_OP_EVENT_SYNC:
    case TRACE_OP_EVENT_QUERY:
    case TRACE_OP_STREAM_WAIT:
        observe_event(record);
        break;
    case TRACE_OP_STREAM_SYNC:
    case TRACE_OP_STREAM_QUERY:
        pages_release_until(position_of(record));
        break;
    case TRACE_OP_CONTEXT_SYNC:
        pages_release_until(everywhere(record));
        break;
    default:
        break;
    }
}
