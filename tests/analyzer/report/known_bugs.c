#include "tests/analyzer/report/known_bugs.h"

#include "tests/analyzer/judge.h"
#include "tests/support/files.h"
#include "tests/support/tracing.h"

char *trace_of_known_bugs(const char *options)
{
    g_autofree char *source = file_holding("known_bugs.c", contents_of("tests/fixtures/known_bugs.c"));
    g_autofree char *program = g_strconcat(source, ".out", NULL);

    output_of(STRINGS("sh", "-c", "cc -g $0 \"$@\"", options, source, built_path("standin/libcuda.so.1"),
                      "-o", program));
    return trace_of_program(STRINGS(program), NULL);
}
