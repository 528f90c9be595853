/* Too little memory gives a message and status 2, or the whole report. */
#include "tests/analyzer/judge.h"
#include "tests/support/files.h"

/* A sanitized analyzer cannot start under a limit on its addresses. */
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
static const char *const formats[] = {"json", "html"};

TABLE_TEST(no_limit_gives_a_signal_or_part_of_a_report, formats)
{
    int refusals = 0;

    new_program();
    for (int i = 0; i < 1000; i++) {
        fill(BUFFER, STREAM_A);
        fill(BUFFER, STREAM_B);
        sync_context();
    }

    char *trace = write_program(),
         *whole = cudatrace("analyze", "--format", formats[row], trace, trace).output;

    for (int mebibytes = 16;; mebibytes += mebibytes / 4) {
        g_autofree char *script = g_strdup_printf("ulimit -c 0; ulimit -v %d; exec \"$@\"", mebibytes << 10);
        struct outcome outcome =
            run_program(STRINGS("sh", "-c", script, "sh", built_path("bin/cudatrace"), "analyze", "--jobs=2",
                                "--format", formats[row], trace, trace),
                        NULL, scratch_folder());

        if (outcome.status == 1) {
            ck_assert(g_str_equal(outcome.output, whole));
            break;
        }
        ck_assert_msg(outcome.status == 2, "status %d at %d MiB: %s", outcome.status, mebibytes,
                      outcome.errors);
        assert_contains(outcome.errors, "memory");
        refusals++;
    }
    ck_assert_int_gt(refusals, 0);
}
#endif
