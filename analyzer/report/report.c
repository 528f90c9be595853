#include "analyzer/report/report.h"

#include "analyzer/report/baseline_match.h"
#include "analyzer/report/fingerprint.h"
#include "analyzer/report/html/picture.h"
#include "analyzer/report/intern.h"
#include "analyzer/report/suppressions.h"
#include "analyzer/report/traces.h"

#include <inttypes.h>
#include <string.h>

const char *const problem_names[PROBLEM_COUNT] = {"unusable-trace", "no-cuda", "program-failed"};

static void clear_finding(struct reported_finding *finding)
{
    g_clear_pointer(&finding->sites, g_ptr_array_unref);
    g_clear_pointer(&finding->allocation, free_site);
    g_clear_pointer(&finding->picture, json_decref);
}

static void free_finding(void *finding)
{
    clear_finding(finding);
    g_ptr_array_unref(((struct reported_finding *)finding)->traces);
    g_free(finding);
}

struct report *report_new(const struct report_options *options)
{
    struct report *report = g_new(struct report, 1);

    *report = (struct report){
        .options = *options,
        .strings = g_string_chunk_new(4096),
        .findings = g_ptr_array_new_with_free_func(free_finding),
        .findings_by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .gaps = g_ptr_array_new_with_free_func(g_free),
        .traces = g_ptr_array_new_with_free_func(free_trace),
        .hints = g_ptr_array_new(),
        .problems = g_ptr_array_new_with_free_func(g_free),
        .suppressed = g_ptr_array_new_with_free_func(free_finding),
        .unused = g_ptr_array_new(),
        .tree = source_tree_new(options->source_root),
    };
    if (!options->no_source)
        report->sources = source_lines_new(report->tree);
    return report;
}

void report_free(struct report *report)
{
    if (!report)
        return;
    g_clear_pointer(&report->sources, source_lines_free);
    source_tree_free(report->tree);
    g_ptr_array_unref(report->unused);
    g_ptr_array_unref(report->suppressed);
    g_ptr_array_unref(report->problems);
    g_ptr_array_unref(report->hints);
    g_ptr_array_unref(report->traces);
    g_ptr_array_unref(report->gaps);
    g_hash_table_unref(report->findings_by_key);
    g_ptr_array_unref(report->findings);
    g_string_chunk_free(report->strings);
    g_free(report);
}

/* Replaces everything but the count and the traces. */
static void copy_finding(struct report *report, struct symbols *symbols, const struct finding *from,
                         struct reported_finding *finding)
{
    clear_finding(finding);
    finding->rule = from->rule;
    finding->severity = from->severity;
    finding->message = keep(report, from->message);
    finding->why = keep(report, from->why);
    finding->fix = keep(report, from->fix);
    finding->evidence = keep(report, from->evidence);
    finding->memory = keep(report, from->memory);
    finding->sites = copy_sites(report, symbols, from->sites);
    if (from->allocation.thread)
        finding->allocation =
            copy_site(report, symbols, &(struct finding_site){.role = "allocated", .site = from->allocation});
}

/* Lines, not addresses: an unrolled loop or another process makes the same mistake elsewhere. */
static char *site_key(struct symbols *symbols, const struct finding *finding, size_t index)
{
    if (index >= finding->sites->len)
        return g_strdup("");

    const struct site *site = &g_array_index(finding->sites, struct finding_site, index).site;
    const GArray *stack = symbols_stack(symbols, site->stack);
    GString *key = g_string_new(symbols_call_name(symbols, site));

    for (size_t i = 0; i < stack->len; i++) {
        const struct frame *frame = &g_array_index(stack, struct frame, i);

        if (frame->file && frame->line)
            g_string_append_printf(key, "\t%s:%" PRIu32, frame->file, frame->line);
        else
            g_string_append_printf(key, "\t%s+%" PRIx64, frame->module ? frame->module : "", frame->offset);
    }
    return g_string_free(key, FALSE);
}

static char *finding_key(struct symbols *symbols, const struct finding *finding)
{
    g_autofree char *first = site_key(symbols, finding, 0);
    g_autofree char *second = site_key(symbols, finding, 1);
    bool in_order = strcmp(first, second) < 0;

    return g_strdup_printf("%d\n%s\n%s", finding->rule, in_order ? first : second, in_order ? second : first);
}

static void *last_of(const GPtrArray *list)
{
    return list->len ? list->pdata[list->len - 1] : NULL;
}

