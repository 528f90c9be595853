/* Jobs from the recorder to the verdict, on the stand-in NCCL. tests/fixtures/rank.c explains the scripts. */
#include "tests/analyzer/job/ranks.h"
#include "tests/support/files.h"

/* Starts $0 ranks of the command that follows, and waits for them. */
static const char launcher[] =
    "for r in $(seq 0 $(($0 - 1))); do RANK=$r LOCAL_RANK=$r WORLD_SIZE=$0 \"$@\" & "
    "pids=\"$pids $!\"; done; for pid in $pids; do wait $pid || exit; done";

/* Gives the folder of the traces. */
static char *record_job(const char *size, const char *first_script, const char *other_script)
{
    const char *mode = strstr(first_script, "capture") ? "STANDIN_NCCL_ALONE=1" : NULL;
    g_autofree char *preload = g_strconcat("LD_PRELOAD=", built_path("lib/libcudatrace.so"), NULL);
    char *folder = scratch_folder();
    struct outcome outcome =
        run_program(STRINGS("sh", "-c", launcher, size, "env", preload, "CUDATRACE_DIR=.",
                            built_path("standin/nccl/rank"), first_script, other_script),
                    STRINGS(mode), folder);

    ck_assert_msg(!outcome.status && !*outcome.errors, "status %d: %s", outcome.status, outcome.errors);
    return folder;
}

static const struct {
    const char *first, *other, *findings;
} jobs[] = {
    {"init_plain all_reduce bcast sync destroy", "init all_reduce_config broadcast sync destroy", CLEAN},
    {"init all_reduce_looked_up sync", "init count=1 all_reduce sync", MISMATCH},
    {"init count=0 all_reduce count=4 all_gather sync", "init count=4 all_gather sync", CLEAN},
    /* A refused call takes its group with it, and the numbers are used again. */
    {"init { gather type=99 all_reduce } type=7 scatter sync", "init scatter sync", CLEAN},
    {"init { { reduce } all_to_all } sync", "init reduce all_to_all sync", CLEAN},
    /* The handles of reductions that a program makes differ between ranks. */
    {"init op=100 all_reduce sync", "init op=200 all_reduce sync", CLEAN},
    {"init split comm=1 all_reduce sync", "init split comm=1 op=2 all_reduce sync", MISMATCH},
    {"init { split } comm=1 all_reduce sync", "init split comm=1 op=2 all_reduce sync", MISMATCH},
    {"init split comm=1 all_reduce sync", "init colour=1 split comm=1 broadcast sync", CLEAN},
    {"init colour=-1 split colour=0 split comm=2 all_reduce sync",
     "init split split comm=2 count=1 all_reduce sync", MISMATCH},
    {"blocking=0 init ready split ready comm=1 ready all_reduce ready sync",
     "blocking=0 init ready split ready comm=1 ready type=2 all_reduce ready sync", MISMATCH},
    /* A capture makes no call, and each launch makes them all again, equal ones included. */
    {"init capture all_reduce all_reduce count=8 bcast captured replay replay sync destroy",
     "init repeat count=256 all_reduce all_reduce count=8 bcast again sync destroy", CLEAN},
    {"init capture all_reduce captured replay replay sync destroy", "init all_reduce sync destroy", MISSING},
    {"init capture { peer=1 send receive } captured replay sync", "init { receive count=8 send } sync",
     MISMATCH},
    {"init capture all_reduce captured replay stream=1 read sync", "init all_reduce sync", RACE},
    {"init peer=1 send send sync destroy", "init receive sync destroy", MISSING},
};

TABLE_TEST(two_ranks_get_their_verdict, jobs)
{
    json_t *report = report_on_trace(record_job("2", jobs[row].first, jobs[row].other));

    ck_assert_str_eq(findings_without_notes(report), jobs[row].findings);
}

TEST(one_process_may_hold_several_ranks)
{
    const char *folder = record_job(
        "1", "init_all { all_reduce comm=1 stream=1 to=4096 from=4096 count=8 all_reduce } sync", NULL);
    const char *message = text_at(report_on_trace(folder), "findings/0/message");

    assert_contains(message, "rank 1 disagrees with rank 0 on the count");
}

