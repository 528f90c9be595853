#include "analyzer/cli/pipeline.h"
#include "analyzer/cli/search.h"

enum {
    OPTION_REQUIRE_CUDA = PIPELINE_OPTIONS_END
};

static int analyze_operands(const struct pipeline_options *options, bool requires_cuda, char **operands)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(owned_report) report = report_new(&options->report);
    bool names_one_file = !operands[1] && !g_file_test(operands[0], G_FILE_TEST_IS_DIR);

    for (; *operands; operands++)
        if (!add_operand(*operands, paths))
            report_add_problem(report, PROBLEM_UNUSABLE_TRACE, last_message());
    for (guint i = 0; i < paths->len; i++)
        outputs_protect(options->outputs, paths->pdata[i]);
    if (!outputs_open(options->outputs, stdout))
        return STATUS_TROUBLE;
    if (!analyze_traces(options, paths, names_one_file ? SCOPE_PROCESS : SCOPE_JOB, report) &&
        requires_cuda) {
        say("no process was seen to use CUDA");
        report_add_problem(report, PROBLEM_NO_CUDA, last_message());
    }
    return finish_pipeline(options, report);
}

static int analyze_main(int argc, char **argv)
{
    struct pipeline_options options = pipeline_defaults();
    bool requires_cuda = false;

    for (int option; (option = next_option(&analyze_command, argc, argv)) != -1;) {
        if (option == OPTION_REQUIRE_CUDA)
            requires_cuda = true;
        else
            pipeline_set_option(&options, &analyze_command, option, optarg);
    }
    if (optind == argc)
        usage_error(&analyze_command, "analyze needs a trace, or a folder of them");

    int status = analyze_operands(&options, requires_cuda, argv + optind);
    pipeline_clear(&options);
    return status;
}

const struct command analyze_command = {
    .name = "analyze",
    .operands = "[OPTION]... TRACE|DIR...",
    .summary = "Report the hazards in recorded traces; needs no GPU.",
    .help = "  --require-cuda        fail, as run does, if no trace shows a use of CUDA\n" PIPELINE_HELP "\n"
            "Folders are searched for *.ctrace at any depth.\n"
            "Exit status: 0 clean; 1 findings that --fail-on selects; 2 usage, an unusable trace,\n"
            "or an incomplete check.\n",
    .short_options = ":ho:j:",
    .options =
        (const struct option[]){
            {"require-cuda", no_argument, NULL, OPTION_REQUIRE_CUDA}, PIPELINE_OPTIONS, HELP_OPTION, {0}},
    .main = analyze_main,
};
