/* Stream-ordered allocation: every use must lie between the allocation and the free. */
#include "tests/analyzer/judge.h"

static void in_pool(const char *name, enum trace_op op, uint64_t size, uint64_t stream)
{
    flagged(with_memory(name, op, NEW_BUFFER, size, TRACE_MEMORY_POOL), TRACE_CALL_ASYNC)->memory.stream =
        stream;
}

static void order_streams(uint64_t earlier, uint64_t later)
{
    record_on(EVENT, earlier);
    wait_event(later, EVENT);
}

static const struct {
    bool waits_for_allocation, waits_for_use;
    const char *findings;
} borrowings[] = {
    {true, true, CLEAN},
    {false, true, "error lifetime/use-before-allocation"},
    {true, false, "error lifetime/free-while-in-use"},
};

TABLE_TEST(another_stream_borrows_pool_memory, borrowings)
{
    new_program();
    in_pool("cuMemAllocAsync", TRACE_OP_ALLOCATE, BUFFER_SIZE, STREAM_A);
    if (borrowings[row].waits_for_allocation)
        order_streams(STREAM_A, STREAM_B);
    fill(NEW_BUFFER, STREAM_B);
    if (borrowings[row].waits_for_use)
        order_streams(STREAM_B, STREAM_A);
    in_pool("cuMemFreeAsync", TRACE_OP_FREE, 0, STREAM_A);
    assert_findings(borrowings[row].findings);
}

TEST(a_pool_may_give_one_address_to_two_streams_in_turn)
{
    new_program();
    for (uint64_t stream = STREAM_A; stream <= STREAM_B; stream++) {
        in_pool("cuMemAllocAsync", TRACE_OP_ALLOCATE, BUFFER_SIZE, stream);
        fill(NEW_BUFFER, stream);
        in_pool("cuMemFreeAsync", TRACE_OP_FREE, 0, stream);
    }
    assert_findings(CLEAN);
}
