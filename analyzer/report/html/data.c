#include "analyzer/report/html/data.h"

#include "analyzer/report/contents.h"
#include "analyzer/report/json.h"
#include "analyzer/report/post_mortem_text.h"
#include "analyzer/report/processes.h"
#include "analyzer/report/stack_text.h"
#include "analyzer/report/suppression_messages.h"

enum {
    CONTEXT_LINES = 2
};

/* Stacks share most of their frames, so they hold indexes into one list. */
struct frames {
    struct source_lines *sources;
    json_t *list;
    GHashTable *indexes; /* by the frame's JSON text */
};

static void set_phrase(json_t *object, const char *key, char *text)
{
    if (text)
        json_object_set_new(object, key, json_string(text));
    g_free(text);
}

static size_t index_of_frame(struct frames *frames, json_t *object, const struct frame *frame)
{
    char *key = json_dumps(object, JSON_COMPACT);
    void *index;

    if (g_hash_table_lookup_extended(frames->indexes, key, NULL, &index)) {
        free(key);
        return GPOINTER_TO_SIZE(index);
    }
    g_hash_table_insert(frames->indexes, key, GSIZE_TO_POINTER(json_array_size(frames->list)));
    set_phrase(object, "name", frame_function_name(frame));
    json_array_append(frames->list, object);
    return json_array_size(frames->list) - 1;
}

static void quote_source(struct source_lines *sources, json_t *object, const struct reported_site *site,
                         const struct frame *frame)
{
    int reach = frame == own_frame(site->stack) ? CONTEXT_LINES : 0;
    json_t *lines = json_array();

    for (int offset = -reach; offset <= reach; offset++) {
        g_autofree char *text = source_line(sources, site, frame, offset);

        if (text)
            json_array_append_new(
                lines, json_pack("{sI ss}", "line", (json_int_t)frame->line + offset, "text", text));
    }
    json_object_set_new(object, "source", lines);
}

static void extend_site(struct frames *frames, json_t *object, const struct reported_site *site)
{
    json_t *stack = json_object_get(object, "stack");

    for (size_t i = 0; i < site->stack->len; i++) {
        const struct frame *frame = &g_array_index(site->stack, struct frame, i);
        json_t *item = json_array_get(stack, i);

        quote_source(frames->sources, item, site, frame);
        json_array_set_new(stack, i, json_integer((json_int_t)index_of_frame(frames, item, frame)));
    }
}

static void extend_sites(struct frames *frames, json_t *object, const char *key, const GPtrArray *sites)
{
    for (size_t i = 0; i < sites->len; i++)
        extend_site(frames, json_array_get(json_object_get(object, key), i), sites->pdata[i]);
}

static void extend_finding(const struct report *report, struct frames *frames, json_t *object,
                           const struct reported_finding *finding)
{
    extend_sites(frames, object, "sites", finding->sites);
    for (size_t i = 0; i < finding->affected->len; i++)
        extend_site(frames, json_array_get(json_object_get(object, "sites"), finding->sites->len + i),
                    finding->affected->pdata[i]);
    json_object_del(object, "folded");
    if (finding->allocation)
        extend_site(frames, json_object_get(json_object_get(object, "memory"), "allocation"),
                    finding->allocation);
    set_phrase(object, "where", describe_processes(report, finding));
    json_object_set(object, "picture", finding->picture);
    json_object_set(object, "grid", finding->grid);
}

static void extend_trace(struct frames *frames, json_t *object, const struct reported_trace *trace)
{
    for (size_t i = 0; i < trace->open_calls->len; i++) {
        const struct reported_call *call = trace->open_calls->pdata[i];
        json_t *item = json_array_get(json_object_get(object, "open_calls"), i);

        extend_site(frames, item, call->site);
        extend_sites(frames, item, "waits_for", call->awaited.sites);
        json_object_set_new(item, "is_wait", json_boolean(call->is_wait));
    }
    extend_sites(frames, object, "unfinished", trace->unfinished.sites);
    set_phrase(object, "process", describe_process(trace));
    set_phrase(object, "ending", describe_ending(trace));
    json_object_set_new(object, "stopped", json_boolean(trace->stopped));
    json_object_set_new(object, "damaged", json_boolean(trace->damaged));
}

static void add_suppression_state(const struct report *report, json_t *data)
{
    json_t *suppressed = json_object_get(data, "suppressed");
    json_t *unused = json_object_get(data, "unused_suppressions");

    set_phrase(data, "excused", describe_set_aside(report));
    for (size_t i = 0; i < report->suppressed->len; i++)
        set_phrase(json_array_get(suppressed, i), "excuse",
                   describe_suppression(report->suppressed->pdata[i]));
    for (size_t i = 0; i < report->unused->len; i++)
        set_phrase(json_array_get(unused, i), "complaint", describe_unused(report->unused->pdata[i]));
}

json_t *page_data(const struct report *report)
{
    struct frames frames = {report->sources, json_array(),
                            g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL)};
    json_t *data = report_as_json(report);

    for (size_t i = 0; i < report->findings->len; i++)
        extend_finding(report, &frames, json_array_get(json_object_get(data, "findings"), i),
                       report->findings->pdata[i]);
    for (size_t i = 0; i < report->traces->len; i++)
        extend_trace(&frames, json_array_get(json_object_get(data, "traces"), i), report->traces->pdata[i]);
    add_suppression_state(report, data);
    json_object_set_new(data, "frames", frames.list);
    json_object_set_new(data, "show", json_string(severity_names[report->options.show]));
    g_hash_table_unref(frames.indexes);
    return data;
}
