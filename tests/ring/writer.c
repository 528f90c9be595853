#include "tests/ring/writer.h"

#include "preload/state/liveness.h"

#include <glib.h>

struct writer *writer_new(void)
{
    struct writer *writer = g_new0(struct writer, 1);

    writer->calls.kind = TRACE_LANE_CALLS;
    writer->state.kind = TRACE_LANE_STATE;
    return writer;
}

void begin_call(struct writer *writer, const struct trace_call *call)
{
    struct lane *lane = op_changes_state(call->record.op) ? &writer->state : &writer->calls;
    size_t size = trace_record_size(&call->record);
    void *room = lane_reserve(lane, size);

    writer->open = memcpy(room ? room : &writer->shared.call, call, size);
    writer->open->span = 0;
    writer->open->entry = ring_stamp();
    if (room)
        lane_commit(lane, size);
    else
        ring_share(&writer->shared, lane->kind);
}

void end_call(struct writer *writer)
{
    store_release(&writer->open->span, ring_stamp() - writer->open->entry);
    if (writer->open == &writer->shared.call)
        ring_amend(&writer->shared);
}

void begin_op(struct writer *writer, struct trace_call head, const void *payload, size_t size)
{
    struct {
        struct trace_call head;
        struct trace_memory payload;
    } call = {.head = head};

    call.head.record = (struct trace_record){(sizeof head + size) / 8, TRACE_CALL, head.record.op};
    memcpy(&call.payload, payload, size);
    begin_call(writer, &call.head);
}
