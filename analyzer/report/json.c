/* The report for scripts. Fields may be added, but never renamed or removed. */
#include "analyzer/report/json.h"

#include "analyzer/report/contents.h"
#include "analyzer/report/excuses.h"
#include "analyzer/report/json_text.h"
#include "analyzer/report/processes.h"

typedef json_t *(*converter)(const void *item);

static json_t *number(uint64_t value)
{
    return json_integer((json_int_t)MIN(value, INT64_MAX));
}

static json_t *list_of_pointers(const GPtrArray *items, converter convert)
{
    json_t *list = json_array();

    for (size_t i = 0; i < items->len; i++)
        json_array_append_new(list, convert(items->pdata[i]));
    return list;
}

static json_t *list_of_structs(GArray *items, converter convert)
{
    json_t *list = json_array();

    for (size_t i = 0; i < items->len; i++)
        json_array_append_new(list, convert(items->data + i * g_array_get_element_size(items)));
    return list;
}

/* jansson makes nothing of a NULL string, and here an unknown value is null. */
static void set(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value ? value : json_null());
}

static json_t *convert_string(const void *item)
{
    return json_string(item);
}

static json_t *convert_rank(const void *item)
{
    return number(*(const uint32_t *)item);
}

static json_t *convert_version(uint32_t version)
{
    g_autofree char *text = version ? cuda_version_text(version) : NULL;

    return json_string(text);
}

static json_t *convert_frame(const void *item)
{
    const struct frame *frame = item;
    json_t *object = json_object();

    set(object, "function", json_string(frame->function));
    set(object, "file", json_string(frame->file));
    set(object, "line", frame->line ? number(frame->line) : NULL);
    set(object, "module", json_string(frame->module));
    set(object, "offset", number(frame->offset));
    set(object, "library", json_boolean(frame->is_library));
    return object;
}

static json_t *convert_site(const void *item)
{
    const struct reported_site *site = item;
    json_t *object = json_object();

    set(object, "role", json_string(site->role));
    set(object, "call", json_string(site->call));
    if (site->kernel)
        set(object, "kernel", json_string(site->kernel));
    set(object, "detail", json_string(site->detail));
    set(object, "thread", number(site->thread));
    set(object, "thread_name", json_string(site->thread_name));
    set(object, "place", json_string(site->place));
    set(object, "stream_name", json_string(site->stream_name));
    set(object, "ranges", list_of_pointers(site->ranges, convert_string));
    if (site->count)
        set(object, "count", number(site->count));
    set(object, "stack", list_of_structs(site->stack, convert_frame));
    return object;
}

static json_t *convert_memory(const struct reported_finding *finding)
{
    if (!finding->memory && !finding->allocation)
        return NULL;

    json_t *object = json_object();
    set(object, "description", json_string(finding->memory));
    set(object, "allocation", finding->allocation ? convert_site(finding->allocation) : NULL);
    return object;
}

static json_t *convert_suppression(const void *item)
{
    const struct suppression *suppression = item;

    return json_pack("{ss so ss}", "file", suppression->file, "line", number(suppression->line), "text",
                     suppression->text);
}

static json_t *convert_finding(const void *item)
{
    const struct reported_finding *finding = item;
    g_autoptr(GArray) ranks = finding_ranks(finding);
    g_autoptr(GPtrArray) hosts = finding_hosts(finding);
    json_t *object = json_object();

    set(object, "kind", json_string(kind_names[rules[finding->rule].kind]));
    set(object, "rule", json_string(rules[finding->rule].name));
    set(object, "severity", json_string(severity_names[finding->severity]));
    set(object, "count", number(finding->count));
    set(object, "message", json_string(finding->message));
    set(object, "why", json_string(finding->why));
    set(object, "fix", json_string(finding->fix));
    set(object, "evidence", json_string(finding->evidence));
    set(object, "sites", list_of_pointers(finding->sites, convert_site));
    set(object, "memory", convert_memory(finding));
    set(object, "fingerprint", json_string(finding->fingerprint));
    set(object, "known", json_boolean(finding->is_known));
    if (finding->suppression)
        set(object, "suppression", convert_suppression(finding->suppression));
    set(object, "ranks", list_of_structs(ranks, convert_rank));
    set(object, "hosts", list_of_pointers(hosts, convert_string));
    return object;
}

