#include "analyzer/views/timeline/timeline.h"
#include "analyzer/cli/folder_options.h"
#include "analyzer/cli/input.h"
#include "analyzer/cli/search.h"
#include "analyzer/cli/viewing.h"
#include "analyzer/findings/findings.h"
#include "analyzer/job/job.h"
#include "analyzer/symbols/binary_cache.h"
#include "analyzer/views/caveats.h"

#include <unistd.h>

/* Every trace is judged before the first is drawn: the job's findings and its start depend on them all. */
struct drawing {
    const struct folders *folders;
    struct binary_cache *binaries;
    struct job *job;
    GPtrArray *findings; /* a list for each of the job's processes */
    struct period period;
};

static bool open_shared(const struct drawing *drawing, struct input *input, const char *path)
{
    if (!input_open(input, path, drawing->folders))
        return false;
    symbols_share_binaries(input->loaded->symbols, drawing->binaries);
    return true;
}

static bool judge_trace(struct drawing *drawing, const char *path)
{
    struct input input;

    if (!open_shared(drawing, &input, path))
        return false;
    struct analysis *analysis = input_analyze(&input);

    timeline_extend_period(&drawing->period, input.loaded->trace);
    g_ptr_array_add(drawing->findings, g_ptr_array_ref(analysis->findings));
    job_add(drawing->job, g_steal_pointer(&analysis->summary));
    analysis_free(analysis);
    input_close(&input);
    return true;
}

/* Each process marks its own sites of a finding about the job. */
static void share_out(const struct drawing *drawing, const struct finding *whole)
{
    g_autoptr(GHashTable) parts = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < whole->sites->len; i++) {
        const struct finding_site *site = &g_array_index(whole->sites, struct finding_site, i);
        struct finding *part = g_hash_table_lookup(parts, GUINT_TO_POINTER(site->process));

        if (!part) {
            part = finding_draft((struct occurrence){.rule = whole->rule, .severity = whole->severity});
            part->count = whole->count;
            part->message = g_strdup(whole->message);
            part->why = g_strdup(whole->why);
            part->fix = g_strdup(whole->fix);
            g_ptr_array_add(drawing->findings->pdata[site->process], part);
            g_hash_table_insert(parts, GUINT_TO_POINTER(site->process), part);
        }
        finding_add_site(part, site->role, &site->site, NULL, NULL);
    }
}

static bool draw_traces(const struct drawing *drawing, FILE *out, GPtrArray *caveats)
{
    struct timeline_file *file = timeline_begin(out, drawing->period, drawing->findings->len);
    bool has_all = true;

    for (guint i = 0; i < drawing->findings->len && !ferror(out); i++) {
        struct input input;

        if (!open_shared(drawing, &input, job_process(drawing->job, i)->path)) {
            has_all = false;
            continue;
        }
        input_announce(&input, "drawing");
        loaded_trace_collect_measurements(input.loaded);
        timeline_add(file, input.loaded, drawing->findings->pdata[i]);
        g_autoptr(GPtrArray) missing = list_missing_calls(trace_facts(input.loaded->trace));

        for (guint j = 0; j < missing->len; j++)
            g_ptr_array_add(caveats,
                            g_strconcat(job_process(drawing->job, i)->path, " ", missing->pdata[j], NULL));
        input_close(&input);
    }
    timeline_end(file);
    return has_all;
}

static bool write_drawing(const struct drawing *drawing, const char *output)
{
    const GPtrArray *job_findings = job_judge(drawing->job)->findings;
    g_autoptr(GPtrArray) caveats = g_ptr_array_new_with_free_func(g_free);
    FILE *out = open_view(output);

    if (!out)
        return false;
    progress_stop();
    if (out != stdout)
        progress_start(drawing->findings->len);
    for (guint i = 0; i < job_findings->len; i++)
        share_out(drawing, ((const struct job_finding *)job_findings->pdata[i])->finding);
    bool has_all = draw_traces(drawing, out, caveats);
    enum view_end end = close_view(out, output);

    for (guint i = 0; end == VIEW_WRITTEN && i < caveats->len; i++)
        say("%s", (const char *)caveats->pdata[i]);
    return has_all && end != VIEW_FAILED;
}

static bool draw(char **operands, const struct folders *folders, const char *output)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) findings = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    struct drawing drawing = {folders, binary_cache_new(), job_new(SCOPE_MACHINE), .findings = findings};
    bool has_all = true;

    for (; *operands; operands++)
        has_all &= add_operand(*operands, paths);
    progress_start(paths->len);
    for (guint i = 0; i < paths->len; i++)
        has_all &= judge_trace(&drawing, paths->pdata[i]);
    has_all &= findings->len && write_drawing(&drawing, output);
    progress_stop();
    job_free(drawing.job);
    binary_cache_free(drawing.binaries);
    return has_all;
}

static int timeline_main(int argc, char **argv)
{
    struct folders *folders = NULL;
    const char *output = NULL;

    for (int option; (option = next_option(&timeline_command, argc, argv)) != -1;) {
        if (option == 'o')
            output = optarg;
        else
            add_folder_option(&folders, &timeline_command, option, optarg);
    }
    if (optind == argc)
        usage_error(&timeline_command, "timeline needs a trace, or a folder of them");
    if (!output && isatty(STDOUT_FILENO))
        usage_error(&timeline_command, "timeline needs -o OUT.json");
    bool is_drawn = draw(argv + optind, folders, output);

    folders_free(folders);
    return is_drawn ? STATUS_CLEAN : STATUS_TROUBLE;
}

const struct command timeline_command = {
    .name = "timeline",
    .operands = "[OPTION]... TRACE|DIR... -o OUT.json",
    .summary =
        "Write the threads, streams and findings of a trace or a job as Trace Event JSON, for Perfetto.",
    .help =
        "  -o, --output FILE     the file to write; - is standard output\n" FOLDER_HELP
        "\nOpen the file at https://ui.perfetto.dev. A slice on a stream lasts from its enqueue until the\n"
        "host saw it complete, which is not the time that it took on the GPU.\n",
    .short_options = ":ho:",
    .options =
        (const struct option[]){{"output", required_argument, NULL, 'o'}, FOLDER_OPTIONS, HELP_OPTION, {0}},
    .main = timeline_main,
};
