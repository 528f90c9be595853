#include "tests/analyzer/double_free.h"

#include "tests/support/files.h"
#include "tests/support/test.h"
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

char *report_on(const char *trace, const char *format)
{
    g_autofree char *analyzer = built_path("bin/cudatrace");
    struct outcome outcome = run_program(STRINGS(analyzer, "analyze", "--format", format, trace), NULL, NULL);

    ck_assert_msg(outcome.status == 1, "ended with %d: %s", outcome.status, outcome.errors);
    return outcome.output;
}

char *packed_copy(const char *trace, const char *option)
{
    g_autofree char *analyzer = built_path("bin/cudatrace");
    g_autofree char *folder = scratch_folder();
    char *packed = g_build_filename(folder, "packed.ctrace", NULL);

    output_of(STRINGS(analyzer, "pack", trace, "-o", packed, option));
    return packed;
}
