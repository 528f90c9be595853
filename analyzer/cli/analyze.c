#include "analyzer/cli/search.h"
#include "analyzer/cli/verdict.h"

static bool add_operand(const char *operand, GPtrArray *paths)
{
    guint before = paths->len;

    if (!g_file_test(operand, G_FILE_TEST_IS_DIR)) {
        g_ptr_array_add(paths, g_strdup(operand));
        return true;
    }
    if (!find_traces(operand, paths))
        return false;
    if (paths->len == before)
        say("%s: no *.ctrace files in this folder", operand);
    return paths->len > before;
}

static int judge_operands(const struct verdict_options *options, char **operands, FILE *out)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    bool trouble = false;

    for (; *operands; operands++)
        trouble |= !add_operand(*operands, paths);
    return judge_traces(options, paths, trouble, out).status;
}

static int analyze_main(int argc, char **argv)
{
    struct verdict_options options = verdict_defaults();

    for (int option; (option = next_option(&analyze_command, argc, argv)) != -1;)
        verdict_set_option(&options, &analyze_command, option, optarg);
    if (optind == argc)
        usage_error(&analyze_command, "analyze needs a trace, or a folder of them");

    FILE *out = verdict_open_output(&options, stdout);
    int status = out ? judge_operands(&options, argv + optind, out) : STATUS_TROUBLE;
    folders_free(options.folders);
    return status;
}

const struct command analyze_command = {
    .name = "analyze",
    .operands = "[OPTION]... TRACE|DIR...",
    .summary = "Report the hazards in recorded traces; needs no GPU.",
    .help = VERDICT_HELP
    "\n"
    "Folders are searched for *.ctrace at any depth.\n"
    "Exit status: 0 clean; 1 findings that --fail-on selects; 2 usage, or an unusable trace.\n",
    .short_options = ":ho:j:",
    .options = (const struct option[]){VERDICT_OPTIONS, HELP_OPTION, {0}},
    .main = analyze_main,
};
