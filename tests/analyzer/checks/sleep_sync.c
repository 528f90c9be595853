/* Conflicts between threads that only a sleep kept apart. */
#include "tests/analyzer/judge.h"
#include "tests/support/python.h"
#include "trace/exact.h"

#define TIMING_ONLY "warning cross-thread/timing-only"

static void new_exact_program(void)
{
    new_program();
    program_header()->flags |= TRACE_FILE_EXACT;
}

static struct call *produce(uint64_t stream)
{
    fill(BUFFER, stream);
    return sync_stream(stream);
}

static struct call *worker_wakes_after(const struct call *wait)
{
    uint64_t began = wait->head.entry - 1;

    on_thread(WORKER);

    struct call *call = add_call("sleep", TRACE_OP_HOST_ORDER, 0);
    call->handles = (struct trace_handles){
        .object = began, .event = call->head.entry - 1, .device = 50, .flags = TRACE_HOST_ORDER_SLEPT};
    return call;
}

static const struct {
    uint64_t first, second;
    const char *findings;
} stream_pairs[] = {
    {STREAM_A, STREAM_B, TIMING_ONLY},     {STREAM_A, LEGACY, TIMING_ONLY},
    {BLOCKING_A, BLOCKING_B, TIMING_ONLY}, {PER_THREAD, PER_THREAD, TIMING_ONLY},
    {STREAM_A, STREAM_A, CLEAN},           {BLOCKING_A, LEGACY, CLEAN},
    {LEGACY, BLOCKING_A, CLEAN},
};

TABLE_TEST(a_sleep_orders_no_streams, stream_pairs)
{
    new_exact_program();
    worker_wakes_after(produce(stream_pairs[row].first));
    fill(BUFFER, stream_pairs[row].second);
    assert_findings(stream_pairs[row].findings);
}

TEST(a_plain_copy_after_a_sleep_is_judged_before_it_waits)
{
    new_exact_program();
    worker_wakes_after(produce(STREAM_A));
    copy_sync(PINNED, BUFFER);
    assert_findings(TIMING_ONLY);
    assert_says("why", "slept for 50 ms");
}

TEST(without_a_sleep_completion_counts_for_every_thread)
{
    new_exact_program();
    produce(STREAM_A);
    on_thread(WORKER);
    fill(BUFFER, STREAM_B);
    assert_findings(CLEAN);
}

TEST(news_of_the_wait_orders_the_sleeper)
{
    new_exact_program();

    struct call *wait = produce(STREAM_A);
    uint64_t heard = call_exit(wait);
    fill(OTHER_BUFFER, STREAM_A);
    worker_wakes_after(wait)->handles.object = heard;
    fill(BUFFER, STREAM_B);
    assert_findings(CLEAN);
}

TEST(the_sleeper_may_wait_for_the_gpu_itself)
{
    new_exact_program();
    worker_wakes_after(produce(STREAM_A));
    sync_stream(STREAM_A);
    fill(BUFFER, STREAM_B);
    assert_findings(CLEAN);
}

TEST(the_sleeper_may_wait_for_a_finished_event)
{
    new_exact_program();
    fill(BUFFER, STREAM_A);
    record_on(EVENT, STREAM_A);
    worker_wakes_after(sync_stream(STREAM_A));
    wait_event(STREAM_B, EVENT);
    fill(BUFFER, STREAM_B);
    assert_findings(CLEAN);
}

TEST(two_reads_around_a_sleep_do_not_conflict)
{
    new_exact_program();
    copy_async(PINNED, BUFFER, STREAM_A);
    worker_wakes_after(sync_stream(STREAM_A));
    copy_async(OTHER_PINNED, BUFFER, STREAM_B);
    assert_findings(CLEAN);
}

PYTHON_TEST(python_queues_and_futures_are_clean, PYTHON_SUPPORTED)
{
    const struct python *python = pythons(PYTHON_SUPPORTED)->pdata[row];
    g_autofree char *script = g_canonicalize_filename("tests/recorder/python/queues.py", NULL);

    for (const char *const *means = STRINGS("Queue", "SimpleQueue", "future"); *means; means++) {
        struct outcome outcome = cudatrace("run", "--exact", "--allow-incomplete", "--fail-on", "warning",
                                           "--", python->program, script, *means);

        ck_assert_msg(outcome.status == 0, "%s", outcome.errors);
    }
}
