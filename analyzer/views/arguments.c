#include "analyzer/views/arguments.h"

#include "analyzer/findings/messages.h"
#include "analyzer/read/call.h"
#include "analyzer/read/collective_names.h"
#include "analyzer/views/amounts.h"
#include "analyzer/views/values.h"

#include <inttypes.h>
#include <string.h>

enum {
    ARGUMENT_BYTES_SHOWN = 32
};

/* For struct trace_handles: what `object` holds. */
static const char *const object_names[] = {
    [OBJECT_PRIMARY_CONTEXT] = "context",
    [OBJECT_CONTEXT] = "context",
    [OBJECT_GREEN_CONTEXT] = "green",
    [OBJECT_PEER] = "peer",
    [OBJECT_EVENT] = "handle",
    [OBJECT_MODULE] = "module",
    [OBJECT_HOST_FUNCTION] = "number",
    [OBJECT_NODE] = "node",
    [OBJECT_GRAPH] = "graph",
};

const char *const memory_kind_names[TRACE_MEMORY_KIND_COUNT] = {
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

/* Has either a line or an object. */
struct writer {
    const struct listed_call *listed;
    GString *line;
    json_t *object;
};

static void G_GNUC_PRINTF(2, 3) add_text(GString *line, const char *format, ...)
{
    va_list arguments;

    if (!strchr("([", line->str[line->len - 1]))
        g_string_append(line, ", ");
    va_start(arguments, format);
    g_string_append_vprintf(line, format, arguments);
    va_end(arguments);
}

static void add_word(const struct writer *out, const char *name, const char *word)
{
    if (out->line)
        add_text(out->line, "%s=%s", name, word ? word : "?");
    else
        set_field(out->object, name, text_value(word));
}

static void add_hex(const struct writer *out, const char *name, uint64_t value)
{
    if (out->line)
        add_text(out->line, "%s=%#" PRIx64, name, value);
    else
        set_field(out->object, name, hex_value(value));
}

static void add_number(const struct writer *out, const char *name, uint64_t value)
{
    if (out->line)
        add_text(out->line, "%s=%" PRIu64, name, value);
    else
        set_field(out->object, name, count_value(value));
}

static void add_device(const struct writer *out, int device)
{
    if (out->line)
        add_text(out->line, "device=%d", device);
    else
        set_field(out->object, "device", json_integer(device));
}

static void add_mark(const struct writer *out, const char *name)
{
    if (out->line)
        add_text(out->line, "%s", name);
    else
        set_field(out->object, name, json_true());
}

static void add_dimensions(const struct writer *out, const char *name, const uint32_t sizes[3])
{
    if (out->line)
        add_text(out->line, "%s=%ux%ux%u", name, sizes[0], sizes[1], sizes[2]);
    else
        set_field(out->object, name,
                  json_pack("[ooo]", count_value(sizes[0]), count_value(sizes[1]), count_value(sizes[2])));
}

static void add_unless_zero(const struct writer *out, const char *name, uint64_t value)
{
    if (value)
        add_hex(out, name, value);
}

static void add_stream(const struct writer *out, const struct call *call, uint64_t stream, bool even_if_zero)
{
    const struct stream_label *label = out->listed->stream;

    if (!stream && !even_if_zero && !(call->head.flags & TRACE_CALL_ASYNC))
        return;
    if (!stream)
        stream = call->head.flags & TRACE_CALL_PER_THREAD ? TRACE_STREAM_PER_THREAD : TRACE_STREAM_LEGACY;
    if (stream <= TRACE_STREAM_PER_THREAD)
        add_word(out, "stream", stream == TRACE_STREAM_LEGACY ? "legacy" : "per-thread");
    else
        add_hex(out, "stream", stream);
    if (out->line && label && label->number) {
        g_autofree char *name = stream_name(label);

        g_string_append_printf(out->line, " <%s>", name);
    }
}

static void add_handles(const struct writer *out, const struct call *call)
{
    const struct trace_handles *handles = &call->handles;
    enum trace_op op = call->head.record.op;

    if (op == TRACE_OP_HOST_ORDER) {
        add_number(out, "milliseconds", (uint32_t)handles->device);
        return;
    }
    enum op_object object = op_object(op);
    bool has_name = object < G_N_ELEMENTS(object_names) && object_names[object];
    bool names_device = object == OBJECT_DEVICE || object == OBJECT_PRIMARY_CONTEXT ||
                        op == TRACE_OP_CONTEXT_CREATE || op == TRACE_OP_GREEN_CREATE;

    if (names_device || handles->device > 0)
        add_device(out, handles->device);
    add_unless_zero(out,
                    op == TRACE_OP_EVENT_ELAPSED ? "start"
                    : has_name                   ? object_names[object]
                                                 : "object",
                    handles->object);
    if (object == OBJECT_EVENT || op_is(op, OP_USES_EVENT) || handles->event)
        add_hex(out,
                object == OBJECT_GRAPH         ? "node"
                : op == TRACE_OP_GREEN_CONTEXT ? "green"
                                               : "event",
                handles->event);
    if (op != TRACE_OP_STREAM_CREATE || handles->stream)
        add_stream(out, call, handles->stream, object == OBJECT_STREAM);
    add_unless_zero(out, "flags", handles->flags);
}

static const char *owner_name(const struct call *call)
{
    if (call->head.record.op == TRACE_OP_MEMORY_EXPORT || call->memory.kind == TRACE_MEMORY_FOREIGN)
        return "handle";
    return op_object(call->head.record.op) == OBJECT_VALUE ? "value"
           : call->head.record.op == TRACE_OP_MAP          ? "handle"
                                                           : "module";
}

static void add_memory(const struct writer *out, const struct call *call)
{
    const struct trace_memory *memory = &call->memory;

    add_hex(out, "address", memory->address);
    if (memory->size || call->head.record.op == TRACE_OP_ALLOCATE)
        add_number(out, "size", memory->size);
    if (memory->kind)
        add_word(out, "kind", memory_kind_names[memory->kind]);
    if (call->head.record.op == TRACE_OP_TENSOR_CREATE)
        add_number(out, "block_size", memory->owner);
    else
        add_unless_zero(out, owner_name(call), memory->owner);
    add_stream(out, call, memory->stream, false);
    add_unless_zero(out, "flags", memory->flags);
}

static void add_operand(const struct writer *out, const struct trace_copy *copy, enum trace_operand operand)
{
    static const struct {
        const char *address, *kind, *pitch, *slice;
    } names[] = {[TRACE_TARGET] = {"target", "target_kind", "target_pitch", "target_slice"},
                 [TRACE_SOURCE] = {"source", "source_kind", "source_pitch", "source_slice"}};

    add_hex(out, names[operand].address, copy->address[operand]);
    if (copy->found[operand] && out->line)
        g_string_append_printf(out->line, " <%s>", memory_kind_names[copy->found[operand]]);
    else if (copy->found[operand])
        add_word(out, names[operand].kind, memory_kind_names[copy->found[operand]]);
    if (copy->height > 1 || copy->depth > 1)
        add_number(out, names[operand].pitch, copy->pitch[operand]);
    if (copy->depth > 1)
        add_number(out, names[operand].slice, copy->slice_pitch[operand]);
}

static void add_copy_size(const struct writer *out, const struct trace_copy *copy)
{
    if (copy->height == 1 && copy->depth == 1) {
        add_number(out, "size", copy->width);
    } else if (out->line) {
        add_text(out->line, "size=%" PRIu64 "x%" PRIu64 "x%" PRIu64, copy->width, copy->height, copy->depth);
    } else {
        add_number(out, "size", copy_bytes(copy));
        add_number(out, "width", copy->width);
        add_number(out, "height", copy->height);
        add_number(out, "depth", copy->depth);
    }
}

static void add_copy(const struct writer *out, const struct call *call)
{
    const struct trace_copy *copy = &call->copy;
    bool has_source = call->head.record.op == TRACE_OP_COPY;

    add_operand(out, copy, TRACE_TARGET);
    if (has_source)
        add_operand(out, copy, TRACE_SOURCE);
    add_copy_size(out, copy);
    if (has_source && (copy->stated[TRACE_SOURCE] || copy->stated[TRACE_TARGET])) {
        g_autofree char *direction = g_strconcat(side_names[copy->stated[TRACE_SOURCE]], "-to-",
                                                 side_names[copy->stated[TRACE_TARGET]], NULL);

        add_word(out, "direction", direction);
    }
    add_stream(out, call, copy->stream, false);
    add_unless_zero(out, "flags", copy->flags);
}

/* A scalar as a number, and anything larger as its first `shown` bytes. NULL if it was not recorded. */
static char *describe_parameter(const struct call *call, struct trace_parameter parameter, size_t shown)
{
    static const char digits[] = "0123456789abcdef";
    uint64_t value = 0;

    if ((uint32_t)parameter.offset + parameter.size > call->launch.argument_bytes)
        return NULL;

    const unsigned char *bytes = call->tail + parameter.offset;
    if (parameter.size <= sizeof value) {
        memcpy(&value, bytes, parameter.size);
        return g_strdup_printf("%#" PRIx64, value);
    }

    GString *text = g_string_new("{");
    for (size_t i = 0; i < MIN(parameter.size, shown); i++) {
        g_string_append_c(text, digits[bytes[i] >> 4]);
        g_string_append_c(text, digits[bytes[i] & 0xf]);
    }
    return g_string_free(g_string_append(text, parameter.size > shown ? "...}" : "}"), FALSE);
}

static void add_parameters(const struct writer *out, const struct trace_kernel *kernel,
                           const struct call *call)
{
    json_t *list = out->line ? NULL : json_array();

    if (out->line)
        add_text(out->line, "arguments=[");
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        g_autofree char *value =
            describe_parameter(call, kernel->parameters[i], out->line ? ARGUMENT_BYTES_SHOWN : SIZE_MAX);

        if (out->line)
            add_text(out->line, "%s", value ? value : "?");
        else
            json_array_append_new(list, text_value(value));
    }
    if (out->line)
        g_string_append_c(out->line, ']');
    else
        set_field(out->object, "arguments", list);
}

