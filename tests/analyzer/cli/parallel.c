/* Several traces at a time. */
#include "analyzer/cli/command.h"
#include "analyzer/cli/thread_pool.h"
#include "tests/analyzer/double_free.h"
#include "tests/analyzer/judge.h"
#include "tests/support/files.h"
#include "tests/support/nvdisasm.h"

#include <semaphore.h>

enum {
    JOB_COUNT = 4
};

struct relay {
    sem_t may_go_on[JOB_COUNT];
    GString *turns;
};

/* Each job waits for the next, so they must all run at once, and they get ready in the wrong order. */
static void pass_backwards(struct task *task, unsigned number, void *data)
{
    struct relay *relay = data;

    if (number + 1 < JOB_COUNT)
        sem_wait(&relay->may_go_on[number]);
    say("%u", number);
    if (number)
        sem_post(&relay->may_go_on[number - 1]);
    if (number == 2)
        return;
    task_begin_turn(task);
    g_string_append_printf(relay->turns, "%u", number);
    task_end_turn(task);
}

TEST(jobs_run_at_once_but_speak_and_take_turns_in_order)
{
    struct relay relay = {.turns = g_string_new(NULL)};
    g_autofree char *path = g_build_filename(scratch_folder(), "errors", NULL);
    g_autofree char *said = NULL;

    for (int i = 0; i < JOB_COUNT; i++)
        sem_init(&relay.may_go_on[i], 0, 0);
    ck_assert(freopen(path, "w", stderr));
    run_tasks(JOB_COUNT, JOB_COUNT, pass_backwards, &relay);
    ck_assert(fflush(stderr) == 0 && g_file_get_contents(path, &said, NULL, NULL));
    ck_assert_str_eq(said, "cudatrace: 0\ncudatrace: 1\ncudatrace: 2\ncudatrace: 3\n");
    ck_assert_str_eq(relay.turns->str, "013");
}

static const char *const formats[] = {"--show=notes", "--format=json"};

TABLE_TEST(the_number_of_jobs_changes_no_byte, formats)
{
    g_autofree char *program = build_double_free("app", "-g");
    g_autofree char *folder = g_path_get_dirname(program);
    g_autofree char *raw = trace_of_build("app", "-g");
    g_autofree char *recorded = g_canonicalize_filename("tests/traces", NULL);
    struct outcome outcomes[2];

    for (int i = 0; i < 2; i++)
        outcomes[i] = cudatrace("analyze", i ? "--jobs=8" : "-j1", formats[row], "--debug-dir", folder, raw,
                                raw, "absent", raw, recorded, program, "/dev/null");
    ck_assert(outcomes[0].status == 1 && outcomes[1].status == 1);
    assert_contains(outcomes[0].output, "stream-race");
    assert_contains(outcomes[0].errors, "not a cudatrace trace");
    ck_assert(g_str_equal(outcomes[0].output, outcomes[1].output));
    ck_assert_str_eq(outcomes[0].errors, outcomes[1].errors);
}

TEST(ranks_are_all_packed_after_one_run_of_nvdisasm)
{
    const char *only_once = with_nvdisasm_script("mkdir \"$0.ran\" && exec \"$real\" \"$@\"");
    g_autofree char *folder = scratch_folder();
    struct outcome outcome =
        run_cudatrace_with(only_once, STRINGS("run", "-j4", "--dir", folder, "sh", "-c",
                                              "for rank in 1 2 3 4 5 6; do \"$0\" racing_kernels; done",
                                              built_path("tests/probes/shared")));
    g_autoptr(GPtrArray) traces = list_folder(list_folder(folder)->pdata[0]);

    assert_contains(outcome.errors, "[stream-race]");
    ck_assert_uint_eq(traces->len, 6);
    for (guint i = 0; i < traces->len; i++)
        ck_assert_uint_eq(trace_definitions(trace_open(traces->pdata[i], NULL), TRACE_FOOTPRINT)->len, 2);
}
