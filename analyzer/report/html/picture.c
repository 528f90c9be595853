#include "analyzer/report/html/picture.h"

#include "analyzer/findings/messages.h"
#include "analyzer/read/results.h"
#include "analyzer/report/intern.h"
#include "analyzer/report/stack_text.h"
#include "analyzer/symbols/demangle.h"

#include <cuda.h>

struct painter {
    struct report *report;
    struct symbols *symbols;
    GPtrArray *events; /* those named so far */
};

/* These leave out what is not known. `text` is taken. */
static void set_text(const struct painter *painter, json_t *object, const char *key, char *text)
{
    if (text)
        json_object_set_new(object, key, json_string(keep(painter->report, text)));
    g_free(text);
}

static void set_lane(json_t *object, const char *key, int lane)
{
    if (lane != NO_LANE)
        json_object_set_new(object, key, json_integer(lane));
}

static json_t *convert_lane(const struct painter *painter, const struct lane *lane)
{
    static const char *const kinds[] = {
        [LANE_THREAD] = "thread", [LANE_STREAM] = "stream", [LANE_BRANCH] = "branch"};

    json_t *object =
        json_pack("{ss sI}", "kind", kinds[lane->kind], "thread", (json_int_t)lane->first->site.thread);
    if (lane->kind == LANE_THREAD) {
        set_text(painter, object, "name",
                 g_strdup(trace_name(symbols_trace(painter->symbols), lane->first->site.names.thread)));
    } else {
        set_text(painter, object, "name", g_strdup(lane->name));
        set_text(painter, object, "mode", g_strdup(stream_kind_names[lane->first->stream.kind]));
        set_text(painter, object, "context", g_strdup(lane->context));
    }
    return object;
}

/* Letters that hold within one picture. */
static char *event_name(const struct painter *painter, const struct call_snapshot *snapshot)
{
    void *event = GSIZE_TO_POINTER(snapshot->event);
    unsigned index;

    if (!event)
        return NULL;
    if (!g_ptr_array_find(painter->events, event, &index)) {
        index = painter->events->len;
        g_ptr_array_add(painter->events, event);
    }
    return index <= 'Z' - 'A' ? g_strdup_printf("event %c", 'A' + index)
                              : g_strdup_printf("event %u", index + 1);
}

static char *describe_work(const struct painter *painter, const struct call_snapshot *snapshot)
{
    static const char *const words[TRACE_OP_COUNT] = {
        [TRACE_OP_LAUNCH] = "kernel",
        [TRACE_OP_COPY] = "copy",
        [TRACE_OP_MEMSET] = "memset",
        [TRACE_OP_ALLOCATE] = "allocate",
        [TRACE_OP_FREE] = "free",
        [TRACE_OP_EVENT_RECORD] = "record",
        [TRACE_OP_STREAM_WAIT] = "wait for",
        [TRACE_OP_GRAPH_LAUNCH] = "graph",
        [TRACE_OP_HOST_FUNCTION] = "host function",
        [TRACE_OP_WAIT_VALUE] = "wait for a value",
        [TRACE_OP_WRITE_VALUE] = "write a value",
        [TRACE_OP_SIGNAL] = "signal",
        [TRACE_OP_AWAIT] = "wait for a signal",
        [TRACE_OP_STREAM_PASS] = "take a turn",
    };

    const char *kernel = symbols_kernel_name(painter->symbols, snapshot->site.kernel);
    if (kernel) {
        g_autofree char *name = name_without_signature(kernel);

        return name_with_templates_elided(name, 0);
    }

    g_autofree char *object = snapshot->bytes ? size_phrase(snapshot->bytes) : event_name(painter, snapshot);
    return g_strjoin(" ", words[snapshot->op], object, NULL);
}

static char *describe_direction(const struct call_snapshot *snapshot)
{
    static const char *const kinds[TRACE_MEMORY_KIND_COUNT] = {[TRACE_MEMORY_PAGEABLE] = "pageable",
                                                               [TRACE_MEMORY_DEVICE] = "device",
                                                               [TRACE_MEMORY_PINNED] = "pinned",
                                                               [TRACE_MEMORY_MANAGED] = "managed"};

    const uint8_t *found = snapshot->found;
    if (MAX(found[TRACE_SOURCE], found[TRACE_TARGET]) >= TRACE_MEMORY_KIND_COUNT ||
        !kinds[found[TRACE_SOURCE]] || !kinds[found[TRACE_TARGET]])
        return NULL;
    return g_strdup_printf("%s → %s", kinds[found[TRACE_SOURCE]], kinds[found[TRACE_TARGET]]);
}

static char *describe_operand(const struct painter *painter, const struct row *row)
{
    const struct call_snapshot *snapshot = row->snapshot;

    if (snapshot->op == TRACE_OP_COPY)
        return describe_direction(snapshot);
    if (snapshot->op == TRACE_OP_SET_DEVICE)
        return g_strdup_printf("device %d", snapshot->device);
    if (row->stream_lane != NO_LANE)
        return NULL;
    if (snapshot->stream.context)
        return stream_name(&snapshot->stream);
    return snapshot->bytes ? size_phrase(snapshot->bytes) : event_name(painter, snapshot);
}

static const char *object_made_by(enum trace_op op)
{
    switch (op) {
    case TRACE_OP_ALLOCATE:
    case TRACE_OP_MAP:
        return "memory";
    case TRACE_OP_STREAM_CREATE:
        return "stream";
    case TRACE_OP_EVENT_CREATE:
        return "event";
    case TRACE_OP_PRIMARY_RETAIN:
    case TRACE_OP_CONTEXT_CREATE:
    case TRACE_OP_GREEN_CREATE:
        return "context";
    default:
        return NULL;
    }
}