/* A block is 1024 bytes. Rank 0 of 2 makes the call, and then touches one byte from another stream. */
static const struct {
    const char *call, *touch;
    bool races;
} touches[] = {
    {"to=4096 all_reduce", "from=5119 read", true},
    {"to=4096 all_reduce", "from=5120 read", false},
    {"to=4096 all_reduce", "from=0 read", false},
    {"to=4096 all_reduce", "to=1023 write", true},
    {"to=4096 root=1 reduce", "to=4096 write", false},
    {"to=4096 reduce", "from=4096 read", true},
    {"bcast", "from=0 read", false},
    {"root=1 bcast", "from=0 read", true},
    {"to=4096 root=1 broadcast", "to=0 write", false},
    {"to=4096 all_gather", "from=6143 read", true},
    {"all_gather", "from=1023 read", false},
    {"all_gather", "from=1024 read", true},
    {"to=4096 reduce_scatter", "to=2047 write", true},
    {"to=4096 reduce_scatter", "from=5120 read", false},
    {"to=4096 all_to_all", "from=6143 read", true},
    {"to=4096 gather", "from=6143 read", true},
    {"to=4096 root=1 gather", "from=4096 read", false},
    {"to=4096 scatter", "to=2047 write", true},
    {"scatter", "from=0 read", false},
    {"{ all_reduce from=8192 to=8192 all_reduce }", "from=8192 read", true},

    {"blocking=0 init comm=1 ready all_reduce ready", "from=0 read", true},
    /* The kernel polls, which is no reason to doubt a race on what comes behind it. */
    {"all_reduce to=9000 write", "from=9000 read", true},
    {"all_reduce sync", "from=0 read", false},
};

TABLE_TEST(the_buffers_of_a_call_are_exact, touches)
{
    g_autofree char *first =
        g_strconcat("init ", touches[row].call, " stream=1 ", touches[row].touch, " sync", NULL);
    g_autofree char *other = g_strconcat("init ", touches[row].call, " sync", NULL);

    ck_assert_str_eq(findings_without_notes(report_on_trace(record_job("2", first, other))),
                     touches[row].races ? RACE : CLEAN);
}

TEST(a_send_reads_and_a_receive_writes)
{
    const char *folder =
        record_job("2", "init peer=1 send stream=1 write sync", "init receive stream=1 read sync");

    ck_assert_str_eq(findings_without_notes(report_on_trace(folder)), RACE "; " RACE);
}

TEST(a_race_in_a_group_names_the_call_that_gave_the_buffer)
{
    json_t *report =
        report_on_trace(record_job("1", "init { send to=4096 receive } stream=1 from=4096 read sync", NULL));
    json_t *alone =
        report_on_trace(record_job("1", "init send sync to=4096 receive stream=1 from=4096 read sync", NULL));

    assert_contains(text_at(report, "findings/0/sites/1/detail"), "receive, the receive buffer");
    ck_assert_int_eq(number_at(report, "findings/0/sites/1/stack/0/line"),
                     number_at(alone, "findings/0/sites/1/stack/0/line"));
}

TEST(the_unique_id_is_in_no_trace)
{
    g_autoptr(GPtrArray) traces = list_folder(record_job("1", "init_plain all_reduce sync", NULL));
    g_autofree char *bytes = NULL;
    size_t size;

    ck_assert(g_file_get_contents(traces->pdata[0], &bytes, &size, NULL));
    ck_assert_ptr_nonnull(memmem(bytes, size, "ncclCommInitRank", strlen("ncclCommInitRank")));
    ck_assert_ptr_null(memmem(bytes, size, "secret-id", strlen("secret-id")));
}

/* A call that bypasses the wrappers is what a statically linked NCCL makes. */
TEST(kernels_without_a_recorded_call_are_not_checked)
{
    const char *folder = record_job("1", "init all_reduce_unseen sync", NULL);

    assert_contains(cudatrace("analyze", folder).output, "NCCL kernels with no recorded call");
}
