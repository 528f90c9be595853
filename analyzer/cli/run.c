#include "analyzer/cli/child.h"
#include "analyzer/cli/pipeline.h"
#include "analyzer/cli/recorder.h"
#include "analyzer/cli/roll_call.h"
#include "analyzer/cli/search.h"
#include "trace/size.h"

#include <errno.h>
#include <regex.h>
#include <stdlib.h>
#include <unistd.h>

#define NO_CUDA "no process was seen to use CUDA, so nothing was checked; --allow-no-cuda accepts that"

enum run_option {
    OPTION_DIR = PIPELINE_OPTIONS_END,
    OPTION_MAX_SIZE,
    OPTION_NO_CUPTI,
    OPTION_ALLOW_NO_CUDA,
    OPTION_EXACT,
    OPTION_EXACT_KERNELS,
    OPTION_GUARDS,
    OPTION_NO_GUARDS,
    OPTION_MARKERS,
};

struct run_options {
    struct pipeline_options pipeline;
    const char *folder;
    const char *max_size;
    const char *exact_kernels;
    const char *markers;
    const char *guards;
    bool exact;
    bool no_cupti;
    bool allow_no_cuda;
};

static const char *variable_or(const char *name, const char *fallback)
{
    const char *value = g_getenv(name);

    return value && *value ? value : fallback;
}

static void check_kernel_pattern(const char *pattern)
{
    char problem[128];
    regex_t compiled;
    int error = regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB);

    if (error) {
        regerror(error, &compiled, problem, sizeof problem);
        usage_error(&run_command, "--exact-kernels: '%s' is not a regular expression: %s", pattern, problem);
    }
    regfree(&compiled);
}

static struct run_options parse_options(int argc, char **argv)
{
    struct run_options options = {
        .pipeline = pipeline_defaults(),
        .folder = variable_or("CUDATRACE_DIR", "."),
        .max_size = variable_or("CUDATRACE_MAX_SIZE", "0"),
    };
    uint64_t size;

    for (int option; (option = next_option(&run_command, argc, argv)) != -1;) {
        switch (option) {
        case OPTION_DIR:
            options.folder = optarg;
            break;
        case OPTION_MAX_SIZE:
            options.max_size = optarg;
            break;
        case OPTION_NO_CUPTI:
            options.no_cupti = true;
            break;
        case OPTION_ALLOW_NO_CUDA:
            options.allow_no_cuda = true;
            break;
        case OPTION_EXACT:
            options.exact = true;
            break;
        case OPTION_EXACT_KERNELS:
            check_kernel_pattern(optarg);
            options.exact_kernels = optarg;
            options.exact = true;
            break;
        case OPTION_MARKERS:
            if (!g_strv_contains((const char *const[]){"0", "1", "all", NULL}, optarg))
                usage_error(&run_command, "--markers takes 0, 1 or all, not '%s'", optarg);
            options.markers = optarg;
            break;
        case OPTION_GUARDS:
        case OPTION_NO_GUARDS:
            options.guards = option == OPTION_GUARDS ? "1" : "0";
            break;
        default:
            pipeline_set_option(&options.pipeline, &run_command, option, optarg);
        }
    }
    if (!trace_parse_size(options.max_size, &size))
        usage_error(&run_command, "the maximum size '%s' is not " TRACE_SIZE_SYNTAX, options.max_size);
    if (optind == argc)
        usage_error(&run_command, "run needs a program");
    /* Exact mode brings all guards by itself. */
    if (!options.guards && !options.exact && !g_str_equal(variable_or("CUDATRACE_EXACT", "0"), "1"))
        options.guards = variable_or("CUDATRACE_GUARDS", "copies");
    return options;
}

static char *make_run_folder(const char *parent)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *name = g_date_time_format(now, "cudatrace.%Y%m%d-%H%M%S.XXXXXX");
    g_autofree char *folder = g_build_filename(parent, name, NULL);

    if (g_mkdir_with_parents(parent, 0777) == 0 && g_mkdtemp(folder))
        return g_steal_pointer(&folder);
    say("cannot make a folder for traces in '%s': %s", parent, g_strerror(errno));
    return NULL;
}

static char **recording_environment(const struct run_options *options, const char *recorder,
                                    const char *folder)
{
    g_autofree char *absolute_folder = realpath(folder, NULL);
    char **environment = recorder_preload(g_get_environ(), recorder);

    environment =
        g_environ_setenv(environment, "CUDATRACE_DIR", absolute_folder ? absolute_folder : folder, true);
    environment = g_environ_setenv(environment, "CUDATRACE_MAX_SIZE", options->max_size, true);
    if (options->exact)
        environment = g_environ_setenv(environment, "CUDATRACE_EXACT", "1", true);
    if (options->exact_kernels)
        environment = g_environ_setenv(environment, "CUDATRACE_EXACT_KERNELS", options->exact_kernels, true);
    if (options->markers)
        environment = g_environ_setenv(environment, "CUDATRACE_MARKERS", options->markers, true);
    if (options->guards)
        environment = g_environ_setenv(environment, "CUDATRACE_GUARDS", options->guards, true);
    return options->no_cupti ? g_environ_setenv(environment, "CUDATRACE_CUPTI", "0", true) : environment;
}