static void set_outcome(const struct painter *painter, json_t *object, const struct row *row,
                        const char *call)
{
    const struct call_snapshot *snapshot = row->snapshot;

    if (snapshot->result == CUDA_ERROR_NOT_READY)
        set_text(painter, object, "outcome", g_strdup("not ready"));
    else if (snapshot->result)
        set_text(painter, object, "failure",
                 g_strdup(result_name(snapshot->result, g_str_has_prefix(call, "cuda"))));
    else if (snapshot->is_seen && row->kind == ROW_CALL && !snapshot->exit)
        set_text(painter, object, "failure", g_strdup("never returned"));
    else if (snapshot->is_captured)
        set_text(painter, object, "outcome", g_strdup("captured"));
    else if (snapshot->op == TRACE_OP_UNMODELLED)
        set_text(painter, object, "outcome", g_strdup("effect unknown"));
}

static void describe_call(const struct painter *painter, json_t *object, const struct row *row)
{
    struct reported_site *site =
        copy_site(painter->report, painter->symbols, &(struct finding_site){.site = row->snapshot->site});
    json_t *sites = json_array();

    set_text(painter, object, "call", g_strdup(site->call));
    set_text(painter, object, "kernel", g_strdup(site->kernel));
    set_text(painter, object, "frame", describe_leading_frame(site->stack));
    set_text(painter, object, "operand", describe_operand(painter, row));
    set_text(painter, object, "makes", g_strdup(object_made_by(row->snapshot->op)));
    if (row->stream_lane != NO_LANE)
        set_text(painter, object, "work", describe_work(painter, row->snapshot));
    set_outcome(painter, object, row, site->call);
    for (unsigned i = 0; row->sites >> i; i++)
        if (row->sites >> i & 1)
            json_array_append_new(sites, json_integer(i));
    json_object_set_new(object, "sites", sites);
    free_site(site);
}

static json_t *convert_row(const struct painter *painter, const struct row *row)
{
    static const char *const kinds[] = {[ROW_CALL] = "call",
                                        [ROW_NODE] = "node",
                                        [ROW_RETURN] = "return",
                                        [ROW_GAP] = "gap",
                                        [ROW_FIX] = "fix"};

    if (row->kind == ROW_GAP)
        return json_pack("{ss sI sI sb}", "kind", kinds[row->kind], "calls", (json_int_t)row->gap.calls,
                         "nodes", (json_int_t)row->gap.nodes, "lost", row->gap.is_lost);

    json_t *object = json_pack("{ss}", "kind", kinds[row->kind]);
    set_lane(object, "thread", row->thread_lane);
    set_lane(object, "stream", row->stream_lane);
    if (row->kind == ROW_CALL || row->kind == ROW_NODE) {
        describe_call(painter, object, row);
        return object;
    }

    const char *step = row->kind == ROW_FIX ? row->fix.step : NULL;
    set_text(painter, object, "call",
             g_strdup(step ? step : symbols_call_name(painter->symbols, &row->snapshot->site)));
    if (row->kind == ROW_FIX)
        set_text(painter, object, "place", g_strdup(row->fix.place));
    return object;
}

static json_t *convert_edge(const struct diagram_edge *edge)
{
    static const char *const kinds[] = {
        [EDGE_EVENT] = "event",       [EDGE_LEGACY] = "legacy",       [EDGE_GRAPH] = "graph",
        [EDGE_INDIRECT] = "indirect", [EDGE_HOST_WAIT] = "host-wait", [EDGE_USUAL_WAIT] = "usual-wait",
        [EDGE_MISSING] = "missing"};

    return json_pack("{ss s{si si} s{si si}}", "kind", kinds[edge->kind], "from", "row", edge->from.row,
                     "lane", edge->from.lane, "to", "row", edge->to.row, "lane", edge->to.lane);
}

static json_t *picture_of(struct report *report, struct symbols *symbols, const struct diagram *diagram)
{
    g_autoptr(GPtrArray) events = g_ptr_array_new();
    struct painter painter = {report, symbols, events};
    json_t *lanes = json_array(), *rows = json_array(), *edges = json_array();

    for (unsigned i = 0; i < diagram->lanes->len; i++)
        json_array_append_new(lanes, convert_lane(&painter, &g_array_index(diagram->lanes, struct lane, i)));
    for (unsigned i = 0; i < diagram->rows->len; i++)
        json_array_append_new(rows, convert_row(&painter, row_at(diagram, i)));
    for (unsigned i = 0; i < diagram->edges->len; i++)
        json_array_append_new(edges, convert_edge(&g_array_index(diagram->edges, struct diagram_edge, i)));
    return json_pack("{so so so}", "lanes", lanes, "rows", rows, "edges", edges);
}

/* Only those that the report took its sites from. */
void add_pictures(struct report *report, struct symbols *symbols, const struct analysis *analysis)
{
    for (size_t i = 0; analysis->diagrams && i < report->added->len; i++) {
        const struct finding *from = analysis->findings->pdata[i];
        struct reported_finding *finding = report->added->pdata[i];

        if (finding && !finding->picture && finding->severity == from->severity)
            finding->picture = picture_of(report, symbols, analysis->diagrams->pdata[i]);
    }
}
