#include "analyzer/views/summary/summary.h"

#include "analyzer/model/model.h"
#include "analyzer/report/intern.h"
#include "analyzer/report/lines.h"
#include "analyzer/report/post_mortem_text.h"
#include "analyzer/report/traces.h"
#include "analyzer/views/amounts.h"
#include "analyzer/views/caveats.h"
#include "analyzer/views/summary/counts.h"
#include "analyzer/views/summary/memory_usage.h"
#include "analyzer/views/values.h"

#include <inttypes.h>

struct survey {
    struct model *model;
    struct counts counts;
    struct memory_usage *memory_usage;
    struct period period;
};

static void on_entered(void *data, const struct step *step)
{
    struct survey *survey = data;

    period_extend(&survey->period, survey->model->trace, step->call);
    counts_entered(&survey->counts, survey->model, step);
    memory_usage_entered(survey->memory_usage, step);
}

static void on_made(void *data, const struct step *step)
{
    struct survey *survey = data;

    counts_made(&survey->counts, survey->model, step);
    memory_usage_made(survey->memory_usage, survey->model, step);
}

static void on_operation(void *data, const struct step *step, struct operation *operation G_GNUC_UNUSED)
{
    struct survey *survey = data;

    counts_operation(&survey->counts, survey->model, step);
    memory_usage_operation(survey->memory_usage, step);
}

static json_t *list_contexts(const GPtrArray *contexts)
{
    json_t *rows = json_array();

    for (guint i = 0; i < contexts->len; i++) {
        const struct context *context = contexts->pdata[i];
        const char *kind = context->parent ? "green" : "created";

        json_array_append_new(rows, json_pack("{so so ss sb}", "number", count_value(context->number),
                                              "device", device_value(context->device), "kind",
                                              context->is_primary ? "primary" : kind, "ended",
                                              state_of(&context->lifetime) != ALIVE));
    }
    return rows;
}

static json_t *list_devices(const struct survey *survey)
{
    const GPtrArray *contexts = survey->model->all_contexts;
    struct tallies devices = tallies_new();

    for (guint i = 0; i < contexts->len; i++) {
        int device = ((const struct context *)contexts->pdata[i])->device;
        struct tally *tally = device < 0 ? NULL : tally_for(&devices, device);

        if (tally && !tally->row)
            tally->row = json_pack("{si so}", "device", device, "peak_bytes",
                                   count_value(memory_usage_peak_on(survey->memory_usage, device)));
    }

    json_t *rows = tallies_rows(&devices, FIGURES(FIGURE_END), FIGURE_END);
    tallies_clear(&devices);
    return rows;
}

static void add_leaks(struct summary *summary, const struct survey *survey, uint64_t most)
{
    g_autoptr(GPtrArray) leaks = memory_usage_leaks(survey->memory_usage);
    json_t *rows = json_array();

    for (guint i = 0; i < MIN(leaks->len, most); i++) {
        const struct leak *leak = leaks->pdata[i];
        struct reported_site *site =
            copy_site(summary->report, survey->model->symbols, &(struct finding_site){.site = leak->site});

        g_ptr_array_add(summary->leak_sites, site);
        json_array_append_new(rows, json_pack("{so so ss so so so}", "bytes", count_value(leak->bytes),
                                              "allocations", count_value(leak->allocations), "kind",
                                              leak->kind, "device", device_value(leak->device), "call",
                                              text_value(site->call), "stack", stack_value(site->stack)));
    }
    set_field(summary->figures, "leaks", rows);
    set_field(summary->figures, "leaks_omitted", count_value(leaks->len - json_array_size(rows)));
}

static void G_GNUC_PRINTF(2, 3) add_caveat(json_t *caveats, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    json_array_append_new(caveats, json_vsprintf(format, arguments));
    va_end(arguments);
}

