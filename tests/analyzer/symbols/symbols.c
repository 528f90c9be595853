/* Names and lines for a binary in each state that it may be found in. */
#include "analyzer/symbols/symbols.h"

#include "analyzer/symbols/demangle.h"
#include "analyzer/symbols/origin.h"
#include "tests/analyzer/double_free.h"
#include "tests/analyzer/judge.h"
#include "tests/support/tracing.h"

#include <unistd.h>

struct first_free {
    const struct frame *frames;
    size_t count;
    const char *hint;
    bool by_library;
};

static struct first_free first_free_in(const char *path)
{
    struct trace *trace = trace_open(path, NULL);
    struct symbols *symbols = symbols_new(trace);
    const struct call *call;

    do
        call = trace_next(trace);
    while (strcmp(trace_api_name(trace, call->head.api), "cuMemFree_v2") != 0);

    const GArray *stack = symbols_stack(symbols, call->head.stack);
    const GPtrArray *hints = symbols_hints(symbols);
    return (struct first_free){&g_array_index(stack, struct frame, 0), stack->len,
                               hints->len ? hints->pdata[0] : "",
                               symbols_called_by_library(symbols, call->head.stack)};
}

static void assert_source_lines(struct first_free found)
{
    ck_assert_uint_eq(found.count, 2);
    ck_assert_str_eq(found.frames[0].function, "release");
    ck_assert_uint_eq(found.frames[0].line, 14);
    ck_assert_str_eq(found.frames[1].function, "main");
    ck_assert_uint_eq(found.frames[1].line, 25);
    ck_assert_str_eq(path_file_name(found.frames[1].file), "double_free.c");
    ck_assert(!found.frames[0].is_library && !found.by_library);
    ck_assert_str_eq(found.hint, "");
}

static void assert_only_an_offset(struct first_free found, const char *hint)
{
    ck_assert_uint_eq(found.count, 1);
    ck_assert(!found.frames[0].function && !found.frames[0].file && found.frames[0].offset);
    ck_assert_str_eq(path_file_name(found.frames[0].module), "app");
    assert_contains(found.hint, hint);
}

TEST(inlined_functions_have_their_own_lines)
{
    assert_source_lines(first_free_in(trace_of_build("app", "-g")));
}

TEST(without_lines_there_are_still_names)
{
    struct first_free found = first_free_in(trace_of_build("app", "-g0"));

    ck_assert_str_eq(found.frames[0].function, "main");
    assert_contains(found.hint, "build it with -g");
}

TEST(stripped_binary_gives_an_offset)
{
    assert_only_an_offset(first_free_in(trace_of_build("app", "-s")), "is stripped");
}

TEST(rebuilt_binary_is_not_believed)
{
    g_autofree char *program = build_double_free("app", "-g");
    g_autofree char *trace = trace_of_program(STRINGS(program), NULL);

    rebuild_double_free(program, "-O0");
    assert_only_an_offset(first_free_in(trace), "was rebuilt");
}

TEST(only_a_packed_trace_outlives_its_binary)
{
    g_autofree char *program = build_double_free("app", "-g");
    g_autofree char *trace = trace_of_program(STRINGS(program), NULL);
    g_autofree char *packed = packed_copy(trace, NULL);

    unlink(program);
    assert_only_an_offset(first_free_in(trace), "cannot be read here");
    assert_source_lines(first_free_in(packed));
}

TEST(nvidias_libraries_are_known_after_scrubbing)
{
    g_autofree char *trace = trace_of_build("libcublas.so.13", "-s");

    ck_assert(first_free_in(trace).by_library);
    ck_assert(first_free_in(packed_copy(trace, "--scrub")).by_library);
}

TEST(stack_of_plumbing_alone_is_kept)
{
    struct first_free found = first_free_in(trace_of_build("libcudart.so.13", "-s"));

    ck_assert_uint_gt(found.count, 0);
    ck_assert(!found.by_library);
}

static const char *const lambdas[][2] = {
    {"main::{lambda()#1}::operator()", "lambda in main"},
    {"pool::serve(int) const::{lambda(int)#2}::operator()", "lambda in pool::serve"},
    {"main::{lambda()#1}::operator()() const::{lambda()#1}::_FUN", "lambda in main"},
    {"run<main::{lambda()#1}>", "run<main::{lambda()#1}>"},
    {"Model.step.<locals>.<lambda>", "lambda in Model.step"},
    {"<lambda>", "<lambda>"},
};

TABLE_TEST(lambdas_are_named_by_their_function, lambdas)
{
    g_autofree char *name = name_with_lambda_in_words(lambdas[row][0]);

    ck_assert_str_eq(name, lambdas[row][1]);
}

static const struct {
    const char *file;
    bool is_library;
} scripts[] = {
    {"/home/me/train.py", false},
    {"<string>", false},
    {"/env/lib/python3.12/site-packages/torch/_tensor.py", true},
    {"/usr/lib/python3/dist-packages/numpy/core.py", true},
    {"/usr/lib/python3.12/threading.py", true},
    {"<frozen runpy>", true},
    {"<eval_with_key>.3", true},
    {"/cache/ab/cabcdefghijklmnopqrstuvwxyz234567abcdefghijklmnopqrs.py", true},
};

TABLE_TEST(python_files_are_the_users_or_not, scripts)
{
    struct frame frame = {.file = scripts[row].file, .is_script = true};

    ck_assert(frame_is_library(&frame) == scripts[row].is_library);
}
