/* The report for scripts. Fields may be added, but never renamed or removed. */
#include "analyzer/report/json.h"

#include "analyzer/report/contents.h"
#include "analyzer/report/json_text.h"
#include "analyzer/report/json_values.h"
#include "analyzer/report/processes.h"
#include "analyzer/report/suppression_messages.h"

typedef json_t *(*converter)(const void *item);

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

static json_t *convert_string(const void *item)
{
    return json_string(item);
}

static json_t *convert_rank(const void *item)
{
    return count_value(*(const uint32_t *)item);
}

static json_t *convert_version(uint32_t version)
{
    g_autofree char *text = version ? cuda_version_text(version) : NULL;

    return json_string(text);
}

static json_t *convert_site(const void *item)
{
    const struct reported_site *site = item;
    json_t *object = json_object();

    set_field(object, "role", json_string(site->role));
    set_field(object, "call", json_string(site->call));
    if (site->kernel)
        set_field(object, "kernel", json_string(site->kernel));
    set_field(object, "operator", json_string(site->operator_name));
    set_field(object, "detail", json_string(site->detail));
    set_field(object, "thread", count_value(site->thread));
    set_field(object, "thread_name", json_string(site->thread_name));
    set_field(object, "place", json_string(site->place));
    set_field(object, "stream_name", json_string(site->stream_name));
    set_field(object, "stream_first_use", json_string(site->stream_first_use));
    set_field(object, "ranges", list_of_pointers(site->ranges, convert_string));
    if (site->count)
        set_field(object, "count", count_value(site->count));
    set_field(object, "stack", stack_value(site->stack));
    return object;
}

static json_t *convert_sites(const struct reported_finding *finding)
{
    json_t *sites = list_of_pointers(finding->sites, convert_site);

    for (size_t i = 0; i < finding->affected->len; i++) {
        json_t *site = convert_site(finding->affected->pdata[i]);

        set_field(site, "role", json_string("also"));
        json_array_append_new(sites, site);
    }
    return sites;
}

static json_t *convert_memory(const struct reported_finding *finding)
{
    if (!finding->memory && !finding->allocation)
        return NULL;

    json_t *object = json_object();
    set_field(object, "description", json_string(finding->memory));
    set_field(object, "allocation", finding->allocation ? convert_site(finding->allocation) : NULL);
    return object;
}

static json_t *convert_suppression(const void *item)
{
    const struct suppression *suppression = item;

    return json_pack("{ss so ss}", "file", suppression->file, "line", count_value(suppression->line), "text",
                     suppression->text);
}

static json_t *convert_tests(GHashTable *tests)
{
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(tests), (GCompareFunc)g_strcmp0);
    json_t *list = json_array();

    for (const GList *link = names; link; link = link->next)
        json_array_append_new(list, json_string(link->data));
    return list;
}

static json_t *convert_finding(const void *item)
{
    const struct reported_finding *finding = item;
    g_autoptr(GArray) ranks = finding_ranks(finding);
    g_autoptr(GPtrArray) hosts = finding_hosts(finding);
    json_t *object = json_object();

    set_field(object, "kind", json_string(kind_names[rules[finding->rule].kind]));
    set_field(object, "rule", json_string(rules[finding->rule].name));
    set_field(object, "severity", json_string(severity_names[finding->severity]));
    set_field(object, "count", count_value(finding->count));
    set_field(object, "message", json_string(finding->message));
    set_field(object, "why", json_string(finding->why));
    set_field(object, "fix", json_string(finding->fix));
    set_field(object, "evidence", json_string(finding->evidence));
    set_field(object, "sites", convert_sites(finding));
    set_field(object, "memory", convert_memory(finding));
    set_field(object, "fingerprint", json_string(finding->fingerprint));
    set_field(object, "known", json_boolean(finding->is_known));
    if (finding->suppression)
        set_field(object, "suppression", convert_suppression(finding->suppression));
    set_field(object, "ranks", list_of_structs(ranks, convert_rank));
    set_field(object, "hosts", list_of_pointers(hosts, convert_string));
    set_field(object, "tests", convert_tests(finding->tests));
    set_field(object, "folded", list_of_pointers(finding->folded, convert_finding));
    return object;
}

