/* What a copy or memset has finished when it returns, and which bytes it touches. */
#include "tests/analyzer/judge.h"

#define PAGEABLE_WARNING "warning unpinned-async/pageable-copy"

/* Afterwards another stream writes `probed`. */
static const struct {
    uint64_t target, source, probed;
    const char *findings;
} plain_copies[] =
    {
        {BUFFER, PAGEABLE, BUFFER, RACE},        {BUFFER, PINNED, BUFFER, CLEAN},
        {PAGEABLE, BUFFER, BUFFER, CLEAN},       {PINNED, BUFFER, BUFFER, CLEAN},
        {BUFFER, OTHER_BUFFER, BUFFER, RACE},    {PINNED, OTHER_PINNED, PINNED, CLEAN},
        {MANAGED, BUFFER, MANAGED, HIDDEN_RACE}, {PINNED, MANAGED, MANAGED, HIDDEN_RACE},
},
  async_copies[] = {
      {BUFFER, PINNED, BUFFER, RACE},
      {PINNED, BUFFER, BUFFER, RACE},
      {BUFFER, OTHER_BUFFER, OTHER_BUFFER, RACE},
      {PINNED, OTHER_PINNED, PINNED, CLEAN},
      {MANAGED, BUFFER, MANAGED, RACE},
      {BUFFER, PAGEABLE, BUFFER, RACE "; " PAGEABLE_WARNING},
      {PAGEABLE, BUFFER, BUFFER, HIDDEN_RACE "; " PAGEABLE_WARNING},
};

TABLE_TEST(after_a_plain_copy, plain_copies)
{
    new_program();
    copy_sync(plain_copies[row].target, plain_copies[row].source);
    fill(plain_copies[row].probed, STREAM_B);
    assert_findings(plain_copies[row].findings);
}

TABLE_TEST(after_an_asynchronous_copy, async_copies)
{
    new_program();
    copy_async(async_copies[row].target, async_copies[row].source, STREAM_A);
    fill(async_copies[row].probed, STREAM_B);
    assert_findings(async_copies[row].findings);
}

TEST(a_pageable_upload_waits_for_earlier_work)
{
    new_program();
    fill(OTHER_BUFFER, BLOCKING_A);
    copy_sync(BUFFER, PAGEABLE);
    fill(OTHER_BUFFER, STREAM_B);
    assert_findings(CLEAN);
}

TEST(a_download_does_not_wait_for_a_non_blocking_stream)
{
    new_program();
    fill(BUFFER, STREAM_A);
    copy_sync(PAGEABLE, BUFFER);
    assert_findings(RACE);
}

static const struct {
    uint64_t target;
    const char *findings;
} plain_memsets[] = {{BUFFER, RACE}, {PINNED, CLEAN}, {MANAGED, HIDDEN_RACE}};

TABLE_TEST(after_a_plain_memset, plain_memsets)
{
    new_program();
    fill_sync(plain_memsets[row].target);
    fill(plain_memsets[row].target, STREAM_B);
    assert_findings(plain_memsets[row].findings);
}

static void allocate_on_second_gpu(void)
{
    in_context(SECOND_GPU);
    allocate_at(NEW_BUFFER);
    create_stream(NEW_STREAM, CU_STREAM_NON_BLOCKING);
    in_context(FIRST_GPU);
}

TEST(a_plain_peer_copy_is_serialized_with_both_devices)
{
    new_program();
    allocate_on_second_gpu();
    fill(BUFFER, STREAM_A);
    copy_sync(NEW_BUFFER, BUFFER)->copy.flags = TRACE_COPY_PEER;
    fill(BUFFER, STREAM_B);
    in_context(SECOND_GPU);
    fill(NEW_BUFFER, NEW_STREAM);
    assert_findings(CLEAN);
}

TEST(an_asynchronous_peer_copy_orders_only_its_stream)
{
    new_program();
    allocate_on_second_gpu();
    copy_async(NEW_BUFFER, BUFFER, STREAM_A)->copy.flags = TRACE_COPY_PEER;
    in_context(SECOND_GPU);
    fill(NEW_BUFFER, NEW_STREAM);
    assert_findings(RACE);
}

TEST(sync_memops_on_a_pointer_finishes_plain_calls)
{
    new_program();
    add_call("cuPointerSetAttribute", TRACE_OP_SYNC_MEMOPS, 0)->memory =
        (struct trace_memory){.address = BUFFER, .flags = 1};
    fill_sync(BUFFER);
    fill(BUFFER, STREAM_A);
    assert_findings(CLEAN);
    fill(BUFFER, STREAM_B);
    assert_findings(RACE);
}

TEST(sync_memops_on_a_context_finishes_plain_calls)
{
    new_program();
    add_call("cuCtxSetFlags", TRACE_OP_CONTEXT_FLAGS, 0)->handles.flags = CU_CTX_SYNC_MEMOPS;
    copy_sync(BUFFER, OTHER_BUFFER);
    fill(BUFFER, STREAM_A);
    assert_findings(CLEAN);
}

TEST(an_empty_copy_orders_nothing)
{
    new_program();
    fill(BUFFER, BLOCKING_A);
    sized(copy_sync(PINNED, BUFFER), 0);
    fill(BUFFER, BLOCKING_B);
    assert_findings(RACE);
}

TEST(two_reads_are_no_race)
{
    new_program();
    copy_async(PINNED, BUFFER, STREAM_A);
    copy_async(OTHER_PINNED, BUFFER, STREAM_B);
    assert_findings(CLEAN);
}

static const struct {
    uint64_t offset;
    const char *findings;
} neighbours[] = {{64, CLEAN}, {63, RACE}};

TABLE_TEST(one_shared_byte_decides, neighbours)
{
    new_program();
    sized(fill(BUFFER, STREAM_A), 64);
    sized(fill(BUFFER + neighbours[row].offset, STREAM_B), 64);
    assert_findings(neighbours[row].findings);
}

static void fill_column(uint64_t start, uint64_t stream)
{
    struct call *call = sized(fill(start, stream), 64);
    call->copy.height = 16;
    call->copy.pitch[TRACE_TARGET] = 128;
}

TABLE_TEST(interleaved_rows_are_compared_by_row, neighbours)
{
    new_program();
    fill_column(BUFFER, STREAM_A);
    fill_column(BUFFER + neighbours[row].offset, STREAM_B);
    assert_findings(neighbours[row].findings);
}
