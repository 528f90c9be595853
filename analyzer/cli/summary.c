#include "analyzer/views/summary/summary.h"
#include "analyzer/cli/folder_options.h"
#include "analyzer/cli/input.h"
#include "analyzer/cli/search.h"
#include "analyzer/cli/viewing.h"
#include "analyzer/report/json_text.h"

enum {
    OPTION_SUMMARY_FORMAT = FOLDER_OPTIONS_END,
    OPTION_TOP,
    DEFAULT_ROWS = 12
};

struct summary_options {
    bool json;
    uint64_t most_rows;
    const char *output;
    struct folders *folders;
};

static bool add_summary(GArray *summaries, const char *path, const struct summary_options *options)
{
    struct input input;

    if (!input_open(&input, path, options->folders))
        return false;
    input_announce(&input, "counting");

    struct summary summary = summarize_trace(input.loaded, options->most_rows);
    g_array_append_val(summaries, summary);
    input_close(&input);
    return true;
}

static void write_json(const GArray *summaries, FILE *out)
{
    json_t *traces = json_array(),
           *all = json_pack("{ss so}", "version", CUDATRACE_VERSION, "traces", traces);

    for (guint i = 0; i < summaries->len; i++)
        json_array_append(traces, g_array_index(summaries, struct summary, i).figures);
    write_json_document(all, out);
    json_decref(all);
}

static void write_text(const GArray *summaries, uint64_t most_rows, FILE *out)
{
    for (guint i = 0; i < summaries->len; i++) {
        fputs(i ? "\n\n" : "", out);
        write_summary(&g_array_index(summaries, struct summary, i), most_rows, out);
    }
}

static bool write_summaries(const GArray *summaries, const struct summary_options *options)
{
    FILE *out = open_view(options->output);

    if (!out)
        return false;
    if (options->json)
        write_json(summaries, out);
    else
        write_text(summaries, options->most_rows, out);
    return close_view(out, options->output) != VIEW_FAILED;
}

static bool summarize(char **operands, const struct summary_options *options)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) summaries = g_array_new(FALSE, FALSE, sizeof(struct summary));
    bool has_all = true;

    g_array_set_clear_func(summaries, (GDestroyNotify)summary_clear);
    for (; *operands; operands++)
        has_all &= add_operand(*operands, paths);
    progress_start(paths->len);
    for (guint i = 0; i < paths->len; i++)
        has_all &= add_summary(summaries, paths->pdata[i], options);
    progress_stop();
    return summaries->len && write_summaries(summaries, options) && has_all;
}

static int summary_main(int argc, char **argv)
{
    struct summary_options options = {.most_rows = DEFAULT_ROWS};

    for (int option; (option = next_option(&summary_command, argc, argv)) != -1;) {
        if (option == OPTION_SUMMARY_FORMAT)
            options.json = chooses_format(&summary_command, optarg, "json");
        else if (option == OPTION_TOP)
            options.most_rows = parse_count(&summary_command, "--top", optarg, 0);
        else if (option == 'o')
            options.output = optarg;
        else
            add_folder_option(&options.folders, &summary_command, option, optarg);
    }
    if (optind == argc)
        usage_error(&summary_command, "summary needs a trace, or a folder of them");
    if (!options.most_rows)
        options.most_rows = UINT64_MAX;

    bool has_succeeded = summarize(argv + optind, &options);
    folders_free(options.folders);
    return has_succeeded ? STATUS_CLEAN : STATUS_TROUBLE;
}

const struct command summary_command = {
    .name = "summary",
    .operands = "[OPTION]... TRACE|DIR...",
    .summary = "Count each trace's threads, streams, calls, kernels, copies and memory.",
    .help = "  --format text|json    default text\n"
            "  -o, --output FILE     write there instead of to standard output\n"
            "  --top N               rows in each table, and leaks in JSON too; default 12, 0 for "
            "all\n" FOLDER_HELP "\nTimes are those of calls on the host. A trace holds no GPU times.\n",
    .short_options = ":ho:",
    .options =
        (const struct option[]){
            {"format", required_argument, NULL, OPTION_SUMMARY_FORMAT},
            {"output", required_argument, NULL, 'o'},
            {"top", required_argument, NULL, OPTION_TOP},
            FOLDER_OPTIONS,
            HELP_OPTION,
            {0},
        },
    .main = summary_main,
};