static json_t *convert_runtime(const void *item)
{
    const struct reported_runtime *runtime = item;
    json_t *object = json_object();

    set_field(object, "version", convert_version(runtime->version));
    set_field(object, "exact", json_boolean(runtime->is_exact));
    set_field(object, "static", json_boolean(runtime->is_static));
    set_field(object, "path", json_string(runtime->path));
    return object;
}

static json_t *convert_open_call(const void *item)
{
    const struct reported_call *call = item;
    json_t *object = convert_site(call->site);

    set_field(object, "polling", json_boolean(call->is_polling));
    set_field(object, "seconds", json_real(call->seconds));
    set_field(object, "waits_for", list_of_pointers(call->awaited.sites, convert_site));
    set_field(object, "waits_for_omitted", count_value(call->awaited.omitted));
    return object;
}

static json_t *convert_trace(const void *item)
{
    const struct reported_trace *trace = item;
    json_t *object = json_object();

    set_field(object, "path", json_string(trace->path));
    set_field(object, "events", count_value(trace->events));
    set_field(object, "lost", count_value(trace->lost));
    set_field(object, "complete", json_boolean(trace_is_complete(trace)));
    set_field(object, "program", json_string(trace->program));
    set_field(object, "pid", count_value(trace->pid));
    set_field(object, "host", json_string(trace->host));
    set_field(object, "rank", trace->has_rank ? count_value(trace->rank) : NULL);
    set_field(object, "driver_version", convert_version(trace->driver_version));
    set_field(object, "runtimes", list_of_structs(trace->runtimes, convert_runtime));
    set_field(object, "state", json_string(process_state_names[trace->state]));
    set_field(object, "signal", trace->signal ? count_value(trace->signal) : NULL);
    set_field(object, "exit_status", trace->exit_status >= 0 ? count_value(trace->exit_status) : NULL);
    set_field(object, "open_calls", list_of_pointers(trace->open_calls, convert_open_call));
    set_field(object, "open_calls_omitted", count_value(trace->omitted_calls));
    set_field(object, "unfinished", list_of_pointers(trace->unfinished.sites, convert_site));
    set_field(object, "unfinished_omitted", count_value(trace->unfinished.omitted));
    return object;
}

static json_t *convert_gap(const void *item)
{
    const struct reported_gap *gap = item;
    json_t *object = json_object();

    set_field(object, "topic", json_string(gap->topic));
    set_field(object, "count", count_value(gap->count));
    set_field(object, "message", json_string(gap->message));
    set_field(object, "incomplete", json_boolean(gap->advice));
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

    return json_pack("{so so so}", "new", count_value(report->findings->len - known), "known",
                     count_value(known), "gone", count_value(report->gone));
}

json_t *report_as_json(const struct report *report)
{
    json_t *object = json_object();

    set_field(object, "version", json_string(CUDATRACE_VERSION));
    set_field(object, "findings", list_of_pointers(report->findings, convert_finding));
    set_field(object, "traces", list_of_pointers(report->traces, convert_trace));
    set_field(object, "contested_launches", count_value(report->launches.contested));
    set_field(object, "understood_launches", count_value(report->launches.understood));
    set_field(object, "not_checked", list_of_pointers(report->gaps, convert_gap));
    set_field(object, "hints", list_of_pointers(report->hints, convert_string));
    set_field(object, "problems", list_of_pointers(report->problems, convert_problem));
    set_field(object, "suppressed", list_of_pointers(report->suppressed, convert_finding));
    set_field(object, "unused_suppressions", list_of_pointers(report->unused, convert_suppression));
    set_field(object, "baseline", report->options.baseline ? convert_baseline(report) : NULL);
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
