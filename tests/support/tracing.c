#include "tests/support/tracing.h"

#include "tests/support/files.h"
#include "tests/support/test.h"

char *trace_of_program(const char *const *arguments, struct outcome *outcome)
{
    g_autofree char *folder = scratch_folder();
    g_autofree char *recorder = built_path("lib");
    g_autofree char *standin = built_path("standin");
    g_autofree char *search_path = g_strdup_printf("LD_LIBRARY_PATH=%s:%s", recorder, standin);
    g_autofree char *destination = g_strconcat("CUDATRACE_DIR=", folder, NULL);
    struct outcome ended =
        run_program(arguments, STRINGS(search_path, destination, "LD_PRELOAD=libcudatrace.so"), NULL);
    g_autoptr(GPtrArray) traces = list_folder(folder);

    ck_assert_msg(ended.status == 0 && !*ended.errors, "%s ended with %d: %.2000s", arguments[0],
                  ended.status, ended.errors);
    ck_assert_uint_eq(traces->len, 1);
    if (outcome)
        *outcome = ended;
    return g_strdup(traces->pdata[0]);
}

char *output_of(const char *const *arguments)
{
    struct outcome outcome = run_program(arguments, NULL, NULL);

    ck_assert_msg(outcome.status == 0, "%s ended with %d: %.2000s", arguments[0], outcome.status,
                  outcome.errors);
    return outcome.output;
}
