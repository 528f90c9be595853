/* What text and JSON reports show. */
#include "analyzer/report/report.h"

#include "analyzer/report/lines.h"
#include "analyzer/report/stack_text.h"
#include "tests/analyzer/double_free.h"
#include "tests/analyzer/judge.h"
#include "tests/support/python.h"
#include "tests/support/tracing.h"

#include <jansson.h>

static json_t *first_finding(const char *trace)
{
    g_autofree char *text = report_on(trace, "json");

    return json_at(json_loads(text, 0, NULL), "findings/0");
}

static void assert_json_frame(json_t *finding, size_t index, const char *function, const char *file,
                              bool is_library)
{
    json_t *stack = json_at(finding, "sites/0/stack");
    const char *found_function, *found_file;
    int line, found_library;

    ck_assert(json_unpack(json_array_get(stack, index), "{s:s, s:s, s:i, s:b}", "function", &found_function,
                          "file", &found_file, "line", &line, "library", &found_library) == 0);
    ck_assert_str_eq(found_function, function);
    ck_assert_msg(g_str_has_suffix(found_file, file), "%s is not %s", found_file, file);
    ck_assert(line > 0 && found_library == is_library);
}

TEST(text_shows_both_sites_and_the_allocation)
{
    g_autofree char *text = report_on(trace_of_build("app", "-g"), "text");

    ck_assert(g_str_has_prefix(text, "error: lifetime [double-free]: "));
    assert_contains(text,
                    INDENT "release  double_free.c:14\n" INDENT
                           "  | failures += cuMemFree_v2(pointer) != 0;\n" INDENT "main  double_free.c:26\n");
    assert_contains(text, INDENT "main  double_free.c:25\n");
    assert_contains(text, "from cuMemAlloc in main  double_free.c:24\n");
    assert_contains(text, "cudatrace: 1 error, 0 warnings, 0 notes\n");
    assert_contains(text, "not checked:");
}

TEST(json_of_a_recorded_program_has_source_frames)
{
    json_t *finding = first_finding(trace_of_build("app", "-g"));
    const char *kind, *rule, *severity, *message, *fix, *call;
    int count, thread;

    ck_assert(json_unpack(finding, "{s:s, s:s, s:s, s:i, s:s, s:s, s:[{s:s, s:i}]}", "kind", &kind, "rule",
                          &rule, "severity", &severity, "count", &count, "message", &message, "fix", &fix,
                          "sites", "call", &call, "thread", &thread) == 0);
    ck_assert_str_eq(kind, "lifetime");
    ck_assert_str_eq(rule, "double-free");
    ck_assert_str_eq(severity, "error");
    ck_assert_str_eq(call, "cuMemFree");
    ck_assert_int_eq(count, 1);
    assert_json_frame(finding, 0, "release", "double_free.c", false);
}

static void add_with_gap(struct report *report, const char *path, struct gap gap)
{
    struct trace *trace = trace_open(path, NULL);
    struct symbols *symbols = symbols_new(trace);
    struct analysis analysis = {.findings = g_ptr_array_new(), .gaps = g_ptr_array_new()};

    g_ptr_array_add(analysis.gaps, &gap);
    report_add(report, trace, symbols, &analysis);
}

TEST(traces_share_their_gaps_and_versions)
{
    struct report *report = report_new(&(struct report_options){.show = SEVERITY_NOTE});
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    add_with_gap(report, "tests/traces/lifetime.double_free.ctrace",
                 (struct gap){"calls", 2, "calls of a", true, NULL});
    add_with_gap(report, "tests/traces/api_misuse.bad_pitch.ctrace",
                 (struct gap){"calls", 3, "calls of a", true, NULL});
    add_with_gap(report, "tests/traces/api_misuse.bad_pitch.ctrace",
                 (struct gap){"calls", 1, "calls of b", true, NULL});
    report_write_text(report, out);
    fclose(out);
    assert_contains(text, "  - calls of a: 5 (in 2 traces)\n  - calls of b: 1 (in 1 trace)\n");
    assert_contains(text, "linked into the program");
    ck_assert_ptr_eq(strstr(text, "CUDA driver"), g_strrstr(text, "CUDA driver"));
}

static const struct frame torch = {.module = "/env/libtorch.so", .offset = 16, .is_library = true};
static const struct frame copy = {.function = "at::copy", .module = "/env/libtorch.so", .is_library = true};
static const struct frame extension = {.function = "launch", .file = "/app/op.cu", .line = 3};
static const struct frame framework = {
    .function = "to", .file = "/env/nn.py", .line = 5, .is_library = true, .is_script = true};
static const struct frame train = {
    .function = "train", .file = "/app/train.py", .line = 7, .is_script = true};

static const struct {
    const struct frame *frames[5];
    const char *text;
} stacks[] = {
    {{&torch}, "??  libtorch.so+0x10\n"},
    {{&torch, &copy, &torch}, "??  libtorch.so+0x10\nat::copy  libtorch.so+0x0\n??  libtorch.so+0x10\n"},
    {{&framework, &torch}, "to  nn.py:5\n(and 1 more library frame)\n"},
    {{&framework, &train, &torch, &copy},
     "train  train.py:7\n(which calls to: 1 library frame)\n(native code in libtorch.so: 2 library "
     "frames)\n"},
    {{&train, &extension, &torch}, "train  train.py:7\nlaunch  op.cu:3\n"},
    {{&extension, &copy, &extension},
     "launch  op.cu:3\n(through at::copy: 1 library frame)\nlaunch  op.cu:3\n"},
};

TABLE_TEST(library_frames_fold, stacks)
{
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(struct frame));
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    for (const struct frame *const *frame = stacks[row].frames; *frame; frame++)
        g_array_append_vals(stack, *frame, 1);
    write_stack(&(struct reported_site){.stack = stack}, &(struct look){.sources = NULL}, out);
    fclose(out);

    g_autoptr(GString) unindented = g_string_new(text);
    g_string_replace(unindented, INDENT, "", 0);
    ck_assert_str_eq(unindented->str, stacks[row].text);
}

PYTHON_TEST(python_frames_lead_and_survive_packing, PYTHON_SUPPORTED)
{
    const struct python *python = pythons(PYTHON_SUPPORTED)->pdata[row];
    char *raw = trace_of_program(STRINGS(python->program, PYTHON_SCENARIOS, "double_free"), NULL);
    const char *traces[] = {raw, packed_copy(raw, NULL), packed_copy(raw, "--scrub")};

    for (size_t i = 0; i < G_N_ELEMENTS(traces); i++) {
        g_autofree char *text = report_on(traces[i], "text");
        json_t *finding = first_finding(traces[i]);

        assert_contains(text, "on device 0\n" INDENT "double_free  scenarios.py:");
        assert_contains(text, "(which calls release: 1 library frame)");
        assert_json_frame(finding, 0, "release", "framework.py", true);
        assert_json_frame(finding, 1, "double_free", "scenarios.py", false);
    }
    ck_assert(!strstr(json_dumps(first_finding(traces[2]), 0), "\"/"));
}
