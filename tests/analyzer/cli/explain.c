/* cudatrace explain, and docs/rules.md behind it. */
#include "analyzer/findings/rule_docs.h"
#include "tests/analyzer/judge.h"

REPEATED_TEST(every_rule_has_prose_and_both_examples, RULE_COUNT)
{
    const char *kind = kind_names[rules[row].kind], *name = rules[row].name;
    struct outcome outcome = cudatrace("explain", g_strconcat(kind, "/", name, NULL));
    const char *pair = rules[row].kind == KIND_LOST_OVERLAP ? "// Slow\n.+;.*// Overlapped\n.+;"
                                                            : "// Wrong\n.+;.*// Right\n.+;";

    ck_assert_int_eq(outcome.status, 0);
    ck_assert(g_str_has_prefix(outcome.output, g_strdup_printf("%s [%s]\n", kind, name)));
    ck_assert_msg(g_regex_match_simple(pair, outcome.output, G_REGEX_DOTALL, 0), "%s", outcome.output);
    ck_assert_msg(!g_regex_match_simple("`|##|\\]\\(", outcome.output, 0, 0), "%s", outcome.output);
    ck_assert_uint_gt(strlen(manual_gist(row)), 10);
    assert_contains(outcome.output, "a and b are streams");
    assert_contains(cudatrace("explain", kind).output, name);
    assert_contains(cudatrace("explain").output, name);
}

TEST(the_page_describes_no_other_rule)
{
    char *page;

    ck_assert(g_file_get_contents("docs/rules.md", &page, NULL, NULL));
    ck_assert_uint_eq(g_strv_length(g_strsplit(page, "\n### ", -1)) - 1, RULE_COUNT);
}

TEST(a_name_that_two_kinds_share_gives_both)
{
    const char *text = cudatrace("explain", "Stream-Race").output;

    assert_contains(text, "unsynchronized-kernel [stream-race]\n  One thread");
    assert_contains(text, "cross-thread [stream-race]\n  Two host threads");
}

TEST(a_kind_lists_only_its_rules)
{
    ck_assert_ptr_null(strstr(cudatrace("explain", "lifetime").output, "stream-race"));
}

static const char *const typos[][2] = {
    {"steam-race", "did you mean stream-race?"},
    {"use_after_free", "did you mean use-after-free?"},
    {"lifetmie", "did you mean lifetime?"},
    {"mismatch", "did you mean context-mismatch or device-mismatch or collective-mismatch?"},
    {"lifetime/host-read", "did you mean host-read?"},
    {"zzzzzz", "'cudatrace explain' lists them"},
    {"", "'cudatrace explain' lists them"},
};

TABLE_TEST(a_typo_gets_a_suggestion, typos)
{
    struct outcome outcome = cudatrace("explain", typos[row][0]);

    ck_assert_int_eq(outcome.status, 2);
    ck_assert_str_eq(outcome.output, "");
    assert_contains(outcome.errors, typos[row][1]);
}

TEST(the_report_points_here_if_it_lists_a_finding)
{
    new_program();
    sync_event(EVENT);

    char *trace = write_program();
    assert_contains(cudatrace("analyze", "--show=notes", trace).output,
                    "'cudatrace explain unrecorded-event'");
    ck_assert_ptr_null(strstr(cudatrace("analyze", trace).output, "explain"));
}
