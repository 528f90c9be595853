#include "tests/support/files.h"
#include "tests/support/test.h"

/* Only there to end a hang: a loaded machine must not fail a test. */
enum {
    TIMEOUT_SECONDS = 120
};

static SRunner *runner;

/* A file's constructors run one after another, so only the latest suite can be the right one. */
static Suite *suite_of(const char *file)
{
    static const char *latest_file;
    static Suite *latest;

    if (g_strcmp0(file, latest_file) != 0) {
        const char *name = strrchr(file, '/') + 1;

        latest_file = file;
        latest = suite_create(g_strndup(name, strcspn(name, ".")));
        if (!runner)
            runner = srunner_create(NULL);
        srunner_add_suite(runner, latest);
    }
    return latest;
}

void register_test(const TTest *test, int runs)
{
    TCase *test_case = tcase_create(test->name);

    tcase_set_timeout(test_case, TIMEOUT_SECONDS);
    tcase_add_unchecked_fixture(test_case, scratch_create, scratch_remove);
    tcase_add_loop_test(test_case, test, 0, runs);
    suite_add_tcase(suite_of(test->file), test_case);
}

int main(void)
{
    srunner_run_all(runner, CK_ENV);
    return srunner_ntests_failed(runner) || !srunner_ntests_run(runner);
}