static bool should_pack(const struct trace_facts *facts)
{
    if (!facts->ending.may_be_written)
        return true;
    say("process %u may still be running; its trace is judged as it stands, and not packed",
        facts->header.pid);
    return false;
}

static void analyze_run(const struct run_options *options, const char *folder, const struct child_end *end,
                        bool used_cuda_unrecorded, struct report *report)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    struct pipeline_options pipeline = options->pipeline;

    if (!find_traces(folder, paths))
        report_add_problem(report, PROBLEM_UNUSABLE_TRACE, last_message());
    for (guint i = 0; i < paths->len; i++)
        ending_witness(paths->pdata[i], end->pid, end->wait_status);
    pipeline.should_pack = should_pack;
    if (paths->len)
        say("%u %s in %s", paths->len, paths->len == 1 ? "trace" : "traces", folder);
    if (!analyze_traces(&pipeline, paths, SCOPE_MACHINE, report) && !used_cuda_unrecorded &&
        !options->allow_no_cuda)
        report_add_problem(report, PROBLEM_NO_CUDA, NO_CUDA);
}

static int report_on_run(const struct run_options *options, const char *folder, const struct child_end *end,
                         struct roll_call *roll_call)
{
    g_autoptr(owned_report) report = report_new(&options->pipeline.report);
    g_autofree char *ending = g_strdup_printf("the program ended with status %d", end->status);
    bool used_cuda_unrecorded = roll_call_finish(roll_call, folder, report);

    if (end->status)
        report_add_problem(report, PROBLEM_PROGRAM_FAILED, end->started ? ending : last_message());
    if (end->started)
        analyze_run(options, folder, end, used_cuda_unrecorded, report);

    int status = finish_pipeline(&options->pipeline, report);
    if (report_has_problem(report, PROBLEM_NO_CUDA))
        say(NO_CUDA);
    return status;
}

static int record_and_analyze(const struct run_options *options, char **program)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *recorder = recorder_find(&error);
    g_autofree char *folder = recorder ? make_run_folder(options->folder) : NULL;
    int status = STATUS_TROUBLE;

    if (!recorder)
        say("%s", error->message);
    if (!folder)
        return status;

    g_autofree char *program_path = g_find_program_in_path(program[0]);
    if (program_path)
        outputs_protect(options->pipeline.outputs, program_path);

    /* Opened first, so that a bad path does not waste a long run. */
    if (outputs_open(options->pipeline.outputs, stderr) && outputs_empty(options->pipeline.outputs)) {
        g_auto(GStrv) environment = recording_environment(options, recorder, folder);
        struct roll_call *roll_call = roll_call_start(&environment);
        struct child_end end = run_child(program, environment);

        status = report_on_run(options, folder, &end, roll_call);
        if (end.status)
            status = end.status;
    }
    rmdir(folder); /* only if it is empty */
    return status;
}

static int run_main(int argc, char **argv)
{
    struct run_options options = parse_options(argc, argv);
    int status = record_and_analyze(&options, argv + optind);

    pipeline_clear(&options.pipeline);
    return status;
}

const struct command run_command = {
    .name = "run",
    .operands = "[OPTION]... [--] PROGRAM [ARGUMENT]...",
    .summary = "Record a program and its children, then report their hazards.",
    .help = "  --dir DIR             keep the traces in a new subfolder of DIR (default: .)\n"
            "  --max-size SIZE       keep only the newest SIZE (64M, 2G) per process (default: no limit)\n"
            "  --exact               measure what kernels and the CPU touch; slower\n"
            "  --exact-kernels REGEX as --exact, but measure only kernels whose mangled names match\n"
            "  --guards              watch the CPU's accesses to all memory that kernels use\n"
            "  --no-guards           do not watch them even on the buffers of asynchronous copies\n"
            "  --markers all         mark the GPU's progress after every operation (0: never)\n"
            "  --no-cupti            leave CUPTI to a profiler\n"
            "  --allow-no-cuda       pass even if no process used CUDA\n" PIPELINE_HELP "\n"
            "The report goes to standard error.\n"
            "Exit status: the program's, if that is not 0; else 0 clean; 1 findings that --fail-on selects;\n"
            "2 usage, an unusable trace, an incomplete check, or no use of CUDA.\n",
    .short_options = "+:ho:j:",
    .options =
        (const struct option[]){
            {"dir", required_argument, NULL, OPTION_DIR},
            {"max-size", required_argument, NULL, OPTION_MAX_SIZE},
            {"no-cupti", no_argument, NULL, OPTION_NO_CUPTI},
            {"allow-no-cuda", no_argument, NULL, OPTION_ALLOW_NO_CUDA},
            {"exact", no_argument, NULL, OPTION_EXACT},
            {"exact-kernels", required_argument, NULL, OPTION_EXACT_KERNELS},
            {"markers", required_argument, NULL, OPTION_MARKERS},
            {"guards", no_argument, NULL, OPTION_GUARDS},
            {"no-guards", no_argument, NULL, OPTION_NO_GUARDS},
            PIPELINE_OPTIONS,
            HELP_OPTION,
            {0},
        },
    .main = run_main,
};
