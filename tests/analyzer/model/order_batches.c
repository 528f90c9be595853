/* The copies of a batch are ordered with their stream, but not with each other. */
#include "tests/analyzer/judge.h"

enum {
    BEGINS = TRACE_COPY_BEGINS_BATCH,
    CONTINUES = TRACE_COPY_CONTINUES_BATCH,
    PIECE = 2
};

static struct call *member(unsigned flags, uint64_t target, uint64_t source)
{
    struct call *call = copy_async(target, source, STREAM_A);

    call->copy.flags = flags;
    return call;
}

static const struct {
    unsigned flags;
    uint64_t target, source;
    const char *findings;
} second_members[] = {
    {CONTINUES, OTHER_BUFFER, PINNED, CLEAN}, {CONTINUES, OTHER_BUFFER, BUFFER, RACE},
    {CONTINUES, BUFFER, OTHER_PINNED, RACE},  {CONTINUES, PINNED, OTHER_BUFFER, RACE},
    {BEGINS, OTHER_BUFFER, BUFFER, CLEAN},
};

TABLE_TEST(members_that_depend_on_each_other_race, second_members)
{
    new_program();
    member(BEGINS, BUFFER, PINNED);
    member(second_members[row].flags, second_members[row].target, second_members[row].source);
    assert_findings(second_members[row].findings);
}

TEST(even_racing_members_keep_to_the_stream)
{
    new_program();
    fill(BUFFER, STREAM_A);
    member(BEGINS, BUFFER, PINNED);
    member(CONTINUES, OTHER_BUFFER, BUFFER);
    fill(OTHER_BUFFER, STREAM_A);
    assert_findings(RACE);
    assert_says("message", "one batch");
}

static const unsigned early[] = {TRACE_COPY_READS_IN_CALL, TRACE_COPY_READS_ANY_TIME};

TABLE_TEST(an_early_read_races_with_its_own_stream, early)
{
    new_program();
    copy_async(PINNED, BUFFER, STREAM_A);
    member(BEGINS | early[row], OTHER_BUFFER, PINNED);
    assert_findings(RACE);
    assert_says("why", "ahead of");
}

TABLE_TEST(the_target_of_an_early_read_keeps_to_the_stream, early)
{
    new_program();
    fill(BUFFER, STREAM_A);
    member(BEGINS | early[row], BUFFER, PINNED);
    copy_async(PINNED, BUFFER, STREAM_A);
    assert_findings(CLEAN);
    fill(BUFFER, STREAM_B);
    assert_findings(RACE);
}

TABLE_TEST(only_a_read_in_the_call_frees_the_source, early)
{
    new_program();
    member(BEGINS | early[row], BUFFER, PINNED);
    copy_async(PINNED, OTHER_BUFFER, STREAM_B);
    assert_findings(early[row] == TRACE_COPY_READS_IN_CALL ? CLEAN : RACE);
}

TABLE_TEST(an_early_read_is_meant_for_pageable_memory, early)
{
    new_program();
    member(BEGINS | early[row], BUFFER, PAGEABLE);
    assert_findings(CLEAN);
}

TEST(a_large_batch_stays_checked)
{
    new_program();
    for (int i = 0; i < 3 * BUFFER_SIZE / PIECE; i++)
        sized(member((i % (BUFFER_SIZE / PIECE) ? CONTINUES : BEGINS) | TRACE_COPY_READS_ANY_TIME,
                     BUFFER + i * PIECE % BUFFER_SIZE, PINNED + i * PIECE % BUFFER_SIZE),
              PIECE);
    sized(copy_async(PINNED, OTHER_BUFFER, STREAM_B), PIECE);
    assert_findings(RACE);
}
