/* With a test runner's log beside it, a PyTorch trace's findings go to the test that ran. */
#include "analyzer/report/json_values.h"
#include "tests/analyzer/judge.h"
#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/support/test.h"
#include "tests/support/tracing.h"

#define RACY_TRACE "tests/traces/torch_training.prefetch_without_wait.ctrace"

static json_t *failures_with_log(const char *log, int status)
{
    char *folder = scratch_folder();

    output_of(STRINGS("cp", RACY_TRACE, folder));
    ck_assert(g_file_set_contents(g_build_filename(folder, "cudatrace.tests", NULL), log, -1, NULL));

    struct outcome outcome = cudatrace("analyze", "--format", "tests", "--allow-incomplete", folder);
    ck_assert_msg(outcome.status == status, "%s", outcome.errors);
    return json_object_get(json_loads(outcome.output, 0, NULL), "failures");
}

TEST(a_finding_fails_the_test_that_ran)
{
    json_t *failure = json_array_get(failures_with_log("1\t\tearlier\n2\tlifetime\tguilty\n", 1), 0);

    ck_assert_str_eq(text_in(failure, "test"), "guilty");
    ck_assert(strstr(text_in(failure, "text"), "[stream-race]"));
    ck_assert(strstr(text_in(failure, "text"), "  test   guilty\n"));
}

TEST(a_finding_between_tests_fails_no_test)
{
    json_t *failure = json_array_get(failures_with_log("1\t*\tearlier\n2\t\t\n", 1), 0);

    ck_assert(json_is_null(json_object_get(failure, "test")));
    ck_assert(strstr(text_in(failure, "text"), "[stream-race]"));
}

TEST(a_provoked_finding_fails_nothing)
{
    json_t *failures = failures_with_log("1\tstream-race\tprovoking\n", 0);

    ck_assert(json_is_array(failures));
    ck_assert_uint_eq(json_array_size(failures), 0);
}
