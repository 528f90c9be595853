#include "analyzer/cli/pipeline.h"
#include "analyzer/cli/search.h"

static int judge_operands(const struct verdict_options *options, char **operands)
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
    judge_traces(options, paths, report);
    return deliver_verdict(options, report);
}

static int analyze_main(int argc, char **argv)
{
    struct verdict_options options = verdict_defaults();

    for (int option; (option = next_option(&analyze_command, argc, argv)) != -1;)
        verdict_set_option(&options, &analyze_command, option, optarg);
    if (optind == argc)
        usage_error(&analyze_command, "analyze needs a trace, or a folder of them");

    int status = judge_operands(&options, argv + optind);
    verdict_clear(&options);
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
