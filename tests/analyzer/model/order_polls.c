/* A host that polls memory which queued work writes, and one that merely forgot to wait. */
#include "tests/analyzer/judge.h"

enum {
    FLAG_SIZE = 4
};

static void copy_flag(void)
{
    sized(copy_async(PINNED, OTHER_BUFFER, STREAM_A), FLAG_SIZE);
}

static void set_flag(void)
{
    sized(fill(PINNED, STREAM_A), FLAG_SIZE);
}

static void store_flag(void)
{
    struct access flag = certain(ACCESS_WRITE, PINNED, FLAG_SIZE);

    launch_inferred_on(PINNED, STREAM_A, 0, &flag);
}

static void copy_flag_on_third_stream(void)
{
    record_on(EVENT, STREAM_A);
    wait_event(STREAM_C, EVENT);
    sized(copy_async(PINNED, OTHER_BUFFER, STREAM_C), FLAG_SIZE);
}

static void (*const flag_writers[])(void) = {copy_flag, set_flag, store_flag, copy_flag_on_third_stream};

TABLE_TEST(a_flag_between_the_two_makes_the_race_a_warning, flag_writers)
{
    new_program();
    fill(BUFFER, STREAM_A);
    flag_writers[row]();
    fill(BUFFER, STREAM_B);
    assert_findings(LIKELY_RACE);
    assert_says("why", "may have polled");
}

TABLE_TEST(a_flag_before_or_after_both_does_not, flag_writers)
{
    new_program();
    flag_writers[row]();
    fill(BUFFER, STREAM_A);
    fill(BUFFER, STREAM_B);
    flag_writers[row]();
    assert_findings(RACE);
}

TEST(an_upload_is_no_flag)
{
    new_program();
    fill(BUFFER, STREAM_A);
    sized(copy_async(OTHER_BUFFER, PINNED, STREAM_A), FLAG_SIZE);
    fill(BUFFER, STREAM_B);
    assert_findings(RACE);
}

TEST(nor_is_a_download_of_more_than_a_word)
{
    new_program();
    fill(BUFFER, STREAM_A);
    sized(copy_async(PINNED, OTHER_BUFFER, STREAM_A), 12);
    fill(BUFFER, STREAM_B);
    assert_findings(RACE);
}

TEST(nor_the_download_that_races)
{
    new_program();
    copy_flag();
    fill(OTHER_BUFFER, STREAM_B);
    assert_findings(RACE);
}

static void new_guarded_program(void)
{
    new_program();
    program_header()->flags |= TRACE_FILE_EXACT | TRACE_FILE_GUARDS;
    fill(BUFFER, STREAM_A);
}

static void poll(uint64_t address)
{
    cpu(TRACE_HOST_READ, address);

    const struct call *loop = cpu(TRACE_HOST_READ, address);
    for (int i = 0; i < 3; i++)
        from_line_of(cpu(TRACE_HOST_READ, address), loop);
}

TEST(guards_show_that_nobody_read_the_flag)
{
    new_guarded_program();
    copy_flag();
    fill(BUFFER, STREAM_B);
    assert_findings(RACE);
}

TEST(unless_they_gave_up)
{
    new_guarded_program();
    copy_flag();
    cpu(TRACE_HOST_UNGUARDED, PINNED);
    fill(BUFFER, STREAM_B);
    assert_findings(LIKELY_RACE);
}

TABLE_TEST(guards_show_a_polling_loop, flag_writers)
{
    new_guarded_program();
    copy_async(OTHER_PINNED, BUFFER, STREAM_A);
    flag_writers[row]();
    poll(PINNED);
    cpu(TRACE_HOST_READ, OTHER_PINNED);
    fill(BUFFER, STREAM_B);
    assert_findings(UNDECIDED_ACCESS "; " UNDECIDED_ACCESS "; " UNDECIDED);
    fill(BUFFER, STREAM_A);
    ck_assert_str_eq(findings_without_notes(report_on_program()), RACE);
}

TEST(even_on_the_end_of_a_large_download)
{
    new_guarded_program();
    copy_async(PINNED, BUFFER, STREAM_A);
    poll(PINNED + BUFFER_SIZE - 1);
    fill(BUFFER, STREAM_B);
    assert_findings(UNDECIDED_ACCESS "; " UNDECIDED);
}

TEST(a_loop_over_a_download_is_no_poll)
{
    new_guarded_program();
    copy_async(PINNED, BUFFER, STREAM_A);

    const struct call *loop = cpu(TRACE_HOST_READ, PINNED);
    for (uint64_t i = 1; i < 8; i++)
        from_line_of(cpu(TRACE_HOST_READ, PINNED + i), loop);
    assert_findings(EARLY_READ);
}

TEST(one_read_of_a_word_is_early_but_may_excuse_the_work_before_it)
{
    new_guarded_program();
    copy_flag();
    cpu(TRACE_HOST_READ, PINNED);
    assert_findings(EARLY_READ);
    fill(BUFFER, STREAM_B);
    assert_findings(EARLY_READ "; " LIKELY_RACE);
}

TEST(pool_memory_may_be_freed_after_a_poll)
{
    new_program();
    with_memory("cuMemAllocAsync", TRACE_OP_ALLOCATE, NEW_BUFFER, BUFFER_SIZE, TRACE_MEMORY_POOL);
    fill(NEW_BUFFER, STREAM_A);
    copy_flag();
    release(NEW_BUFFER);
    assert_findings("warning lifetime/free-while-in-use");
}

TEST(a_free_is_judged_against_every_user)
{
    struct access write = certain(ACCESS_WRITE, NEW_BUFFER, 64);

    new_program();
    with_memory("cuMemAllocAsync", TRACE_OP_ALLOCATE, NEW_BUFFER, BUFFER_SIZE, TRACE_MEMORY_POOL);
    launch_inferred_on(NEW_BUFFER, STREAM_A, FOOTPRINT_ATTRIBUTED, &write);
    /* One newer user on its own stream does not use the pointer, and one on another is over. */
    launch_inferred_on(NEW_BUFFER + 8, STREAM_A, FOOTPRINT_ATTRIBUTED, NULL);
    sized(copy_sync(MANAGED, NEW_BUFFER + 64), 64);
    release(NEW_BUFFER);
    ck_assert_str_eq(findings_without_notes(report_on_program()), "error lifetime/free-while-in-use");
}