static json_t *list_caveats(const struct survey *survey, const struct reported_trace *trace)
{
    g_autoptr(GPtrArray) missing = list_missing_calls(trace_facts(survey->model->trace));
    g_autofree char *ending = describe_ending(trace);
    const struct model_gaps *gaps = &survey->model->gaps;
    json_t *caveats = json_array();

    for (guint i = 0; i < missing->len; i++)
        add_caveat(caveats, "the trace %s", (const char *)missing->pdata[i]);
    if (missing->len)
        add_caveat(caveats, "counts, times and peaks are therefore lower bounds");
    if (ending)
        add_caveat(caveats, "the process %s", ending);
    if (!has_whole_ending(trace))
        add_caveat(caveats, "memory that is held where the trace ends need not be a leak");
    if (gaps->unknown_graph_launches || gaps->unknown_nodes)
        add_caveat(caveats,
                   "the work of %" PRIu64 " graph launches and %" PRIu64
                   " graph nodes is not known, and not counted",
                   gaps->unknown_graph_launches, gaps->unknown_nodes);
    if (survey->counts.untimed_calls)
        add_caveat(caveats,
                   "times fall short for %" PRIu64 " call%s that did not return, or not within 429 s",
                   survey->counts.untimed_calls, plural(survey->counts.untimed_calls));
    return caveats;
}

static void add_process(json_t *figures, const struct survey *survey, const struct reported_trace *trace)
{
    set_field(figures, "path", json_string(trace->path));
    set_field(figures, "program", json_string(trace->program));
    set_field(figures, "pid", count_value(trace->pid));
    set_field(figures, "host", json_string(trace->host));
    set_field(figures, "rank", trace->has_rank ? count_value(trace->rank) : NULL);
    set_field(figures, "state", json_string(process_state_names[trace->state]));
    set_field(figures, "complete", json_boolean(trace_is_complete(trace)));
    set_field(figures, "events", count_value(trace->events));
    set_field(figures, "lost", count_value(trace->lost));
    set_field(figures, "seconds", seconds_value(survey->period.end - survey->period.start));
    set_field(figures, "caveats", list_caveats(survey, trace));
}

static void add_counts(json_t *figures, struct counts *counts)
{
    set_field(figures, "threads",
              tallies_rows(&counts->threads, FIGURES(FIGURE_CALLS, FIGURE_TIME), FIGURE_CALLS));
    set_field(figures, "streams",
              tallies_rows(&counts->streams,
                           FIGURES(FIGURE_CALLS, FIGURE_LAUNCHES, FIGURE_COPIES, FIGURE_BYTES),
                           FIGURE_CALLS));
    set_field(figures, "calls",
              tallies_rows(&counts->calls, FIGURES(FIGURE_COUNT, FIGURE_FAILED, FIGURE_TIME, FIGURE_LONGEST),
                           FIGURE_TIME));
    set_field(figures, "kernels", tallies_rows(&counts->kernels, FIGURES(FIGURE_LAUNCHES), FIGURE_LAUNCHES));
    set_field(figures, "copies",
              tallies_rows(&counts->copies, FIGURES(FIGURE_COUNT, FIGURE_BYTES), FIGURE_BYTES));
    set_field(figures, "collectives",
              tallies_rows(&counts->collectives, FIGURES(FIGURE_COUNT, FIGURE_BYTES), FIGURE_BYTES));
    set_field(figures, "memsets",
              tallies_rows(&counts->memsets, FIGURES(FIGURE_COUNT, FIGURE_BYTES), FIGURE_BYTES));
}

struct summary summarize_trace(const struct loaded_trace *loaded, uint64_t most_leaks)
{
    static const struct report_options no_options;
    struct summary summary = {json_object(), report_new(&no_options),
                              g_ptr_array_new_with_free_func(free_site)};
    struct survey survey = {.counts = counts_new(), .memory_usage = memory_usage_new()};
    struct observer observer = {&survey, .operation = on_operation, .entered = on_entered, .made = on_made};

    survey.model = loaded_trace_begin_pass(loaded, observer);
    model_run(survey.model, loaded->trace);
    add_trace(summary.report, loaded->trace, loaded->symbols, NULL);

    add_process(summary.figures, &survey, summary.report->traces->pdata[0]);
    set_field(summary.figures, "devices", list_devices(&survey));
    set_field(summary.figures, "contexts", list_contexts(survey.model->all_contexts));
    add_counts(summary.figures, &survey.counts);
    set_field(summary.figures, "memory", memory_usage_rows(survey.memory_usage));
    add_leaks(&summary, &survey, most_leaks);

    memory_usage_free(survey.memory_usage);
    counts_clear(&survey.counts);
    model_free(survey.model);
    return summary;
}

void summary_clear(struct summary *summary)
{
    g_ptr_array_unref(summary->leak_sites);
    report_free(summary->report);
    json_decref(summary->figures);
}
