#include "tests/recorder/recording.h"

#include "tests/recorder/describe.h"
#include "tests/support/files.h"
#include "tests/support/test.h"

#include <sys/stat.h>

static struct trace *open_only_trace(const char *folder)
{
    g_autoptr(GPtrArray) paths = list_folder(folder);
    struct trace *trace = NULL;
    GError *error = NULL;

    for (guint i = 0; i < paths->len; i++) {
        struct stat status;

        if (!g_str_has_suffix(paths->pdata[i], ".ctrace") ||
            (stat(paths->pdata[i], &status) == 0 && !status.st_size))
            continue;
        ck_assert_msg(!trace, "more than one trace");
        trace = trace_open(paths->pdata[i], &error);
        ck_assert_msg(trace, "%s", error->message);
    }
    return trace;
}

struct recording try_recording(struct probe probe)
{
    g_autofree char *probes = built_path("tests/probes");
    g_autofree char *recorder = built_path("lib");
    g_autofree char *standin = built_path("standin");
    g_autofree char *program = g_build_filename(probes, probe.program, NULL);
    g_autofree char *search_path = g_strdup_printf("LD_LIBRARY_PATH=%s:%s:%s", recorder, standin, probes);
    g_autofree char *kernel_image = g_strdup_printf("PROBE_KERNEL_IMAGE=%s/kernel.cubin", probes);
    struct recording recording = {.folder = scratch_folder()};

    recording.outcome = run_program(
        STRINGS(program, probe.scenario),
        STRINGS(search_path, kernel_image, "LD_PRELOAD=libcudatrace.so", probe.variable), recording.folder);
    recording.trace = open_only_trace(recording.folder);
    return recording;
}

struct recording record(struct probe probe)
{
    struct recording recording = try_recording(probe);

    ck_assert_msg(recording.outcome.status == 0 && !*recording.outcome.errors, "%s ended with %d: %s",
                  probe.scenario, recording.outcome.status, recording.outcome.errors);
    ck_assert_msg(recording.trace, "%s left no trace", probe.scenario);
    ck_assert(!trace_facts(recording.trace)->damaged);
    return recording;
}

GPtrArray *printed_lines(const struct recording *recording, const char *keyword)
{
    g_auto(GStrv) lines = g_strsplit(recording->outcome.output, "\n", -1);
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);

    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line, keyword))
            g_ptr_array_add(found, g_strdup(*line + strlen(keyword) + 1));
    return found;
}

/* A failed cuDeviceGet is the probe's sign that its preparations are over. */
static GPtrArray *describe_calls(const struct recording *recording)
{
    g_autoptr(GPtrArray) names = printed_lines(recording, "name");
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

    trace_rewind(recording->trace);
    for (const struct call *call; (call = trace_next(recording->trace));) {
        if (g_strcmp0(trace_api_name(recording->trace, call->head.api), "cuDeviceGet") == 0)
            g_ptr_array_set_size(lines, 0);
        else
            g_ptr_array_add(lines, describe_call(recording->trace, call, names));
    }
    trace_rewind(recording->trace);
    return lines;
}

void assert_expected_calls(const struct recording *recording)
{
    g_autoptr(GPtrArray) expected = printed_lines(recording, "expect");
    g_autoptr(GPtrArray) found = describe_calls(recording);

    ck_assert_uint_gt(expected->len, 0);
    for (guint i = 0; i < MAX(expected->len, found->len); i++) {
        const char *wanted = i < expected->len ? expected->pdata[i] : "no more calls";
        const char *recorded = i < found->len ? found->pdata[i] : "no more calls";

        ck_assert_msg(strcmp(wanted, recorded) == 0, "call %u\n  expected %s\n  recorded %s", i + 1, wanted,
                      recorded);
    }
}

const struct call *next_call_of(const struct recording *recording, enum trace_op op)
{
    const struct call *call;

    do
        call = trace_next(recording->trace);
    while (call && call->head.record.op != op);
    return call;
}

const struct trace_header *header_of(const struct recording *recording)
{
    return &trace_facts(recording->trace)->header;
}
