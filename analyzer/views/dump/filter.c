#include "analyzer/views/dump/filter.h"

#include "analyzer/model/memory/accesses.h"
#include "analyzer/model/objects/graphs.h"
#include "analyzer/model/objects/handles.h"
#include "analyzer/read/call.h"

#include <fnmatch.h>
#include <string.h>

static bool has_hex_prefix(const char *text)
{
    return g_ascii_strncasecmp(text, "0x", 2) == 0;
}

static bool parse_number(const char *text, uint64_t largest, uint64_t *number)
{
    bool is_hex = has_hex_prefix(text);

    return g_ascii_string_to_unsigned(is_hex ? text + 2 : text, is_hex ? 16 : 10, 0, largest, number, NULL);
}

/* A mistyped number, or a list of them, must not pass for a name. */
static bool looks_like_number(const char *text)
{
    return has_hex_prefix(text) || !text[strspn(text, "0123456789+-., ")];
}

bool filter_parse(enum filter_kind kind, const char *text, struct filter_value *value)
{
    const char *noun = kind == FILTER_THREAD ? "thread " : "stream ";
    const char *digits = g_str_has_prefix(text, noun) ? text + strlen(noun) : text;

    *value = (struct filter_value){kind, text, .form = VALUE_NAME};
    if (kind == FILTER_CALL)
        return *text && !strpbrk(text, ",()");
    if (kind == FILTER_ADDRESS)
        return parse_number(text, UINT64_MAX, &value->number);
    if (!looks_like_number(digits))
        return true;
    value->form = kind == FILTER_STREAM && has_hex_prefix(digits) ? VALUE_HANDLE : VALUE_NUMBER;
    return parse_number(digits, value->form == VALUE_HANDLE ? UINT64_MAX : UINT32_MAX, &value->number);
}

static bool name_matches(const struct filter_value *value, const char *name)
{
    return name && (g_str_equal(value->text, name) || fnmatch(value->text, name, 0) == 0);
}

static bool thread_matches(const struct filter_value *value, const struct trace *trace,
                           const struct call *call)
{
    return value->form == VALUE_NUMBER ? value->number == call->head.thread
                                       : name_matches(value, trace_name(trace, call->names.thread));
}

static bool stream_matches(const struct filter_value *value, const struct call *call,
                           const struct stream_label *stream)
{
    bool has_handle = stream || call_uses_stream(call);

    if (value->form == VALUE_HANDLE)
        return has_handle && value->number == call->handles.stream;
    if (!stream)
        return false;
    if (value->form == VALUE_NUMBER)
        return value->number == stream->number;
    return name_matches(value, stream->name) || (!stream->number && g_str_equal(value->text, "default")) ||
           (stream->kind == STREAM_LEGACY && g_str_equal(value->text, "legacy")) ||
           (stream->kind == STREAM_PER_THREAD && g_str_equal(value->text, "per-thread"));
}

/* As recorded, or without suffixes such as _v2 and _ptsz. */
static bool api_matches(const struct filter_value *value, const char *name)
{
    g_autofree char *bare = name ? g_strndup(name, strcspn(name, "_")) : NULL;

    return name_matches(value, name) || name_matches(value, bare);
}

static bool call_matches(const struct filter_value *value, const struct model *model, const struct call *call)
{
    struct site site = site_of(call);

    return api_matches(value, trace_api_name(model->trace, site.api)) ||
           api_matches(value, trace_api_name(model->trace, site.runtime_api)) ||
           name_matches(value, symbols_call_name(model->symbols, &site));
}

static bool extent_holds(struct extent extent, uint64_t address)
{
    struct extent byte = extent_linear(address, 1);
    uint64_t shared;

    return extent_normalize(&extent) && extent_normalize(&byte) && extents_overlap(&extent, &byte, &shared);
}

/* A freed allocation counts until its addresses are reused, so that a use after free is listed. */
static bool pointer_reaches(struct model *model, uint64_t pointer, uint64_t address)
{
    const struct region *region = regions_at(&model->regions, pointer);

    return pointer == address || (region && address >= region->start && address < region->end);
}

