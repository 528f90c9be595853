/* Streams and events. */
#include "preload/hooks/handles.h"
#include "preload/library/hook.h"

#include <cuda.h>

static void write_new_stream(struct call *call)
{
    handles_of(call)->stream = returned(call, OUT);
}

static void write_new_event(struct call *call)
{
    handles_of(call)->event = returned(call, OUT);
}

static void write_event_record(struct call *call)
{
    library_note_fork();
    write_handles(call);
}

const struct encoder encode_stream_create = {TRACE_OP_STREAM_CREATE, .enter = write_handles,
                                             .leave = write_new_stream};
const struct encoder encode_stream_destroy = {TRACE_OP_STREAM_DESTROY, .enter = write_handles};
const struct encoder encode_stream_sync = {TRACE_OP_STREAM_SYNC, .enter = write_handles};
const struct encoder encode_stream_query = {TRACE_OP_STREAM_QUERY, .enter = write_handles};
const struct encoder encode_stream_wait = {TRACE_OP_STREAM_WAIT, .enter = write_handles};
const struct encoder encode_event_create = {TRACE_OP_EVENT_CREATE, .enter = write_handles,
                                            .leave = write_new_event};
const struct encoder encode_event_destroy = {TRACE_OP_EVENT_DESTROY, .enter = write_handles};
const struct encoder encode_event_record = {TRACE_OP_EVENT_RECORD, .enter = write_event_record};
const struct encoder encode_event_sync = {TRACE_OP_EVENT_SYNC, .enter = write_handles};
const struct encoder encode_event_query = {TRACE_OP_EVENT_QUERY, .enter = write_handles};
const struct encoder encode_event_elapsed = {TRACE_OP_EVENT_ELAPSED, .enter = write_handles};
const struct encoder encode_stream_pass = {TRACE_OP_STREAM_PASS, .enter = write_handles};
const struct encoder encode_opaque_work = {TRACE_OP_OPAQUE_WORK, .enter = write_handles};
const struct encoder encode_signal = {TRACE_OP_SIGNAL, .enter = write_handles};
const struct encoder encode_await = {TRACE_OP_AWAIT, .enter = write_handles};