static void add_buffer(const struct writer *out, const struct trace_buffer *buffer)
{
    add_word(out, "name", operand_name(buffer->name));
    add_word(out, "mode", buffer->mode == TRACE_RANGE_READ ? "read" : "write");
    add_hex(out, "address", buffer->start);
    add_number(out, "width", buffer->width);
    if (buffer->rows > 1) {
        add_number(out, "rows", buffer->rows);
        add_number(out, "pitch", buffer->pitch);
    }
    if (buffer->slices > 1) {
        add_number(out, "slices", buffer->slices);
        add_number(out, "slice_pitch", buffer->slice_pitch);
    }
    if (buffer->flags & TRACE_BUFFER_IS_BOUND)
        add_mark(out, "bound");
}

static void add_library_call(const struct writer *out, const struct trace_library_call *library)
{
    json_t *list = out->line ? NULL : json_array();

    add_word(out, "library_call", trace_api_name(out->listed->trace, library->api));
    if (library->flags & TRACE_LIBRARY_CALL_PARTIAL)
        add_mark(out, "partial");
    if (out->line)
        add_text(out->line, "operands=[");
    for (uint32_t i = 0; i < library->count; i++) {
        struct writer one = {out->listed, out->line, list ? json_object() : NULL};

        if (out->line)
            add_text(out->line, "(");
        add_buffer(&one, &library->buffers[i]);
        if (out->line)
            g_string_append_c(out->line, ')');
        else
            json_array_append_new(list, one.object);
    }
    if (out->line)
        g_string_append_c(out->line, ']');
    else
        set_field(out->object, "operands", list);
}

