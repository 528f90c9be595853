#include "analyzer/cli/pipeline.h"
#include "analyzer/cli/search.h"

static int analyze_operands(const struct pipeline_options *options, char **operands)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(owned_report) report = report_new(&options->report);

    for (; *operands; operands++)
        if (!add_operand(*operands, paths))
            report_add_problem(report, PROBLEM_UNUSABLE_TRACE, last_message());
    for (guint i = 0; i < paths->len; i++)
        outputs_protect(options->outputs, paths->pdata[i]);
    if (!outputs_open(options->outputs, stdout))
        return STATUS_TROUBLE;
    analyze_traces(options, paths, report);
    return finish_pipeline(options, report);
}

static int analyze_main(int argc, char **argv)
{
    struct pipeline_options options = pipeline_defaults();

    for (int option; (option = next_option(&analyze_command, argc, argv)) != -1;)
        pipeline_set_option(&options, &analyze_command, option, optarg);
    if (optind == argc)
        usage_error(&analyze_command, "analyze needs a trace, or a folder of them");

    int status = analyze_operands(&options, argv + optind);
    pipeline_clear(&options);
    return status;
}

const struct command analyze_command = {
    .name = "analyze",
    .operands = "[OPTION]... TRACE|DIR...",
    .summary = "Report the hazards in recorded traces; needs no GPU.",
    .help =
        PIPELINE_HELP "\n"
                      "Folders are searched for *.ctrace at any depth.\n"
                      "Exit status: 0 clean; 1 findings that --fail-on selects; 2 usage, an unusable trace,\n"
                      "or an incomplete check.\n",
    .short_options = ":ho:j:",
    .options = (const struct option[]){PIPELINE_OPTIONS, HELP_OPTION, {0}},
    .main = analyze_main,
};
