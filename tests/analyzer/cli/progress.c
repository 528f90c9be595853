/* The progress line. A stalled disassembler makes the work as long as a test needs it. */
#include "tests/analyzer/judge.h"
#include "tests/support/files.h"
#include "tests/support/nvdisasm.h"
#include "tests/support/tracing.h"

#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

static char *trace_with_code(void)
{
    g_autofree char *folder = scratch_folder();

    /* Code that cannot be read stays in the packed trace. */
    run_cudatrace_with("CUDATRACE_NVDISASM=/nonexistent",
                       STRINGS("run", "--dir", folder, built_path("tests/probes/shared"), "racing_kernels"));
    return list_folder(list_folder(folder)->pdata[0])->pdata[0];
}

/* Until `text` has come, or to the end if that is NULL. */
static void read_terminal(int terminal, GString *received, const char *text)
{
    char bytes[256];

    for (ssize_t count;
         !(text && strstr(received->str, text)) && (count = read(terminal, bytes, sizeof bytes)) > 0;)
        g_string_append_len(received, bytes, count);
}

/* What stays visible, without the spaces at the ends of lines. */
static char *screen_after(const char *received)
{
    g_auto(GStrv) lines = g_strsplit(received, "\n", -1);

    for (char **line = lines; *line; line++) {
        size_t column = 0, length = 0;

        for (const char *at = *line; *at; at++) {
            if (*at == '\r')
                column = 0;
            else
                (*line)[column++] = *at;
            length = MAX(length, column);
        }
        (*line)[length] = '\0';
        g_strchomp(*line);
    }
    return g_strjoinv("\n", lines);
}

static const struct {
    const char *command, *more[2];
    unsigned short columns;
    const char *line;
} commands[] = {
    {"analyze", {NULL}, 80, "\rcudatrace: disassembling kernels\r"},
    {"analyze", {"absent", "-j2"}, 80, "\rcudatrace: 1 of 2 traces done; disassembling kernels\r"},
    {"pack", {"-o", "packed.ctrace"}, 80, "\rcudatrace: disassembling kernels\r"},
    {"kernels", {NULL}, 20, "\rcudatrace: disassem\r"},
};

TABLE_TEST(a_terminal_shows_long_work_and_keeps_no_trace_of_it, commands)
{
    g_autofree char *folder = scratch_folder();
    const char *stalling =
        with_nvdisasm_script("for i in $(seq 1000); do [ -e go ] || sleep 0.1; done; exec \"$real\" \"$@\"");
    const char *const *line = STRINGS(built_path("bin/cudatrace"), commands[row].command, trace_with_code(),
                                      commands[row].more[0], commands[row].more[1]);
    struct outcome plain = run_program(line, STRINGS(with_nvdisasm()), folder);
    g_autoptr(GString) received = g_string_new(NULL);
    gint64 start = g_get_monotonic_time();
    int terminal;
    pid_t child = forkpty(&terminal, NULL, NULL, &(struct winsize){.ws_col = commands[row].columns});

    ck_assert_int_ge(child, 0);
    if (!child) {
        if (chdir(folder) == 0 && putenv((char *)stalling) == 0 && setenv("NO_COLOR", "1", true) == 0)
            execv(line[0], (char *const *)line);
        _exit(EXIT_FAILURE);
    }
    read_terminal(terminal, received, "\r");
    ck_assert_int_ge(g_get_monotonic_time() - start, G_USEC_PER_SEC);
    read_terminal(terminal, received, commands[row].line);
    assert_contains(received->str, commands[row].line);

    ck_assert(g_file_set_contents(g_build_filename(folder, "go", NULL), "", 0, NULL));
    read_terminal(terminal, received, NULL);
    ck_assert_int_eq(waitpid(child, NULL, 0), child);
    ck_assert_str_eq(screen_after(received->str), g_strconcat(plain.errors, plain.output, NULL));
}

TEST(a_pipe_gets_no_progress)
{
    const char *slow = with_nvdisasm_script("sleep 1.5; exec \"$real\" \"$@\"");
    struct outcome outcome = run_cudatrace_with(slow, STRINGS("analyze", trace_with_code()));

    assert_contains(outcome.output, "[stream-race]");
    ck_assert_str_eq(outcome.errors, "");
}

TEST(the_fraction_read_grows_and_starts_again)
{
    g_autofree char *image =
        g_strconcat("PROBE_KERNEL_IMAGE=", built_path("tests/probes/kernel.cubin"), NULL);
    g_autofree char *path =
        trace_of_program(STRINGS("env", image, built_path("tests/probes/shared"), "many_threads"), NULL);
    struct trace *trace = trace_open(path, NULL);
    float fraction = 0;

    while (trace_next(trace)) {
        ck_assert_float_ge(trace_fraction_read(trace), fraction);
        fraction = trace_fraction_read(trace);
    }
    ck_assert(fraction > 0.5 && fraction <= 1);
    trace_rewind(trace);
    ck_assert_float_eq(trace_fraction_read(trace), 0);
}
