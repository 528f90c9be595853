#include "analyzer/cli/arguments.h"

#include "analyzer/read/call.h"

#include <inttypes.h>
#include <string.h>

enum {
    ARGUMENT_BYTES_SHOWN = 32
};

/* For struct trace_handles: what `object` is, and the fields that mean something even when 0. */
static const struct {
    const char *object, *other; /* the latter if `event` holds no event */
    bool stream, event, device;
} handle_fields[TRACE_OP_COUNT] = {
    [TRACE_OP_SET_DEVICE] = {.device = true},
    [TRACE_OP_PRIMARY_RETAIN... TRACE_OP_CONTEXT_CREATE] = {"context", .device = true},
    [TRACE_OP_CONTEXT_DESTROY... TRACE_OP_CONTEXT_WAIT] = {"context"},
    [TRACE_OP_PEER_ENABLE... TRACE_OP_PEER_DISABLE] = {"peer"},
    [TRACE_OP_STREAM_CREATE... TRACE_OP_STREAM_QUERY] = {.stream = true},
    [TRACE_OP_STREAM_WAIT] = {.stream = true, .event = true},
    [TRACE_OP_EVENT_CREATE... TRACE_OP_EVENT_QUERY] = {.event = true},
    [TRACE_OP_EVENT_ELAPSED] = {"start", .event = true},
    [TRACE_OP_MODULE_LOAD... TRACE_OP_MODULE_UNLOAD] = {"module"},
    [TRACE_OP_GREEN_CREATE] = {"green", .device = true},
    [TRACE_OP_GREEN_CONTEXT] = {"context", .other = "green"},
    [TRACE_OP_HOST_FUNCTION... TRACE_OP_HOST_FUNCTION_START] = {"number"},
    [TRACE_OP_NODE_MADE] = {"node"},
    [TRACE_OP_GRAPH_DEFINE... TRACE_OP_GRAPH_DESTROY] = {"graph", .other = "node"},
};

static const char *const memory_kind_names[TRACE_MEMORY_KIND_COUNT] = {
    [TRACE_MEMORY_UNKNOWN] = "unknown",
    [TRACE_MEMORY_PAGEABLE] = "pageable",
    [TRACE_MEMORY_DEVICE] = "device",
    [TRACE_MEMORY_PINNED] = "pinned",
    [TRACE_MEMORY_REGISTERED] = "registered",
    [TRACE_MEMORY_MANAGED] = "managed",
    [TRACE_MEMORY_GLOBAL] = "global",
    [TRACE_MEMORY_FOREIGN] = "foreign",
    [TRACE_MEMORY_POOL] = "pool",
    [TRACE_MEMORY_RESERVED] = "reserved",
};

static const char *const side_names[] = {
    [TRACE_SIDE_UNSTATED] = "any", [TRACE_SIDE_HOST] = "host",     [TRACE_SIDE_DEVICE] = "device",
    [TRACE_SIDE_ARRAY] = "array",  [TRACE_SIDE_SYMBOL] = "symbol", [TRACE_SIDE_INVALID] = "invalid",
};

static void G_GNUC_PRINTF(2, 3) add(GString *line, const char *format, ...)
{
    va_list arguments;

    if (!strchr("([", line->str[line->len - 1]))
        g_string_append(line, ", ");
    va_start(arguments, format);
    g_string_append_vprintf(line, format, arguments);
    va_end(arguments);
}

static void add_unless_zero(GString *line, const char *name, uint64_t value)
{
    if (value)
        add(line, "%s=%#" PRIx64, name, value);
}

static void add_stream(GString *line, const struct call *call, uint64_t stream, bool even_if_zero)
{
    if (!stream && !even_if_zero && !(call->head.flags & TRACE_CALL_ASYNC))
        return;
    if (!stream)
        stream = call->head.flags & TRACE_CALL_PER_THREAD ? TRACE_STREAM_PER_THREAD : TRACE_STREAM_LEGACY;
    if (stream <= TRACE_STREAM_PER_THREAD)
        add(line, "stream=%s", stream == TRACE_STREAM_LEGACY ? "legacy" : "per-thread");
    else
        add(line, "stream=%#" PRIx64, stream);
}

static void add_handles(GString *line, const struct call *call)
{
    const struct trace_handles *handles = &call->handles;
    enum trace_op op = call->head.record.op;

    if (handle_fields[op].device || handles->device > 0)
        add(line, "device=%d", handles->device);
    add_unless_zero(line, handle_fields[op].object ? handle_fields[op].object : "object", handles->object);
    if (handle_fields[op].event || handles->event)
        add(line, "%s=%#" PRIx64, handle_fields[op].other ? handle_fields[op].other : "event",
            handles->event);
    if (op != TRACE_OP_STREAM_CREATE || handles->stream)
        add_stream(line, call, handles->stream, handle_fields[op].stream);
    add_unless_zero(line, "flags", handles->flags);
}

static void add_memory(GString *line, const struct call *call)
{
    const struct trace_memory *memory = &call->memory;

    add(line, "address=%#" PRIx64, memory->address);
    if (memory->size || call->head.record.op == TRACE_OP_ALLOCATE)
        add(line, "size=%" PRIu64, memory->size);
    if (memory->kind)
        add(line, "kind=%s", memory_kind_names[memory->kind]);
    add_unless_zero(line, call->head.record.op >= TRACE_OP_WAIT_VALUE ? "value" : "module", memory->owner);
    add_stream(line, call, memory->stream, false);
    add_unless_zero(line, "flags", memory->flags);
}

