/* Whether the process behind a trace has exited, has died or still runs. */
#include "tests/analyzer/judge.h"
#include "tests/support/files.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#define assert_state(trace, expected)                                                                        \
    ck_assert_str_eq(text_at(report_on_trace(trace), "traces/0/state"), expected)

/* A raw trace that has not reached its exit. */
static char *trace_of(const char *host, uint32_t pid, uint32_t flags)
{
    char *path = g_build_filename(scratch_folder(), "app.ctrace", NULL);
    struct trace_header *header;
    size_t size;

    ck_assert(g_file_get_contents("tests/frozen/v1/raw.ctrace", (char **)&header, &size, NULL));
    header->flags = flags;
    header->pid = pid;
    g_strlcpy(header->host, host, sizeof header->host);
    ck_assert(g_file_set_contents(path, (char *)header, (gssize)size, NULL));
    return path;
}

static char *own_trace(void)
{
    return trace_of(g_get_host_name(), getpid(), 0);
}

static char *held_like_a_recorder(char *path)
{
    int fd = open(path, O_RDWR | O_CLOEXEC);

    ck_assert(mmap(NULL, TRACE_HEADER_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) != MAP_FAILED);
    close(fd);
    return path;
}

TEST(a_process_runs_only_if_it_holds_the_trace)
{
    char *trace = own_trace();

    assert_state(trace, "died");
    assert_state(held_like_a_recorder(trace), "running");
}

TEST(a_process_may_know_itself_by_another_id)
{
    assert_state(held_like_a_recorder(trace_of(g_get_host_name(), UINT32_MAX, 0)), "running");
}

TEST(a_copy_of_a_live_trace_cannot_tell)
{
    assert_state(packed_copy(held_like_a_recorder(own_trace()), NULL), "unknown");
    assert_state(own_trace(), "unknown");
}

TEST(a_trace_from_elsewhere_cannot_tell)
{
    char *trace = trace_of("some.other.host", getpid(), 0);
    const char *text = cudatrace("analyze", trace).output;

    assert_state(trace, "unknown");
    assert_contains(text, "did not exit cleanly, or was still running");
}

TEST(a_stopped_recorder_cannot_tell)
{
    assert_state(trace_of(g_get_host_name(), getpid(), TRACE_FILE_STOPPED), "unknown");
}

TEST(packing_remembers_a_death)
{
    assert_state(packed_copy(own_trace(), "--scrub"), "died");
}

static const struct {
    const char *scenario, *state, *field;
    int value;
    const char *words;
} ends[] = {
    {"killed_in_a_call", "died", "traces/0/signal", SIGKILL, "in cuMemcpyHtoD"},
    {"aborts", "died", "traces/0/signal", SIGABRT, "did not exit cleanly: killed by signal 6"},
    {"skips_exit_handlers", "died", "traces/0/exit_status", 0, "did not exit cleanly: ended with status 0"},
    {"one_call", "exited", "traces/0/unfinished_omitted", 0, " events\n"},
};

TABLE_TEST(run_keeps_how_its_child_ended, ends)
{
    char *folder = scratch_folder();
    struct outcome run =
        cudatrace("run", "--dir", folder, built_path("tests/probes/shared"), ends[row].scenario);
    json_t *report = report_on_trace(folder);

    assert_contains(run.errors, ends[row].words);
    ck_assert_str_eq(text_at(report, "traces/0/state"), ends[row].state);
    ck_assert_int_eq(number_at(report, ends[row].field), ends[row].value);
}
