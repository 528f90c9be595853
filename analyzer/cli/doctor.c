#include "analyzer/cli/command.h"
#include "analyzer/cli/probe.h"
#include "analyzer/cli/recorder.h"
#include "analyzer/cli/subprocess.h"
#include "analyzer/kernel/nvdisasm.h"
#include "analyzer/report/contents.h"
#include "analyzer/report/lines.h"

#include <string.h>

enum {
    OPTION_STRICT = 256,
    OPTION_TIMEOUT,
    OPTION_PROBE,

    DEFAULT_SECONDS = 60,
    OLDEST_FULL_DRIVER = 12040,
};

enum part {
    PART_RECORDER,
    PART_DRIVER,
    PART_GPUS,
    PART_CUPTI,
    PART_SANITIZER,
    PART_NVDISASM,
    PART_COUNT
};

enum health {
    HEALTH_OK,
    HEALTH_LIMITED,
    HEALTH_MISSING,
    HEALTH_UNTRIED,
};

struct result {
    enum health health;
    char *detail;
};

static const char *const health_names[] = {"ok", "limited", "missing", "untried"};

static const struct {
    const char *name;
    bool is_needed;
    const char *cost, *fix;
} parts[PART_COUNT] = {
    [PART_RECORDER] = {"recorder", true, "nothing can be recorded",
                       "keep bin/ and lib/ side by side, in a folder without a colon in its path, and link "
                       "to bin/cudatrace instead of copying it"},
    [PART_DRIVER] = {"driver", true,
                     "no CUDA program runs without one, and one older than CUDA 12.4 does not describe "
                     "kernels' arguments, so launches go unchecked",
                     "install NVIDIA's driver, and keep the toolkit's stubs off LD_LIBRARY_PATH; start a "
                     "container with its GPUs, as in `docker run --gpus all`"},
    [PART_GPUS] = {"GPUs", true, "no CUDA program runs",
                   "check nvidia-smi and CUDA_VISIBLE_DEVICES; reboot after a driver upgrade; on a cluster, "
                   "run inside a job that has a GPU"},
    [PART_CUPTI] = {"CUPTI", false,
                    "code that the driver compiles from PTX is not saved, so races with it are warnings at "
                    "most; a static runtime's choice of device is not seen",
                    "set CUDA_HOME to a toolkit, or `pip install nvidia-cuda-cupti` (for a CUDA 12 driver, "
                    "nvidia-cuda-cupti-cu12) in the active Python environment; "
                    "unset CUDATRACE_CUPTI=0. A program that brings its own, as PyTorch does, needs none"},
    [PART_SANITIZER] =
        {"Sanitizer API", false, "--exact does not measure kernels; the default mode loses nothing",
         "set CUDA_HOME to a toolkit with compute-sanitizer, or `pip install "
         "nvidia-cuda-sanitizer-api` in the active Python environment; choose the driver's version of CUDA"},
    [PART_NVDISASM] = {"nvdisasm", false,
                       "kernels' machine code is not read, so races with kernels are warnings at most, "
                       "unless the trace is packed or measured",
                       "put a toolkit's bin/ on PATH, or `pip install nvidia-cuda-nvdisasm` in the active "
                       "Python environment; correct or unset CUDATRACE_NVDISASM"},
};

static void G_GNUC_PRINTF(3, 4) conclude(struct result *result, enum health health, const char *format, ...)
{
    va_list arguments;

    g_free(result->detail);
    va_start(arguments, format);
    *result = (struct result){health, g_strdup_vprintf(format, arguments)};
    va_end(arguments);
}

static void examine_driver(struct result *results, unsigned seconds)
{
    struct probe *probe = probe_run(NULL, false, seconds);
    g_autofree char *version = cuda_version_text(probe->version);
    const char *problem = probe->problem ? probe->problem : "the driver offers none";

    if (probe->version)
        conclude(&results[PART_DRIVER], probe->version < OLDEST_FULL_DRIVER ? HEALTH_LIMITED : HEALTH_OK,
                 "CUDA %s, %s", version, probe->driver);
    else
        conclude(&results[PART_DRIVER], HEALTH_MISSING, "%s%s%s", probe->driver ? probe->driver : "",
                 probe->driver ? ": " : "", problem);

    if (!probe->version) {
        conclude(&results[PART_GPUS], HEALTH_UNTRIED, "needs the driver");
    } else if (probe->problem || !probe->gpus->len) {
        conclude(&results[PART_GPUS], HEALTH_MISSING, "%s", problem);
    } else {
        g_ptr_array_add(probe->gpus, NULL);

        g_autofree char *names = g_strjoinv(", ", (char **)probe->gpus->pdata);
        conclude(&results[PART_GPUS], HEALTH_OK, "%s", names);
    }
    probe_free(probe);
}

static void conclude_on_tool(struct result *result, const struct probe *probe, const char *library,
                             bool worked)
{
    if (probe->problem)
        conclude(result, HEALTH_MISSING, "%s", probe->problem);
    else if (!library)
        conclude(result, HEALTH_MISSING, "the recorder loaded none");
    else if (!worked)
        conclude(result, HEALTH_MISSING,
                 "%s did not take the recorder on: it is in use or does not match the driver", library);
    else
        conclude(result, HEALTH_OK, "%s", library);
}

