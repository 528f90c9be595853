/* When the text report has colour. */
#include "tests/analyzer/judge.h"
#include "tests/support/files.h"

#include <pty.h>
#include <unistd.h>

#define BUGGY recorded_trace("lifetime.double_free")

static const struct {
    const char *option, *variable;
    bool has_color;
} on_a_terminal[] = {
    {NULL, NULL, true},         {NULL, "NO_COLOR=", true},      {NULL, "NO_COLOR=1", false},
    {NULL, "TERM=dumb", false}, {"--color=never", NULL, false}, {"--color=always", "NO_COLOR=1", true},
};

TABLE_TEST(options_and_variables_decide, on_a_terminal)
{
    int terminal, device;
    char first;

    ck_assert_int_eq(openpty(&terminal, &device, NULL, NULL, NULL), 0);
    run_program(STRINGS(built_path("bin/cudatrace"), "analyze", "-o", ttyname(device), BUGGY,
                        on_a_terminal[row].option),
                STRINGS("TERM=xterm", on_a_terminal[row].variable), NULL);
    ck_assert_int_eq(read(terminal, &first, 1), 1);
    ck_assert_int_eq(first, on_a_terminal[row].has_color ? '\033' : 'e');
}

TEST(a_pipe_has_none_and_color_changes_no_word)
{
    char *plain = run_program(STRINGS(built_path("bin/cudatrace"), "analyze", "--no-source", BUGGY),
                              STRINGS("TERM=xterm"), NULL)
                      .output;
    char *colored = cudatrace("analyze", "--color=always", "--no-source", BUGGY).output;

    assert_contains(colored, "\033[1;31merror:\033[m");
    ck_assert_str_eq(
        g_regex_replace_literal(g_regex_new("\033\\[[0-9;]*m", 0, 0, NULL), colored, -1, 0, "", 0, NULL),
        plain);
}
