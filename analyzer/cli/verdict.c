#include "analyzer/cli/verdict.h"

#include "analyzer/cli/jobs.h"
#include "analyzer/cli/packing.h"
#include "analyzer/report/report.h"

#include <errno.h>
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
static bool fail_on_word(struct verdict_options *options, const char *word)
{
    enum severity least = severity_named(word);
    bool known = least < SEVERITY_COUNT;

    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        known |= g_str_equal(word, kind_names[kind]);
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        bool named = g_str_equal(word, rules[rule].name) || g_str_equal(word, kind_names[rules[rule].kind]);

        for (enum severity severity = named ? SEVERITY_NOTE : least; severity < SEVERITY_COUNT; severity++)
            options->fails[rule][severity] = true;
        known |= named;
    }
    return known;
}

static void set_fail_on(struct verdict_options *options, const struct command *command, const char *list)
{
    g_auto(GStrv) words = g_strsplit(list, ",", -1);

    if (!options->fail_on_given)
        memset(options->fails, 0, sizeof options->fails);
    options->fail_on_given = true;
    if (!*words)
        usage_error(command, "--fail-on needs a value");
    for (char **word = words; *word; word++)
        if (!fail_on_word(options, g_strstrip(*word)))
            usage_error(command, "--fail-on: '%s' is not a severity (note, warning, error), a kind or a rule",
                        *word);
}

struct verdict_options verdict_defaults(void)
{
    struct verdict_options options = {
        .show = SEVERITY_WARNING, .error_exitcode = STATUS_FINDINGS, .jobs = default_thread_count()};

    fail_on_word(&options, severity_names[SEVERITY_ERROR]);
    return options;
}

void verdict_set_option(struct verdict_options *options, const struct command *command, int option,
                        const char *value)
{
    guint64 number;

    switch (option) {
    case OPTION_FORMAT:
        options->json = g_str_equal(value, "json");
        if (!options->json && !g_str_equal(value, "text"))
            usage_error(command, "--format takes text or json, not '%s'", value);
        break;
    case OPTION_SHOW:
        options->show = severity_named(value);
        if (options->show == SEVERITY_COUNT)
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
        options->output = value;
    }
}

FILE *verdict_open_output(const struct verdict_options *options, FILE *standard)
{
    if (!options->output)
        return standard;
    if (g_str_equal(options->output, "-"))
        return stdout;
    if (g_str_has_suffix(options->output, ".ctrace")) {
        say("%s: the report is not a trace, and would overwrite one of that name", options->output);
        return NULL;
    }

    FILE *out = fopen(options->output, "we");
    if (!out)
        say("cannot write %s: %s", options->output, g_strerror(errno));
    return out;
}

struct judging {
    const struct verdict_options *options;
    const GPtrArray *paths;
    /* A job changes these only in its turn. */
    struct report *report;
    guint judged;
    bool used_cuda;
};

/* Reading debug information is slow, so it is done while other jobs can run. */
static void resolve_stacks(const struct subject *subject, const struct analysis *analysis)
{
    subject_announce_symbols(subject);
    for (guint i = 0; i < analysis->findings->len; i++) {
        const GArray *sites = ((const struct finding *)analysis->findings->pdata[i])->sites;

        for (guint j = 0; j < sites->len; j++)
            symbols_stack(subject->symbols, g_array_index(sites, struct finding_site, j).site.stack);
    }
}

/* A failure to pack is no verdict: the raw trace stays. */
static void judge_trace(struct job *job, unsigned number, void *data)
{
    struct judging *judging = data;
    const struct verdict_options *options = judging->options;
    const char *path = judging->paths->pdata[number];
    struct subject subject;

    if (!subject_open(&subject, path, options->folders))
        return;

    /* Asked first: a process that ends during the analysis has written calls that were not read. */
    bool pack = options->should_pack && options->should_pack(trace_facts(subject.trace));
    struct analysis *analysis = subject_analyze(&subject);
    resolve_stacks(&subject, analysis);

    job_begin_turn(job);
    report_add(judging->report, subject.trace, subject.symbols, analysis);
    judging->used_cuda |= analysis->used_cuda;
    judging->judged++;
    job_end_turn(job);

    analysis_free(analysis);
    if (pack)
        pack_trace(&subject, path, false);
    subject_close(&subject);
}

static bool report_fails(const struct report *report, const struct verdict_options *options)
{
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        for (enum severity severity = 0; severity < SEVERITY_COUNT; severity++)
            if (options->fails[rule][severity] && report_count(report, rule, severity))
                return true;
    return false;
}

static const char *output_name(const struct verdict_options *options, const FILE *out)
{
    if (out == stdout)
        return "standard output";
    return out == stderr ? "standard error" : options->output;
}

struct verdict judge_traces(const struct verdict_options *options, const GPtrArray *paths, bool trouble,
                            FILE *out)
{
    struct report *report = report_new();
    struct judging judging = {options, paths, .report = report};

    progress_start(paths->len);
    run_jobs(paths->len, options->jobs, judge_trace, &judging);
    progress_stop();
    trouble |= judging.judged < paths->len;

    /* With nothing judged, a report of no findings would read as a pass. */
    if (options->json && (judging.judged || !trouble))
        report_write_json(report, out);
    else if (judging.judged)
        report_write_text(report, options->show, out);

    struct verdict verdict = {trouble ? STATUS_TROUBLE : STATUS_CLEAN, judging.used_cuda || trouble};
    if (options->error_exitcode && report_fails(report, options))
        verdict.status = options->error_exitcode;
    if (!finish_output(out, output_name(options, out)))
        verdict.status = STATUS_TROUBLE;
    report_free(report);
    return verdict;
}