/* The recorder itself looks for the libraries, so these answers cannot differ from a real run's. */
static void try_recording(struct result *results, const char *recorder, unsigned seconds)
{
    struct probe *probe = probe_run(recorder, false, seconds);

    if (probe->problem || !probe->recorded) {
        conclude(&results[PART_RECORDER], HEALTH_MISSING, "%s: %s", recorder,
                 probe->problem ? probe->problem : "a test process left no trace");
    } else {
        conclude_on_tool(&results[PART_CUPTI], probe, probe->cupti, probe->had_callbacks);
        probe_free(probe);
        probe = probe_run(recorder, true, seconds);
        conclude_on_tool(&results[PART_SANITIZER], probe, probe->sanitizer, probe->measured);
    }
    probe_free(probe);
}

static void examine_recorder(struct result *results, unsigned seconds)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *recorder = recorder_find(&error);

    conclude(&results[PART_RECORDER], recorder ? HEALTH_OK : HEALTH_MISSING, "%s",
             recorder ? recorder : error->message);
    for (enum part tool = PART_CUPTI; tool <= PART_SANITIZER; tool++)
        conclude(&results[tool], HEALTH_UNTRIED, "needs the recorder and a GPU");
    if (recorder && results[PART_GPUS].health == HEALTH_OK)
        try_recording(results, recorder, seconds);
}

static void examine_nvdisasm(struct result *result, unsigned seconds)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path = nvdisasm_find(&error), *failure = NULL;

    if (!path) {
        conclude(result, HEALTH_MISSING, "%s", error->message);
        return;
    }
    g_strfreev(run_subprocess((const char *[]){path, "--version", NULL}, NULL, seconds, &failure));
    conclude(result, failure ? HEALTH_MISSING : HEALTH_OK, "%s%s%s", path, failure ? " " : "",
             failure ? failure : "");
}

static void write_result(enum part part, const struct result *result)
{
    g_autofree char *label = g_strdup_printf("%-8s %-14s ", health_names[result->health], parts[part].name);

    /* Not wrapped, since it may be a path. */
    write_line(stdout, "%s%s", label, result->detail);
    if (result->health == HEALTH_LIMITED || result->health == HEALTH_MISSING) {
        write_wrapped(stdout, "           cost         ", parts[part].cost);
        write_wrapped(stdout, "           fix          ", parts[part].fix);
    }
}

static int examine(bool strict, unsigned seconds)
{
    struct result results[PART_COUNT] = {0};
    bool can_record = true, is_complete = true;

    examine_driver(results, seconds);
    examine_recorder(results, seconds);
    examine_nvdisasm(&results[PART_NVDISASM], seconds);
    for (enum part part = 0; part < PART_COUNT; part++) {
        write_result(part, &results[part]);
        can_record &= !parts[part].is_needed || results[part].health <= HEALTH_LIMITED;
        is_complete &= results[part].health == HEALTH_OK;
        g_free(results[part].detail);
    }
    printf("\nThis machine can %s.\n", is_complete  ? "record and analyze, in both modes"
                                       : can_record ? "record and analyze, at the costs above"
                                                    : "analyze traces, but not record them");
    return (strict ? is_complete : can_record) ? STATUS_CLEAN : STATUS_FINDINGS;
}

static int doctor_main(int argc, char **argv)
{
    guint64 seconds = DEFAULT_SECONDS;
    bool strict = false, only_probe = false;
    int status = STATUS_CLEAN;

    for (int option; (option = next_option(&doctor_command, argc, argv)) != -1;) {
        strict |= option == OPTION_STRICT;
        only_probe |= option == OPTION_PROBE;
        if (option == OPTION_TIMEOUT && !g_ascii_string_to_unsigned(optarg, 10, 1, G_MAXINT, &seconds, NULL))
            usage_error(&doctor_command, "--timeout: '%s' is not a positive number of seconds", optarg);
    }
    if (optind < argc)
        usage_error(&doctor_command, "doctor takes no operands");
    if (only_probe)
        probe_print();
    else
        status = examine(strict, seconds);
    return finish_output(stdout, "standard output") ? status : STATUS_TROUBLE;
}

const struct command doctor_command = {
    .name = "doctor",
    .operands = "[OPTION]...",
    .summary = "Say what this machine supports, and how to get what is missing.",
    .help = "  --strict              fail unless every part is ok\n"
            "  --timeout SECONDS     give up on a test process after so long (default: 60)\n"
            "  --probe               be that process: ask the driver and print each step, as for a debugger\n"
            "\n"
            "Exit status: 0 programs can be recorded here; 1 they cannot; 2 usage.\n",
    .short_options = ":h",
    .options =
        (const struct option[]){
            {"strict", no_argument, NULL, OPTION_STRICT},
            {"timeout", required_argument, NULL, OPTION_TIMEOUT},
            {"probe", no_argument, NULL, OPTION_PROBE},
            HELP_OPTION,
            {0},
        },
    .main = doctor_main,
};