static bool copy_reaches(struct model *model, const struct call *call, uint64_t address)
{
    for (enum trace_operand operand = TRACE_TARGET; operand <= last_operand(call); operand++) {
        struct extent extent;

        if (pointer_reaches(model, call->copy.address[operand], address) ||
            (copy_extent(call, operand, &extent) && extent_holds(extent, address)))
            return true;
    }
    return false;
}

static bool measurement_holds(const struct trace_measurement *measurement, uint64_t address)
{
    for (uint32_t i = 0; measurement && i < measurement->range_count; i++) {
        const struct trace_range *range = &measurement->ranges[i];

        if (extent_holds((struct extent){range->start, range->width, range->rows, range->pitch, 1, 0},
                         address))
            return true;
    }
    return false;
}

static bool payload_reaches(struct model *model, const struct call *call, uint64_t address)
{
    switch (op_payload(call->head.record.op)) {
    case PAYLOAD_MEMORY:
        /* Until an allocation returns, the model has the one that was there before. */
        return extent_holds(extent_linear(call->memory.address, call->memory.size), address) ||
               (call->head.record.op != TRACE_OP_ALLOCATE &&
                pointer_reaches(model, call->memory.address, address));
    case PAYLOAD_COPY:
        return copy_reaches(model, call, address);
    case PAYLOAD_LAUNCH:
        for (struct pointer_cursor at = pointers_of(model, call); next_word(&at);)
            if (pointer_reaches(model, at.value, address))
                return true;
        return false;
    case PAYLOAD_COLLECTIVE:
        return pointer_reaches(model, call->collective.send, address) ||
               pointer_reaches(model, call->collective.receive, address);
    case PAYLOAD_MEASURED:
        return measurement_holds(trace_measurement(model->trace, call->measured.measurement), address);
    default:
        return false;
    }
}

static bool graph_reaches(struct model *model, const struct graph *graph, uint64_t address)
{
    for (unsigned i = 0; graph && i < graph->nodes->len; i++) {
        const struct node *node = graph->nodes->pdata[i];

        if (!node->disabled && payload_reaches(model, &node->action, address))
            return true;
    }
    return false;
}

static bool call_reaches(struct model *model, const struct call *call, uint64_t address)
{
    struct call action;

    if (call->head.record.op == TRACE_OP_GRAPH_LAUNCH)
        return graph_reaches(model, find_graph(model, call->handles.object), address);
    if (call->head.record.op == TRACE_OP_GRAPH_NODE)
        return call_decode_action(call, &action) && payload_reaches(model, &action, address);
    return payload_reaches(model, call, address);
}

/* A bit for each kind. */
struct outcome {
    unsigned asked, matched;
};

static void note_match(struct outcome *outcome, struct filter_value *value, bool matches)
{
    outcome->asked |= 1U << value->kind;
    outcome->matched |= (unsigned)matches << value->kind;
    value->has_matched |= matches;
}

bool filter_accepts_call(GArray *filter, struct model *model, const struct call *call)
{
    struct outcome outcome = {0};

    for (guint i = 0; i < filter->len; i++) {
        struct filter_value *value = &g_array_index(filter, struct filter_value, i);

        if (value->kind == FILTER_THREAD)
            note_match(&outcome, value, thread_matches(value, model->trace, call));
        else if (value->kind == FILTER_CALL)
            note_match(&outcome, value, call_matches(value, model, call));
        else if (value->kind == FILTER_ADDRESS)
            note_match(&outcome, value, call_reaches(model, call, value->number));
    }
    return outcome.matched == outcome.asked;
}

bool filter_accepts_stream(GArray *filter, const struct call *call, const struct stream_label *stream)
{
    struct outcome outcome = {0};

    for (guint i = 0; i < filter->len; i++) {
        struct filter_value *value = &g_array_index(filter, struct filter_value, i);

        if (value->kind == FILTER_STREAM)
            note_match(&outcome, value, stream_matches(value, call, stream));
    }
    return outcome.matched == outcome.asked;
}
