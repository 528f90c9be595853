/* An entry point newer than the recorder casts doubt only on conflicts that it could have ordered. */
#include "tests/analyzer/judge.h"
#include "tests/support/files.h"

static void unknown_call_on(uint64_t stream)
{
    uint64_t words[] = {BUFFER, stream};
    struct call *call = unmodelled_call();

    call->tail = g_memdup2(words, sizeof words);
    call->tail_size = sizeof words;
}

static void race_after_a_call_on(uint64_t stream, bool is_finished)
{
    new_program();
    unknown_call_on(stream);
    if (is_finished)
        sync_stream(stream);
    fill(BUFFER, STREAM_A);
    fill(BUFFER, STREAM_B);
}

static const struct {
    uint64_t stream;
    bool is_finished;
    const char *findings;
} earlier_calls[] = {{STREAM_A, false, LIKELY_RACE}, {STREAM_A, true, RACE}, {STREAM_C, false, RACE}};

TABLE_TEST(a_wait_may_last_until_the_host_has_seen_the_other_side, earlier_calls)
{
    race_after_a_call_on(earlier_calls[row].stream, earlier_calls[row].is_finished);
    sync_stream(STREAM_B);
    sync_stream(STREAM_A);
    assert_findings(earlier_calls[row].findings);
}

TABLE_TEST(a_wait_may_be_ended_by_another_unknown_call, earlier_calls)
{
    race_after_a_call_on(earlier_calls[row].stream, earlier_calls[row].is_finished);
    unknown_call_on(STREAM_B);
    sync_context();
    assert_findings(earlier_calls[row].findings);
}

TEST(a_wait_that_nothing_could_have_ended_orders_nothing)
{
    race_after_a_call_on(STREAM_A, false);
    sync_context();
    assert_findings(RACE);
}

TEST(opaque_work_is_listed_and_orders_nothing)
{
    new_program();
    fill(BUFFER, STREAM_A);
    on_stream("cuMemBatchDecompressAsync", TRACE_OP_OPAQUE_WORK, STREAM_B, 0);
    fill(BUFFER, STREAM_B);
    assert_findings(RACE);
    ck_assert_int_eq(unchecked_count("unmodelled-calls"), 1);
}

TEST(a_directly_linked_newer_host_function_is_known)
{
    struct outcome outcome = cudatrace("run", "--fail-on=warning", "--", built_path("tests/probes/shared"),
                                       "hands_over_by_a_newer_host_function");

    ck_assert_msg(outcome.status == 0, "%.2000s", outcome.errors);
}
