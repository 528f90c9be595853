#include "tests/analyzer/double_free.h"

#include "tests/analyzer/judge.h"
#include "tests/support/files.h"
#include "tests/support/tracing.h"

void rebuild_double_free(const char *program, const char *option)
{
    g_autofree char *driver = built_path("standin/libcuda.so.1");

    output_of(STRINGS("cc", "-O1", "-Wl,--build-id", option, "tests/fixtures/double_free.c", driver, "-o",
                      program));
}

char *build_double_free(const char *name, const char *option)
{
    g_autofree char *folder = scratch_folder();
    char *program = g_build_filename(folder, name, NULL);

    rebuild_double_free(program, option);
    return program;
}

char *trace_of_build(const char *name, const char *option)
{
    g_autofree char *program = build_double_free(name, option);

    return trace_of_program(STRINGS(program), NULL);
}

char *report_on(const char *trace, const char *format)
{
    struct outcome outcome = cudatrace("analyze", "--format", format, trace);

    ck_assert_msg(outcome.status == 1, "ended with %d: %s", outcome.status, outcome.errors);
    return outcome.output;
}
