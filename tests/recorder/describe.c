#include "tests/recorder/describe.h"
#include "analyzer/read/call.h"

#include <inttypes.h>

static const char *const operations[TRACE_OP_COUNT] = {
    "other",
    "unmodelled",
    "init",
    "thread-exit",
    "set-device",
    "primary-retain",
    "primary-release",
    "primary-reset",
    "context-create",
    "context-destroy",
    "context-select",
    "context-flags",
    "context-sync",
    "context-record",
    "context-wait",
    "peer-enable",
    "peer-disable",
    "stream-create",
    "stream-destroy",
    "stream-sync",
    "stream-query",
    "stream-wait",
    "event-create",
    "event-destroy",
    "event-record",
    "event-sync",
    "event-query",
    "event-elapsed",
    "module-load",
    "module-unload",
    "allocate",
    "free",
    "sync-memops",
    "copy",
    "memset",
    "launch",
};
static const char *const kinds[] = {"unknown",    "pageable", "device", "pinned",
                                    "registered", "managed",  "global", "foreign"};
static const char *const sides[] = {"unstated", "host", "device", "array", "symbol", "invalid"};

struct line {
    GString *text;
    const GPtrArray *names;
};

#define add(line, ...) g_string_append_printf((line)->text, __VA_ARGS__)

static void add_value(struct line *line, const char *label, uint64_t value)
{
    for (guint i = 0; i < line->names->len; i++) {
        g_auto(GStrv) fields = g_strsplit(line->names->pdata[i], " ", 3);
        uint64_t offset = value - g_ascii_strtoull(fields[1], NULL, 10);

        if (offset < g_ascii_strtoull(fields[2], NULL, 10)) {
            add(line, " %s%s", label, fields[0]);
            if (offset)
                add(line, "+%" PRIu64, offset);
            return;
        }
    }
    add(line, " %s%" PRIu64, label, value);
}

static void add_if_set(struct line *line, const char *label, uint64_t value)
{
    if (value)
        add_value(line, label, value);
}

static void add_handles(struct line *line, const struct trace_handles *handles)
{
    add_if_set(line, "stream=", handles->stream);
    add_if_set(line, "event=", handles->event);
    add_if_set(line, "object=", handles->object);
    if (handles->device >= 0)
        add(line, " device=%d", handles->device);
    add_if_set(line, "flags=", handles->flags);
}

static void add_memory(struct line *line, const struct trace_memory *memory)
{
    add(line, " %s", kinds[memory->kind]);
    add_value(line, "", memory->address);
    add(line, " %" PRIu64, memory->size);
    add_if_set(line, "owner=", memory->owner);
    add_if_set(line, "flags=", memory->flags);
}

static void add_copy(struct line *line, const struct trace_copy *copy, enum trace_operand last)
{
    for (enum trace_operand i = TRACE_TARGET; i <= last; i++) {
        add_value(line, i == TRACE_SOURCE ? "<- " : "", copy->address[i]);
        add(line, " %s/%s", sides[copy->stated[i]], kinds[copy->found[i]]);
    }
    add(line, " %" PRIu64, copy->width);
    if (copy->height > 1 || copy->depth > 1)
        add(line, "x%" PRIu64 "x%" PRIu64 " pitch=%" PRIu64 ",%" PRIu64 " slice=%" PRIu64 ",%" PRIu64,
            copy->height, copy->depth, copy->pitch[0], copy->pitch[1], copy->slice_pitch[0],
            copy->slice_pitch[1]);
    add_if_set(line, "stream=", copy->stream);
    add_if_set(line, "flags=", copy->flags);
}

/* As in "; operand A r first+8 16x4@32": `r` or `w`, `?` for a bound, then the width, and rows at a pitch. */
static void add_library_call(struct line *line, const struct trace *trace,
                             const struct trace_library_call *library)
{
    add(line, " in %s%s", trace_api_name(trace, library->api),
        library->flags & TRACE_LIBRARY_CALL_PARTIAL ? " partial" : "");
    for (const struct trace_buffer *buffer = library->buffers; buffer < library->buffers + library->count;
         buffer++) {
        add(line, "; %s %s%s", operand_name(buffer->name), buffer->mode == TRACE_RANGE_READ ? "r" : "w",
            buffer->flags & TRACE_BUFFER_IS_BOUND ? "?" : "");
        add_value(line, "", buffer->start);
        add(line, " %" PRIu64, buffer->width);
        if (buffer->rows > 1)
            add(line, "x%u@%" PRIu64, buffer->rows, buffer->pitch);
        if (buffer->slices > 1)
            add(line, "x%u@%" PRIu64, buffer->slices, buffer->slice_pitch);
    }
}

static void add_launch(struct line *line, const struct trace *trace, const struct call *call)
{
    const struct trace_launch *launch = &call->launch;
    const struct kernel *kernel = trace_kernel(trace, launch->kernel);

    add(line, " %s <<<%u,%u,%u %u,%u,%u %u>>>", kernel ? kernel->name : "?", launch->grid[0], launch->grid[1],
        launch->grid[2], launch->block[0], launch->block[1], launch->block[2], launch->shared_bytes);
    for (size_t i = 0; i < MIN(launch->argument_bytes, call->tail_size); i++)
        add(line, "%s%02x", i ? "" : " ", call->tail[i]);
    add_if_set(line, "stream=", launch->stream);
    add_if_set(line, "flags=", launch->flags);
    if (call_library(call))
        add_library_call(line, trace, call_library(call));
}

static void add_head(struct line *line, const struct trace *trace, const struct trace_call *head)
{
    const struct trace_context *context = trace_context(trace, head->context);

    if (head->runtime_api)
        add(line, "%s>", trace_api_name(trace, head->runtime_api));
    if (head->api)
        add(line, "%s", trace_api_name(trace, head->api));
    if (head->flags & TRACE_CALL_ASYNC)
        add(line, " async");
    if (head->flags & TRACE_CALL_PER_THREAD)
        add(line, " per-thread");
    if (head->flags & TRACE_CALL_NO_RESULT)
        add(line, " no-result");
    add_if_set(line, "gpu=", context ? context->device : 0);
    if (operations[head->record.op])
        add(line, " %s", operations[head->record.op]);
}

char *describe_call(const struct trace *trace, const struct call *call, const GPtrArray *names)
{
    struct line line = {g_string_new(""), names};
    enum trace_op op = call->head.record.op;

    add_head(&line, trace, &call->head);
    if (op == TRACE_OP_LAUNCH)
        add_launch(&line, trace, call);
    else if (op == TRACE_OP_COPY || op == TRACE_OP_MEMSET)
        add_copy(&line, &call->copy, op == TRACE_OP_COPY ? TRACE_SOURCE : TRACE_TARGET);
    else if (op_payload(op) == PAYLOAD_MEMORY)
        add_memory(&line, &call->memory);
    else if (op_payload(op) == PAYLOAD_HANDLES)
        add_handles(&line, &call->handles);
    if (!call->head.span)
        add(&line, " unfinished");
    else if (call->head.result)
        add(&line, " = %d", call->head.result);
    return g_string_free(line.text, FALSE);
}