static json_t *convert_runtime(const void *item)
{
    const struct reported_runtime *runtime = item;
    json_t *object = json_object();

    set(object, "version", convert_version(runtime->version));
    set(object, "exact", json_boolean(runtime->is_exact));
    set(object, "static", json_boolean(runtime->is_static));
    set(object, "path", json_string(runtime->path));
    return object;
}

static json_t *convert_open_call(const void *item)
{
    const struct reported_call *call = item;
    json_t *object = convert_site(call->site);

    set(object, "polling", json_boolean(call->is_polling));
    set(object, "seconds", json_real(call->seconds));
    set(object, "waits_for", list_of_pointers(call->awaited.sites, convert_site));
    set(object, "waits_for_omitted", number(call->awaited.omitted));
    return object;
}

static json_t *convert_trace(const void *item)
{
    const struct reported_trace *trace = item;
    json_t *object = json_object();

    set(object, "path", json_string(trace->path));
    set(object, "events", number(trace->events));
    set(object, "lost", number(trace->lost));
    set(object, "complete", json_boolean(trace_is_complete(trace)));
    set(object, "program", json_string(trace->program));
    set(object, "pid", number(trace->pid));
    set(object, "host", json_string(trace->host));
    set(object, "rank", trace->has_rank ? number(trace->rank) : NULL);
    set(object, "driver_version", convert_version(trace->driver_version));
    set(object, "runtimes", list_of_structs(trace->runtimes, convert_runtime));
    set(object, "state", json_string(process_state_names[trace->state]));
    set(object, "signal", trace->signal ? number(trace->signal) : NULL);
    set(object, "exit_status", trace->exit_status >= 0 ? number(trace->exit_status) : NULL);
    set(object, "open_calls", list_of_pointers(trace->open_calls, convert_open_call));
    set(object, "open_calls_omitted", number(trace->omitted_calls));
    set(object, "unfinished", list_of_pointers(trace->unfinished.sites, convert_site));
    set(object, "unfinished_omitted", number(trace->unfinished.omitted));
    return object;
}

static json_t *convert_gap(const void *item)
{
    const struct reported_gap *gap = item;
    json_t *object = json_object();

    set(object, "topic", json_string(gap->topic));
    set(object, "count", number(gap->count));
    set(object, "message", json_string(gap->message));
    return object;
}

static json_t *convert_problem(const void *item)
{
    const struct reported_problem *problem = item;

    return json_pack("{ss ss}", "topic", problem_names[problem->kind], "message", problem->message);
}

static json_t *convert_baseline(const struct report *report)
{
    size_t known = count_known(report);

    return json_pack("{so so so}", "new", number(report->findings->len - known), "known", number(known),
                     "gone", number(report->gone));
}

json_t *report_as_json(const struct report *report)
{
    json_t *object = json_object();

    set(object, "version", json_string(CUDATRACE_VERSION));
    set(object, "findings", list_of_pointers(report->findings, convert_finding));
    set(object, "traces", list_of_pointers(report->traces, convert_trace));
    set(object, "not_checked", list_of_pointers(report->gaps, convert_gap));
    set(object, "hints", list_of_pointers(report->hints, convert_string));
    set(object, "problems", list_of_pointers(report->problems, convert_problem));
    set(object, "suppressed", list_of_pointers(report->suppressed, convert_finding));
    set(object, "unused_suppressions", list_of_pointers(report->unused, convert_suppression));
    set(object, "baseline", report->options.baseline ? convert_baseline(report) : NULL);
    return object;
}

void report_write_json(const struct report *report, FILE *out)
{
    /* A script that looks only at the findings would take this for a pass. */
    if (!report->traces->len && report_has_problem(report, PROBLEM_UNUSABLE_TRACE))
        return;

    json_t *object = report_as_json(report);
    write_json_document(object, out);
    json_decref(object);
}
