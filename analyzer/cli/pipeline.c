#include "analyzer/cli/pipeline.h"

#include "analyzer/cli/job_report.h"
#include "analyzer/cli/packing.h"
#include "analyzer/cli/thread_pool.h"
#include "analyzer/diagram/collect.h"
#include "analyzer/report/baseline.h"
#include "analyzer/report/html/picture.h"
#include "analyzer/report/suppressions.h"
#include "trace/launchers.h"

#include <string.h>

enum {
    MOST_JOBS = 256
};

/* In the singular or the plural. SEVERITY_COUNT if the word is none. */
static enum severity severity_named(const char *word)
{
    for (enum severity severity = 0; severity < SEVERITY_COUNT; severity++) {
        g_autofree char *plural = g_strconcat(severity_names[severity], "s", NULL);

        if (g_str_equal(word, severity_names[severity]) || g_str_equal(word, plural))
            return severity;
    }
    return SEVERITY_COUNT;
}

/* A severity selects itself and worse; a kind or a rule selects every severity. */
static bool fail_on_word(struct pipeline_options *options, const char *word)
{
    enum severity least = severity_named(word);
    bool known = least < SEVERITY_COUNT;

    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        bool named = rule_goes_by(rule, word);

        for (enum severity severity = named ? SEVERITY_NOTE : least; severity < SEVERITY_COUNT; severity++)
            options->report.fails[rule][severity] = true;
        known |= named;
    }
    return known;
}

static void set_fail_on(struct pipeline_options *options, const struct command *command, const char *list)
{
    g_auto(GStrv) words = g_strsplit(list, ",", -1);

    if (!options->fail_on_given)
        memset(options->report.fails, 0, sizeof options->report.fails);
    options->fail_on_given = true;
    if (!*words)
        usage_error(command, "--fail-on needs a value");
    for (char **word = words; *word; word++)
        if (!fail_on_word(options, g_strstrip(*word)))
            usage_error(command, "--fail-on: '%s' is not a severity (note, warning, error), a kind or a rule",
                        *word);
}

static enum color_choice color_choice_named(const struct command *command, const char *word)
{
    static const char *const names[] = {
        [COLOR_AUTO] = "auto", [COLOR_ALWAYS] = "always", [COLOR_NEVER] = "never"};

    for (enum color_choice choice = 0; choice < G_N_ELEMENTS(names); choice++)
        if (g_str_equal(word, names[choice]))
            return choice;
    usage_error(command, "--color takes auto, always or never, not '%s'", word);
}

static char *read_input(struct pipeline_options *options, const struct command *command, const char *path,
                        size_t *size)
{
    g_autoptr(GError) error = NULL;
    char *text;

    if (!g_file_get_contents(path, &text, size, &error))
        usage_error(command, "%s", error->message);
    outputs_protect(options->outputs, path);
    return text;
}

static void add_suppressions(struct pipeline_options *options, const struct command *command,
                             const char *path)
{
    size_t size;
    g_autofree char *text = read_input(options, command, path, &size);

    if (!options->report.suppressions)
        options->report.suppressions = suppressions_new();

    g_autofree char *problem = suppressions_parse(options->report.suppressions, path, text, size);
    if (problem)
        usage_error(command, "%s", problem);
}

static void set_baseline(struct pipeline_options *options, const struct command *command, const char *path)
{
    size_t size;
    g_autofree char *text = read_input(options, command, path, &size), *problem = NULL;

    if (options->report.baseline)
        usage_error(command, "--baseline can be given only once");
    options->report.baseline = baseline_parse(path, text, size, &problem);
    if (problem)
        usage_error(command, "%s", problem);
}

struct pipeline_options pipeline_defaults(void)
{
    struct pipeline_options options = {.outputs = outputs_new(),
                                       .report.show = SEVERITY_WARNING,
                                       .error_exitcode = STATUS_FINDINGS,
                                       .jobs = default_thread_count()};

    fail_on_word(&options, severity_names[SEVERITY_ERROR]);
    return options;
}

void pipeline_clear(struct pipeline_options *options)
{
    outputs_free(options->outputs);
    folders_free(options->folders);
    g_clear_pointer(&options->report.suppressions, g_ptr_array_unref);
    g_clear_pointer(&options->report.baseline, baseline_free);
}

