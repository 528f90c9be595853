#include "analyzer/report/footer.h"

#include "analyzer/report/contents.h"
#include "analyzer/report/post_mortem_text.h"
#include "analyzer/report/processes.h"
#include "analyzer/report/suppression_messages.h"
#include "analyzer/symbols/origin.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_CLEAN_TRACES = 8
};

static void write_counts(const struct report *report, const struct look *look, FILE *out)
{
    size_t counts[SEVERITY_COUNT] = {0};
    const char *unlisted = NULL;
    g_autofree char *set_aside = describe_set_aside(report);

    for (size_t i = 0; i < report->findings->len; i++) {
        const struct reported_finding *finding = report->findings->pdata[i];

        counts[finding->severity] += !finding->is_known;
    }
    for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--) {
        fputs(severity == SEVERITY_ERROR ? "cudatrace: " : ", ", out);
        write_styled(out, counts[severity] ? look->palette.severities[severity] : NULL, "%zu %s%s",
                     counts[severity], severity_names[severity], plural(counts[severity]));
        if (counts[severity] && severity < (int)report->options.show)
            unlisted = severity_names[severity];
    }
    if (unlisted)
        fprintf(out, " (--show %ss lists them)", unlisted);
    if (set_aside)
        fprintf(out, "; %s", set_aside);
    fputc('\n', out);
}

static char *describe_defects(const struct reported_trace *trace)
{
    g_autofree char *ending = describe_ending(trace);

    return g_strconcat(ending ? "; " : "", ending ? ending : "",
                       trace->stopped ? "; recording stopped early" : "",
                       trace->damaged ? "; the trace is damaged" : "", NULL);
}

static void write_group(const GPtrArray *traces, FILE *out)
{
    g_autofree char *defects = describe_defects(traces->pdata[0]), *processes = describe_group(traces);
    uint64_t events = 0, lost = 0;

    for (size_t i = 0; i < traces->len; i++) {
        events += ((const struct reported_trace *)traces->pdata[i])->events;
        lost += ((const struct reported_trace *)traces->pdata[i])->lost;
    }
    g_autofree char *loss = lost ? g_strdup_printf(", %" PRIu64 " lost", lost) : g_strdup("");

    write_line(out, "  %s: %" PRIu64 " event%s%s%s", processes, events, plural(events), loss, defects);
}

/* A few ranks get a line each, with host and pid. */
static void write_traces(const GPtrArray *traces, FILE *out)
{
    g_autoptr(GPtrArray) groups = group_ranks(traces, describe_defects), one = g_ptr_array_new();
    g_autoptr(GHashTable) in_large_group = g_hash_table_new(NULL, NULL);
    size_t clean = 0;

    for (size_t i = 0; i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];

        if (group->len <= MOST_CLEAN_TRACES)
            continue;
        write_group(group, out);
        for (size_t j = 0; j < group->len; j++)
            g_hash_table_add(in_large_group, group->pdata[j]);
    }
    g_ptr_array_set_size(one, 1);
    for (size_t i = 0; i < traces->len; i++) {
        one->pdata[0] = traces->pdata[i];
        if (!g_hash_table_contains(in_large_group, traces->pdata[i]) &&
            (!trace_is_complete(traces->pdata[i]) || ++clean <= MOST_CLEAN_TRACES))
            write_group(one, out);
    }
    if (clean > MOST_CLEAN_TRACES)
        write_line(out, "  and %zu more, all complete", clean - MOST_CLEAN_TRACES);
}

/* The program goes unnamed, so that the lines of different programs merge. */
static void append_runtime(GString *line, const struct reported_trace *trace,
                           const struct reported_runtime *runtime)
{
    g_autofree char *version = cuda_version_text(runtime->version);
    const char *module = path_file_name(runtime->path);

    if (strcmp(module, path_file_name(trace->program)) == 0)
        module = "the program";
    g_string_append_printf(line, "; runtime %s%s, %s %s", version, runtime->is_exact ? "" : " or later",
                           runtime->is_static ? "linked into" : "from",
                           runtime->is_static ? module : runtime->path);
}

static char *describe_versions(const struct reported_trace *trace)
{
    g_autofree char *driver = trace->driver_version ? cuda_version_text(trace->driver_version) : NULL;
    GString *line = g_string_new("CUDA driver ");
    const struct reported_runtime *embedded = NULL;
    size_t embedded_count = 0;

    g_string_append(line, driver ? driver : "version unknown");
    for (size_t i = 0; i < trace->runtimes->len; i++) {
        const struct reported_runtime *runtime = &g_array_index(trace->runtimes, struct reported_runtime, i);

        /* Each of NVIDIA's libraries carries a runtime of its own. */
        if (runtime->is_static && module_is_library(runtime->path)) {
            embedded = runtime;
            embedded_count++;
        } else {
            append_runtime(line, trace, runtime);
        }
    }
    if (embedded_count == 1)
        append_runtime(line, trace, embedded);
    else if (embedded_count)
        g_string_append_printf(line, "; %zu libraries carry their own runtimes", embedded_count);
    else if (!trace->runtimes->len)
        g_string_append(line, "; no runtime seen");
    return g_string_free(line, FALSE);
}

static void write_versions(const GPtrArray *traces, FILE *out)
{
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (size_t i = 0; i < traces->len; i++) {
        char *versions = describe_versions(traces->pdata[i]);

        if (!g_hash_table_contains(written, versions))
            write_wrapped(out, "  ", versions);
        g_hash_table_add(written, versions);
    }
}

static void write_gaps(const struct report *report, FILE *out)
{
    bool has_gaps = report->gaps->len || report_has_problem(report, PROBLEM_UNUSABLE_TRACE);

    write_line(out, "not checked:%s", has_gaps ? "" : " nothing known");
    for (size_t i = 0; i < report->problems->len; i++) {
        const struct reported_problem *problem = report->problems->pdata[i];

        if (problem->kind == PROBLEM_UNUSABLE_TRACE)
            write_wrapped(out, "  - ", problem->message);
    }
    for (size_t i = 0; i < report->gaps->len; i++) {
        const struct reported_gap *gap = report->gaps->pdata[i];
        g_autoptr(GString) line = g_string_new(gap->message);

        if (report->traces->len > 1 && gap->trace_count)
            g_string_append_printf(line, " (in %zu trace%s)", gap->trace_count, plural(gap->trace_count));
        write_wrapped(out, "  - ", line->str);
    }
}

static void write_pointer_to_manual(const struct report *report, FILE *out)
{
    for (size_t i = 0; i < report->findings->len; i++) {
        const struct reported_finding *finding = report->findings->pdata[i];

        if (finding_is_listed(report, finding)) {
            write_line(out, "help: 'cudatrace explain %s' shows a wrong and a right example",
                       rules[finding->rule].name);
            return;
        }
    }
}

void write_footer(const struct report *report, const struct look *look, FILE *out)
{
    write_counts(report, look, out);
    write_traces(report->traces, out);
    write_versions(report->traces, out);
    if (report->launches.contested)
        write_line(out, "  %" PRIu64 " of %" PRIu64 " launch%s that might conflict fully understood",
                   report->launches.understood, report->launches.contested,
                   report->launches.contested == 1 ? "" : "es");
    for (size_t i = 0; i < report->hints->len; i++)
        write_wrapped(out, "hint: ", report->hints->pdata[i]);
    for (size_t i = 0; i < report->unused->len; i++) {
        g_autofree char *unused = describe_unused(report->unused->pdata[i]);

        write_line(out, "%s", unused);
    }
    write_pointer_to_manual(report, out);
    write_gaps(report, out);
}