/* It is of the trace that was added last. */
static void add_finding(struct report *report, struct symbols *symbols, const struct finding *from)
{
    g_autofree char *key = finding_key(symbols, from);
    struct reported_finding *finding = g_hash_table_lookup(report->findings_by_key, key);

    if (!finding) {
        finding = g_new0(struct reported_finding, 1);
        finding->traces = g_ptr_array_new();
        g_ptr_array_add(report->findings, finding);
        g_hash_table_insert(report->findings_by_key, g_steal_pointer(&key), finding);
    }
    if (!finding->sites || from->severity > finding->severity)
        copy_finding(report, symbols, from, finding);
    finding->count += from->count;
    if (last_of(finding->traces) != last_of(report->traces))
        g_ptr_array_add(finding->traces, last_of(report->traces));
}

/* Only those that the report took its sites from. */
static void add_pictures(struct report *report, struct symbols *symbols, const struct analysis *analysis)
{
    for (size_t i = 0; analysis->scenes && i < analysis->findings->len; i++) {
        const struct finding *from = analysis->findings->pdata[i];
        g_autofree char *key = finding_key(symbols, from);
        struct reported_finding *finding = g_hash_table_lookup(report->findings_by_key, key);

        if (finding && !finding->picture && finding->severity == from->severity)
            finding->picture = picture_of(report, symbols, analysis->scenes->pdata[i]);
    }
}

static struct reported_gap *gap_about(struct report *report, const char *topic, const char *subject)
{
    for (size_t i = 0; i < report->gaps->len; i++) {
        struct reported_gap *gap = report->gaps->pdata[i];

        if (gap->topic == topic && gap->subject == subject)
            return gap;
    }

    struct reported_gap *gap = g_new(struct reported_gap, 1);
    *gap = (struct reported_gap){.topic = topic, .message = subject, .subject = subject};
    g_ptr_array_add(report->gaps, gap);
    return gap;
}

static void add_gap(struct report *report, const struct gap *from)
{
    struct reported_gap *gap = gap_about(report, keep(report, from->topic), keep(report, from->subject));

    gap->count += from->count;
    gap->trace_count++;
    if (from->states_count) {
        g_autofree char *message = g_strdup_printf("%s: %" PRIu64, gap->subject, gap->count);

        gap->message = keep(report, message);
    }
}

static void add_hints(struct report *report, const GPtrArray *hints)
{
    for (size_t i = 0; i < hints->len; i++) {
        char *hint = keep(report, hints->pdata[i]);

        if (!g_ptr_array_find(report->hints, hint, NULL))
            g_ptr_array_add(report->hints, hint);
    }
}

static int compare_worst_first(const void *left, const void *right)
{
    const struct reported_finding *const *a = left, *const *b = right;

    return (int)(*b)->severity - (int)(*a)->severity;
}

void report_add(struct report *report, const struct trace *trace, struct symbols *symbols,
                const struct analysis *analysis)
{
    add_trace(report, trace, symbols, analysis->post_mortem);
    for (size_t i = 0; i < analysis->findings->len; i++)
        add_finding(report, symbols, analysis->findings->pdata[i]);
    g_ptr_array_sort(report->findings, compare_worst_first);
    for (size_t i = 0; i < analysis->gaps->len; i++)
        add_gap(report, analysis->gaps->pdata[i]);
    add_hints(report, symbols_hints(symbols));
    /* After the hints, which are about the findings' own stacks. */
    add_pictures(report, symbols, analysis);
    if (report->sources)
        source_lines_add_start(report->sources, trace_facts(trace)->header.start_time);
}

void report_add_problem(struct report *report, enum problem kind, const char *message)
{
    struct reported_problem problem = {kind, keep(report, message)};

    g_ptr_array_add(report->problems, g_memdup2(&problem, sizeof problem));
}

bool report_has_problem(const struct report *report, enum problem kind)
{
    for (size_t i = 0; i < report->problems->len; i++)
        if (((const struct reported_problem *)report->problems->pdata[i])->kind == kind)
            return true;
    return false;
}

void report_finish(struct report *report)
{
    take_fingerprints(report);
    if (report->options.suppressions)
        apply_suppressions(report);
    if (report->options.baseline)
        compare_with_baseline(report);
}

bool report_fails(const struct report *report)
{
    for (size_t i = 0; i < report->findings->len; i++)
        if (finding_fails(report, report->findings->pdata[i]))
            return true;
    return false;
}