static void add_launch(const struct writer *out, const struct call *call)
{
    const struct trace_launch *launch = &call->launch;
    const struct kernel *kernel = trace_kernel(out->listed->trace, launch->kernel);

    add_word(out, "kernel", symbols_kernel_name(out->listed->symbols, launch->kernel));
    add_dimensions(out, "grid", launch->grid);
    add_dimensions(out, "block", launch->block);
    if (launch->shared_bytes)
        add_number(out, "shared", launch->shared_bytes);
    add_stream(out, call, launch->stream, true);
    add_unless_zero(out, "flags", launch->flags);
    if (kernel && kernel->definition->parameter_count)
        add_parameters(out, kernel->definition, call);
    if (call_library(call))
        add_library_call(out, call_library(call));
}

static void add_communicator(const struct writer *out, uint32_t id)
{
    const struct trace_communicator *communicator = trace_communicator(out->listed->trace, id);

    if (!communicator)
        return;
    g_autofree char *name = communicator_name(communicator->identity);

    add_word(out, "communicator", name);
    add_number(out, "rank", communicator->rank);
    add_number(out, "ranks", communicator->size);
}

static void add_collective(const struct writer *out, const struct trace_collective *collective)
{
    struct trace_collective_row row = trace_collective_row(collective->kind);

    add_communicator(out, collective->communicator);
    if (row.channel == TRACE_CHANNEL_NONE || row.channel == TRACE_CHANNEL_SETUP)
        return;
    if (collective->sequence)
        add_number(out, "number", collective->sequence);
    add_unless_zero(out, "send", collective->send);
    add_unless_zero(out, "receive", collective->receive);
    add_number(out, "count", collective->count);
    add_word(out, "type", element_type_name(collective->type));
    if (row.traits & TRACE_REDUCES)
        add_word(out, "reduction", reduction_name(collective->reduction));
    if (row.traits & TRACE_HAS_ROOT || trace_is_point_to_point(collective->kind))
        add_number(out, row.traits & TRACE_HAS_ROOT ? "root" : "peer", (uint32_t)collective->peer);
    add_hex(out, "stream", collective->stream);
    if (collective->flags & (TRACE_COLLECTIVE_CAPTURED | TRACE_COLLECTIVE_REPLAYED))
        add_mark(out, collective->flags & TRACE_COLLECTIVE_CAPTURED ? "captured" : "replayed");
}