void pipeline_set_option(struct pipeline_options *options, const struct command *command, int option,
                         const char *value)
{
    guint64 number;

    switch (option) {
    case OPTION_FORMAT:
        outputs_add_format(options->outputs, command, value);
        break;
    case OPTION_SHOW:
        options->report.show = severity_named(value);
        options->report.show_given = true;
        if (options->report.show == SEVERITY_COUNT)
            usage_error(command, "--show takes notes, warnings or errors, not '%s'", value);
        break;
    case OPTION_FAIL_ON:
        set_fail_on(options, command, value);
        break;
    case OPTION_ERROR_EXITCODE:
        if (!g_ascii_string_to_unsigned(value, 10, 0, UINT8_MAX, &number, NULL))
            usage_error(command, "--error-exitcode takes a number from 0 to 255, not '%s'", value);
        options->error_exitcode = (int)number;
        break;
    case OPTION_SUPPRESSIONS:
        add_suppressions(options, command, value);
        break;
    case OPTION_GEN_SUPPRESSIONS:
        outputs_add(options->outputs, report_format_named("suppressions"), value);
        break;
    case OPTION_BASELINE:
        set_baseline(options, command, value);
        break;
    case OPTION_ALLOW_INCOMPLETE:
        options->report.allow_incomplete = true;
        break;
    case OPTION_WHOLE_STACKS:
        options->report.whole_stacks = true;
        break;
    case OPTION_COLOR:
        options->report.color = color_choice_named(command, value);
        break;
    case OPTION_SOURCE_ROOT:
        require_folder(command, "--source-root", value);
        options->report.source_root = value;
        break;
    case OPTION_NO_SOURCE:
        options->report.no_source = true;
        break;
    case 'j':
        if (!g_ascii_string_to_unsigned(value, 10, 1, MOST_JOBS, &number, NULL))
            usage_error(command, "--jobs takes a number from 1 to %d, not '%s'", MOST_JOBS, value);
        options->jobs = number;
        break;
    case OPTION_SYSROOT:
    case OPTION_DEBUG_DIR:
        add_folder_option(&options->folders, command, option, value);
        break;
    default:
        outputs_set_path(options->outputs, value);
    }
}

struct pipeline {
    const struct pipeline_options *options;
    const GPtrArray *paths;
    struct binary_cache *binaries;
    /* A task changes these only in its turn. */
    struct report *report;
    struct job *job;
    bool used_cuda;
};

/* Reading debug information is slow, so it is done while other tasks can run. */
static void resolve_stacks(const struct input *input, const struct analysis *analysis)
{
    input_announce_symbols(input);
    for (guint i = 0; i < analysis->findings->len; i++) {
        const GArray *sites = ((const struct finding *)analysis->findings->pdata[i])->sites;

        for (guint j = 0; j < sites->len; j++)
            symbols_stack(input->loaded->symbols, g_array_index(sites, struct finding_site, j).site.stack);
    }
}

/* A failure to pack is no verdict: the raw trace stays. */
static void analyze_trace(struct task *task, unsigned number, void *data)
{
    struct pipeline *pipeline = data;
    const struct pipeline_options *options = pipeline->options;
    const char *path = pipeline->paths->pdata[number];
    struct input input;

    if (!input_open(&input, path, options->folders)) {
        task_begin_turn(task);
        report_add_problem(pipeline->report, PROBLEM_UNUSABLE_TRACE, last_message());
        return;
    }

    symbols_share_binaries(input.loaded->symbols, pipeline->binaries);
    /* Asked first: a process that ends during the analysis has written calls that were not read. */
    bool pack = options->should_pack && options->should_pack(trace_facts(input.loaded->trace));
    struct analysis *analysis = input_analyze(&input);
    if (outputs_need_diagrams(options->outputs)) {
        input_announce(&input, "drawing findings");
        collect_diagrams(input.loaded, analysis);
    }
    resolve_stacks(&input, analysis);

    task_begin_turn(task);
    report_add(pipeline->report, input.loaded->trace, input.loaded->symbols, analysis);
    add_pictures(pipeline->report, input.loaded->symbols, analysis);
    job_add(pipeline->job, g_steal_pointer(&analysis->summary));
    pipeline->used_cuda |= analysis->used_cuda;
    task_end_turn(task);

    analysis_free(analysis);
    if (pack)
        pack_trace(&input, path, false);
    input_close(&input);
}

bool analyze_traces(const struct pipeline_options *options, const GPtrArray *paths, enum job_scope scope,
                    struct report *report)
{
    /* A command that is itself one rank of a job sees only its own trace. */
    struct pipeline pipeline = {options, paths, binary_cache_new(), report,
                                .job = job_new(job_place().size > 1 ? SCOPE_PROCESS : scope)};

    progress_start(paths->len);
    run_tasks(paths->len, options->jobs, analyze_trace, &pipeline);
    progress_stop();
    report_on_job(report, pipeline.job, options->folders, pipeline.binaries);
    job_free(pipeline.job);
    binary_cache_free(pipeline.binaries);
    return pipeline.used_cuda || report_has_problem(report, PROBLEM_UNUSABLE_TRACE);
}

int finish_pipeline(const struct pipeline_options *options, struct report *report)
{
    report_finish(report);
    if (!outputs_write(options->outputs, report))
        return STATUS_TROUBLE;
    if (options->error_exitcode && report_fails(report))
        return options->error_exitcode;
    if (report_has_problem(report, PROBLEM_UNUSABLE_TRACE) || report_has_problem(report, PROBLEM_NO_CUDA))
        return STATUS_TROUBLE;
    if (!report_has_problem(report, PROBLEM_INCOMPLETE))
        return STATUS_CLEAN;
    say("%s", report_problem(report, PROBLEM_INCOMPLETE));
    return STATUS_TROUBLE;
}