static void add_operand(GString *line, const struct trace_copy *copy, enum trace_operand operand)
{
    const char *name = operand == TRACE_TARGET ? "target" : "source";

    add(line, "%s=%#" PRIx64, name, copy->address[operand]);
    if (copy->found[operand])
        g_string_append_printf(line, " <%s>", memory_kind_names[copy->found[operand]]);
    if (copy->height > 1 || copy->depth > 1)
        add(line, "%s_pitch=%" PRIu64, name, copy->pitch[operand]);
    if (copy->depth > 1)
        add(line, "%s_slice=%" PRIu64, name, copy->slice_pitch[operand]);
}

static void add_copy(GString *line, const struct call *call)
{
    const struct trace_copy *copy = &call->copy;
    bool has_source = call->head.record.op == TRACE_OP_COPY;

    add_operand(line, copy, TRACE_TARGET);
    if (has_source)
        add_operand(line, copy, TRACE_SOURCE);
    add(line, "size=%" PRIu64, copy->width);
    if (copy->height != 1 || copy->depth != 1)
        g_string_append_printf(line, "x%" PRIu64 "x%" PRIu64, copy->height, copy->depth);
    if (has_source && (copy->stated[TRACE_SOURCE] || copy->stated[TRACE_TARGET]))
        add(line, "direction=%s-to-%s", side_names[copy->stated[TRACE_SOURCE]],
            side_names[copy->stated[TRACE_TARGET]]);
    add_stream(line, call, copy->stream, false);
    add_unless_zero(line, "flags", copy->flags);
}

/* A scalar as a number; anything larger as its first bytes. */
static void add_value(GString *line, const unsigned char *bytes, size_t size)
{
    uint64_t value = 0;

    if (size <= sizeof value) {
        memcpy(&value, bytes, size);
        add(line, "%#" PRIx64, value);
        return;
    }
    add(line, "{");
    for (size_t i = 0; i < MIN(size, ARGUMENT_BYTES_SHOWN); i++)
        g_string_append_printf(line, "%02x", bytes[i]);
    g_string_append(line, size > ARGUMENT_BYTES_SHOWN ? "...}" : "}");
}

static void add_kernel_arguments(GString *line, const struct trace_kernel *kernel, const struct call *call)
{
    add(line, "arguments=[");
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        struct trace_parameter parameter = kernel->parameters[i];

        if ((uint32_t)parameter.offset + parameter.size > call->launch.argument_bytes)
            add(line, "?");
        else
            add_value(line, call->tail + parameter.offset, parameter.size);
    }
    g_string_append_c(line, ']');
}

static void add_launch(GString *line, const struct trace *trace, struct symbols *symbols,
                       const struct call *call)
{
    const struct trace_launch *launch = &call->launch;
    const struct kernel *kernel = trace_kernel(trace, launch->kernel);
    const char *name = symbols_kernel_name(symbols, launch->kernel);

    add(line, "kernel=%s", name ? name : "?");
    add(line, "grid=%ux%ux%u", launch->grid[0], launch->grid[1], launch->grid[2]);
    add(line, "block=%ux%ux%u", launch->block[0], launch->block[1], launch->block[2]);
    if (launch->shared_bytes)
        add(line, "shared=%u", launch->shared_bytes);
    add_stream(line, call, launch->stream, true);
    add_unless_zero(line, "flags", launch->flags);
    if (kernel && kernel->definition->parameter_count)
        add_kernel_arguments(line, kernel->definition, call);
}

static void add_graph_part(GString *line, const struct trace *trace, struct symbols *symbols,
                           const struct call *call)
{
    struct call action;

    add(line, "graph=%#" PRIx64, call->part.graph);
    if (call->head.record.op == TRACE_OP_GRAPH_EDGES) {
        add(line, "edges=%zu", call->tail_size / (2 * sizeof(uint64_t)));
        return;
    }
    add(line, "node=%#" PRIx64, call->part.node);
    if (call_decode_action(call, &action) && op_payload(action.head.record.op) != PAYLOAD_GRAPH_PART)
        append_arguments(line, trace, symbols, &action);
}

static void add_measurement(GString *line, const struct trace_measurement *measurement)
{
    static const char *const modes[] = {
        [TRACE_RANGE_READ] = "read", [TRACE_RANGE_WRITE] = "write", [TRACE_RANGE_ATOMIC] = "atomic"};

    for (uint32_t i = 0; measurement && i < measurement->range_count; i++) {
        const struct trace_range *range = &measurement->ranges[i];

        add(line, "%s=%#" PRIx64 "+%" PRIu64, modes[range->mode], range->start, range->width);
        if (range->rows > 1)
            g_string_append_printf(line, "x%" PRIu32 "/%" PRIu64, range->rows, range->pitch);
    }
    if (measurement && measurement->flags & TRACE_MEASUREMENT_PARTIAL)
        add(line, "partial");
}

void append_arguments(GString *line, const struct trace *trace, struct symbols *symbols,
                      const struct call *call)
{
    switch (op_payload(call->head.record.op)) {
    case PAYLOAD_HANDLES:
        add_handles(line, call);
        break;
    case PAYLOAD_MEMORY:
        add_memory(line, call);
        break;
    case PAYLOAD_COPY:
        add_copy(line, call);
        break;
    case PAYLOAD_LAUNCH:
        add_launch(line, trace, symbols, call);
        break;
    case PAYLOAD_GRAPH_PART:
        add_graph_part(line, trace, symbols, call);
        break;
    case PAYLOAD_MEASURED:
        add(line, "launch=%" PRIu64, call->measured.launch);
        add_unless_zero(line, "node", call->measured.node);
        add_measurement(line, trace_measurement(trace, call->measured.measurement));
        break;
    case PAYLOAD_NONE:
        if (call->head.record.op == TRACE_OP_UNMODELLED)
            add(line, "...");
    }
    if (call->head.flags & TRACE_CALL_CAPTURED)
        add(line, "captured");
}