static void add_arguments(const struct writer *out, const struct call *call);

static void add_graph_part(const struct writer *out, const struct call *call)
{
    struct call action;

    add_hex(out, "graph", call->part.graph);
    if (call->head.record.op == TRACE_OP_GRAPH_EDGES) {
        add_number(out, "edges", call->tail_size / (2 * sizeof(uint64_t)));
        return;
    }
    add_hex(out, "node", call->part.node);
    if (call_decode_action(call, &action) && op_payload(action.head.record.op) != PAYLOAD_GRAPH_PART)
        add_arguments(out, &action);
}

static void add_range(const struct writer *out, const struct trace_range *range)
{
    static const char *const modes[] = {
        [TRACE_RANGE_READ] = "read", [TRACE_RANGE_WRITE] = "write", [TRACE_RANGE_ATOMIC] = "atomic"};
    const char *mode = modes[range->mode];

    if (out->line) {
        add_text(out->line, "%s=%#" PRIx64 "+%" PRIu64, mode, range->start, range->width);
        if (range->rows > 1)
            g_string_append_printf(out->line, "x%" PRIu32 "/%" PRIu64, range->rows, range->pitch);
        return;
    }
    if (!json_object_get(out->object, mode))
        set_field(out->object, mode, json_array());
    json_array_append_new(json_object_get(out->object, mode),
                          json_pack("{so so so so}", "address", hex_value(range->start), "width",
                                    count_value(range->width), "rows", count_value(range->rows), "pitch",
                                    count_value(range->pitch)));
}

static const struct {
    enum trace_measurement_flag flag;
    const char *name;
} measurement_marks[] = {
    {TRACE_MEASUREMENT_CONTINUED, "continued"},         {TRACE_MEASUREMENT_PARTIAL, "partial"},
    {TRACE_MEASUREMENT_TOO_LARGE, "too_large"},         {TRACE_MEASUREMENT_TOO_SCATTERED, "too_scattered"},
    {TRACE_MEASUREMENT_TENSOR_COPIES, "tensor_copies"}, {TRACE_MEASUREMENT_BULK_COPIES, "bulk_copies"},
    {TRACE_MEASUREMENT_TEXTURES, "textures"},
};

static void add_measured(const struct writer *out, const struct trace_measured *measured)
{
    const struct trace_measurement *measurement =
        trace_measurement(out->listed->trace, measured->measurement);

    add_number(out, "launch", measured->launch);
    add_unless_zero(out, "node", measured->node);
    for (uint32_t i = 0; measurement && i < measurement->range_count; i++)
        add_range(out, &measurement->ranges[i]);
    for (size_t i = 0; measurement && i < G_N_ELEMENTS(measurement_marks); i++)
        if (measurement->flags & measurement_marks[i].flag)
            add_mark(out, measurement_marks[i].name);
}

static void add_arguments(const struct writer *out, const struct call *call)
{
    switch (op_payload(call->head.record.op)) {
    case PAYLOAD_HANDLES:
        if (call->head.record.op == TRACE_OP_COLLECTIVE_RETURN)
            add_word(out, "returned", nccl_result_name(call->handles.flags));
        else
            add_handles(out, call);
        break;
    case PAYLOAD_COLLECTIVE:
        add_collective(out, &call->collective);
        break;
    case PAYLOAD_MEMORY:
        add_memory(out, call);
        break;
    case PAYLOAD_COPY:
        add_copy(out, call);
        break;
    case PAYLOAD_LAUNCH:
        add_launch(out, call);
        break;
    case PAYLOAD_GRAPH_PART:
        add_graph_part(out, call);
        break;
    case PAYLOAD_MEASURED:
        add_measured(out, &call->measured);
        break;
    case PAYLOAD_NONE:
        if (call->head.record.op == TRACE_OP_UNMODELLED)
            add_mark(out, out->line ? "..." : "unrecorded");
    }
    if (call->head.flags & TRACE_CALL_CAPTURED)
        add_mark(out, "captured");
    if (call->head.flags & TRACE_CALL_MARKED_BEFORE)
        add_mark(out, "marker_before");
    if (call->head.flags & TRACE_CALL_MARKED_AFTER)
        add_mark(out, "marker_after");
}

void append_arguments(GString *line, const struct listed_call *listed)
{
    add_arguments(&(struct writer){listed, .line = line}, listed->call);
}

json_t *convert_arguments(const struct listed_call *listed)
{
    struct writer out = {listed, .object = json_object()};

    add_arguments(&out, listed->call);
    return out.object;
}
