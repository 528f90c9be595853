#include "analyzer/report/report.h"

#include "analyzer/report/baseline_match.h"
#include "analyzer/report/fingerprint.h"
#include "analyzer/report/fold.h"
#include "analyzer/report/grid.h"
#include "analyzer/report/intern.h"
#include "analyzer/report/merge.h"
#include "analyzer/report/suppressions.h"
#include "analyzer/report/test_failures.h"
#include "analyzer/report/text.h"
#include "analyzer/report/traces.h"

#include <inttypes.h>
#include <string.h>

const char *const problem_names[PROBLEM_COUNT] = {"unusable-trace", "no-cuda", "program-failed",
                                                  "incomplete"};

struct report *report_new(const struct report_options *options)
{
    struct report *report = g_new(struct report, 1);

    *report = (struct report){
        .options = *options,
        .strings = g_string_chunk_new(4096),
        .findings = g_ptr_array_new_with_free_func(free_reported_finding),
        .added = g_ptr_array_new(),
        .findings_by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .test_findings = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        .gaps = g_ptr_array_new_with_free_func(g_free),
        .traces = g_ptr_array_new_with_free_func(free_trace),
        .hints = g_ptr_array_new(),
        .problems = g_ptr_array_new_with_free_func(g_free),
        .suppressed = g_ptr_array_new_with_free_func(free_reported_finding),
        .unused = g_ptr_array_new(),
        .tree = source_tree_new(options->source_root),
    };
    if (options->suppressions)
        g_ptr_array_extend(report->unused, options->suppressions, NULL, NULL);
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
    g_hash_table_unref(report->test_findings);
    g_hash_table_unref(report->findings_by_key);
    g_ptr_array_unref(report->added);
    g_ptr_array_unref(report->findings);
    g_string_chunk_free(report->strings);
    g_free(report);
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

static struct reported_gap *add_gap(struct report *report, const struct gap *from)
{
    struct reported_gap *gap = gap_about(report, keep(report, from->topic), keep(report, from->subject));

    gap->count += from->count;
    if (from->advice)
        gap->advice = keep(report, from->advice);
    if (from->states_count) {
        g_autofree char *message = g_strdup_printf("%s: %" PRIu64, gap->subject, gap->count);

        gap->message = keep(report, message);
    }
    return gap;
}

void report_add_gap(struct report *report, const struct gap *from)
{
    add_gap(report, from);
}

static void keep_hints(struct report *report, const struct symbols *symbols)
{
    const GPtrArray *hints = symbols_hints(symbols);

    for (size_t i = 0; i < hints->len; i++)
        keep_hint(report, hints->pdata[i]);
}

void report_add(struct report *report, const struct trace *trace, struct symbols *symbols,
                const struct analysis *analysis)
{
    add_trace(report, trace, symbols, analysis->post_mortem);

    g_ptr_array_unref(report->added);
    report->added = merge_findings(report, symbols, analysis->findings);

    for (size_t i = 0; i < analysis->gaps->len; i++)
        add_gap(report, analysis->gaps->pdata[i])->trace_count++;
    report->launches.contested += analysis->launches.contested;
    report->launches.understood += analysis->launches.understood;
    keep_hints(report, symbols);

    if (report->sources)
        source_lines_add_start(report->sources, trace_facts(trace)->header.start_time);
}

void report_add_job_finding(struct report *report, const struct job_finding *found,
                            struct symbols *const *by_site)
{
    struct reported_finding *finding = merge_job_finding(report, found, by_site);
    guint place;

    /* What went wrong between ranks comes ahead of what one process made of it. */
    if (finding && g_ptr_array_find(report->findings, finding, &place) && place >= report->job_finding_count)
        g_ptr_array_insert(report->findings, (int)report->job_finding_count++,
                           g_ptr_array_steal_index(report->findings, place));
    if (finding && found->grid && !finding->grid && finding->severity == found->finding->severity)
        finding->grid = grid_picture(found->grid);
    for (size_t i = 0; i < found->finding->sites->len; i++)
        keep_hints(report, by_site[i]);
}

void report_add_problem(struct report *report, enum problem kind, const char *message)
{
    struct reported_problem problem = {kind, keep(report, message)};

    g_ptr_array_add(report->problems, g_memdup2(&problem, sizeof problem));
}

const char *report_problem(const struct report *report, enum problem kind)
{
    for (size_t i = 0; i < report->problems->len; i++) {
        const struct reported_problem *problem = report->problems->pdata[i];

        if (problem->kind == kind)
            return problem->message;
    }
    return NULL;
}

/* The first reason is enough for one line, since the report lists them all. */
static void refuse_incomplete_check(struct report *report)
{
    for (size_t i = 0; i < report->gaps->len; i++) {
        const struct reported_gap *gap = report->gaps->pdata[i];

        if (gap->advice) {
            g_autofree char *message = g_strdup_printf(
                "the check is incomplete, as it leaves out %s; %s (--allow-incomplete accepts that)",
                gap->message, gap->advice);

            report_add_problem(report, PROBLEM_INCOMPLETE, message);
            return;
        }
    }
}

static void hint_at_missing_python_frames(struct report *report)
{
    for (size_t i = 0; i < report->findings->len; i++) {
        if (((const struct reported_finding *)report->findings->pdata[i])->lacks_python_frames) {
            g_ptr_array_add(report->hints,
                            keep(report, "the recorder could not read this interpreter's Python frames. "
                                         "Without them one bug looks like another, so no baseline makes such "
                                         "a finding known; a suppression can set it aside"));
            return;
        }
    }
}

void report_finish(struct report *report)
{
    sort_worst_first(report->findings);
    take_fingerprints(report);
    hint_at_missing_python_frames(report);
    if (report->options.baseline)
        compare_with_baseline(report);
    settle_test_findings(report);
    set_suppressed_aside(report);
    fold_findings(report, report->findings);
    fold_findings(report, report->suppressed);
    mark_ambiguous_findings(report);
    if (!report->options.allow_incomplete)
        refuse_incomplete_check(report);
}

bool report_fails(const struct report *report)
{
    for (size_t i = 0; i < report->findings->len; i++)
        if (finding_fails(report, report->findings->pdata[i]))
            return true;
    return false;
}
