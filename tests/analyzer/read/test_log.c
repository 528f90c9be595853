/* A test runner's log says which test ran when, whatever state the file is in. */
#include "analyzer/read/test_log.h"

#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/support/test.h"

static struct test_log *log_of(const char *text)
{
    char *folder = scratch_folder();

    ck_assert(g_file_set_contents(g_build_filename(folder, "cudatrace.tests", NULL), text, -1, NULL));
    return test_log_open(g_build_filename(folder, "any.ctrace", NULL));
}

static const char *name_at(struct test_log *log, uint64_t time)
{
    const struct test *test = test_log_get(log, test_log_find(log, time));

    return test ? test->name : "(none)";
}

TEST(each_time_has_its_test_in_any_order)
{
    GString *text = g_string_new(NULL);

    for (unsigned i = 1; i <= 100; i++)
        g_string_append_printf(text, "%u\t\ttest_%u\n%u\t\t\n", i * 10, i, i * 10 + 5);

    struct test_log *log = log_of(text->str);
    for (unsigned step = 0; step < 1020; step++) {
        unsigned time = step * 7 % 1020;
        bool is_in_test = time >= 10 && time < 1005 && time % 10 < 5;

        ck_assert_str_eq(name_at(log, time), is_in_test ? g_strdup_printf("test_%u", time / 10) : "(none)");
    }
    ck_assert(!test_log_has_ended(log));
}

TEST(a_test_names_what_it_allows_and_the_runner_its_end)
{
    struct test_log *log = log_of("10\tlifetime,stream-race\tt[a b]\n20\tend\t\n");

    ck_assert(g_strv_equal((const char *const *)test_log_get(log, test_log_find(log, 10))->allowed,
                           STRINGS("lifetime", "stream-race")));
    ck_assert_str_eq(name_at(log, 19), "t[a b]");
    ck_assert_str_eq(name_at(log, 20), "(none)");
    ck_assert(test_log_has_ended(log));
}

TEST(empty_cut_and_garbled_logs_are_read_as_far_as_they_go)
{
    ck_assert_str_eq(name_at(log_of(""), 5), "(none)");
    ck_assert_str_eq(name_at(log_of("\n\n"), 5), "(none)");
    ck_assert_str_eq(name_at(log_of("1\t\twhole\n2\t\tcu"), 5), "whole");
    ck_assert_str_eq(name_at(log_of("no\xfftime\n"), 5), "no\uFFFDtime");
}
