#include "analyzer/read/call.h"

#include "analyzer/read/launch_delta.h"
#include "trace/names.h"

#include <string.h>

/* Leaves room for the span, and for arithmetic on stamps. */
#define STAMP_MAX (UINT64_MAX / 4)

static const size_t payload_sizes[] = {
    [PAYLOAD_HANDLES] = sizeof(struct trace_handles),
    [PAYLOAD_MEMORY] = sizeof(struct trace_memory),
    [PAYLOAD_COPY] = sizeof(struct trace_copy),
    [PAYLOAD_LAUNCH] = sizeof(struct trace_launch),
    [PAYLOAD_GRAPH_PART] = sizeof(struct trace_graph_part),
    [PAYLOAD_MEASURED] = sizeof(struct trace_measured),
    [PAYLOAD_COLLECTIVE] = sizeof(struct trace_collective),
};

size_t payload_size(enum trace_op op)
{
    return payload_sizes[op_payload(op)];
}

static bool fits_its_record(const struct trace_record *record)
{
    const struct trace_call *head = (const void *)record;
    const struct trace_launch *launch = (const void *)(head + 1);
    size_t size = trace_record_size(record), launch_end = sizeof *head + sizeof *launch;

    if (size < sizeof *head || call_ranges_size(record) > size - sizeof *head)
        return false;
    size -= call_ranges_size(record);
    if (record->op == TRACE_OP_PATCHED_LAUNCH)
        return patches_fit(head);
    if (op_payload(record->op) != PAYLOAD_LAUNCH || size < launch_end)
        return true;
    return launch->argument_bytes <= MIN(size - launch_end, TRACE_ARGUMENTS_MAX);
}

bool call_is_sound(const struct trace_record *record)
{
    const struct trace_call *head = (const void *)record;

    return fits_its_record(record) && head->entry && head->entry <= STAMP_MAX;
}

bool call_decode_action(const struct call *node, struct call *action)
{
    const struct trace_record *record = (const void *)node->tail;

    if (node->tail_size < sizeof action->head || trace_record_size(record) > node->tail_size ||
        !fits_its_record(record))
        return false;
    call_decode(record, action);
    return true;
}

/* A newer recorder may know more kinds and sides. */
static void fill_out_copy(struct trace_copy *copy, size_t stored)
{
    if (stored <= offsetof(struct trace_copy, height))
        copy->height = 1;
    if (stored <= offsetof(struct trace_copy, depth))
        copy->depth = 1;
    for (int operand = TRACE_TARGET; operand <= TRACE_SOURCE; operand++) {
        if (copy->stated[operand] > TRACE_SIDE_INVALID)
            copy->stated[operand] = TRACE_SIDE_UNSTATED;
        if (copy->found[operand] >= TRACE_MEMORY_KIND_COUNT)
            copy->found[operand] = TRACE_MEMORY_UNKNOWN;
    }
}

void call_decode(const struct trace_record *record, struct call *call)
{
    const struct trace_call *head = (const void *)record;
    enum payload payload = op_payload(record->op);
    size_t rest = trace_record_size(record) - sizeof *head - call_ranges_size(record);
    size_t stored = MIN(rest, payload_sizes[payload]);

    /* The largest payload. Clearing the whole call takes a string instruction, which is slow to start. */
    call->copy = (struct trace_copy){0};
    call->head = *head;
    call->tail = (const unsigned char *)(head + 1) + stored;
    call->tail_size = rest - stored;
    call->record = record;
    call->names = (struct call_names){0};
    memcpy((unsigned char *)call + offsetof(struct call, handles), head + 1, stored);
    if (!op_is_known(record->op) || record->op == TRACE_OP_PATCHED_LAUNCH)
        call->head.record.op = TRACE_OP_UNMODELLED;
    if (payload == PAYLOAD_COPY)
        fill_out_copy(&call->copy, stored);
    if (payload == PAYLOAD_MEMORY && call->memory.kind >= TRACE_MEMORY_KIND_COUNT)
        call->memory.kind = TRACE_MEMORY_UNKNOWN;
}

static bool buffer_is_sound(const struct trace_buffer *buffer)
{
    unsigned __int128 end = (unsigned __int128)buffer->start + buffer->width +
                            (unsigned __int128)(buffer->rows - 1) * buffer->pitch +
                            (unsigned __int128)(buffer->slices - 1) * buffer->slice_pitch;

    return buffer->width && buffer->rows && buffer->slices && end <= UINT64_MAX &&
           buffer->mode <= TRACE_RANGE_ATOMIC;
}

const char *operand_name(unsigned name)
{
    static const char *const names[] = {
#define NAME(name, text) text,
        TRACE_OPERAND_NAMES(NAME)
#undef NAME
    };

    return names[name < G_N_ELEMENTS(names) ? name : TRACE_OPERAND_UNNAMED];
}

const struct trace_library_call *call_library(const struct call *call)
{
    if (call->head.record.op != TRACE_OP_LAUNCH || !(call->launch.flags & TRACE_LAUNCH_IN_LIBRARY_CALL))
        return NULL;

    size_t first = trace_padded(call->launch.argument_bytes) + sizeof(struct trace_library_call);
    if (call->tail_size < first)
        return NULL;

    const struct trace_library_call *library = (const void *)(call->tail + first - sizeof *library);
    if (library->count > (call->tail_size - first) / sizeof *library->buffers)
        return NULL;
    for (uint32_t i = 0; i < library->count; i++)
        if (!buffer_is_sound(&library->buffers[i]))
            return NULL;
    return library;
}
