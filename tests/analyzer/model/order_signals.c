/* Order through host functions and through values in memory. */
#include "tests/analyzer/judge.h"

enum {
    FUNCTION_NUMBER = 7,
    FLAG = OTHER_BUFFER
};

static void program_with_a_fill_before_a_host_function(void)
{
    new_program();
    fill(BUFFER, STREAM_A);
    queue_function(FUNCTION_NUMBER, STREAM_A);
}

TEST(a_host_function_that_has_not_started_proves_nothing)
{
    program_with_a_fill_before_a_host_function();
    fill(BUFFER, STREAM_B);
    assert_findings(RACE);
}

TEST(a_host_function_may_tell_only_of_the_work_before_it)
{
    program_with_a_fill_before_a_host_function();
    fill(OTHER_BUFFER, STREAM_A);
    start_function(FUNCTION_NUMBER);
    end_function(FUNCTION_NUMBER);
    fill(BUFFER, STREAM_B);
    assert_findings(UNDECIDED);
    assert_says("why", "unless the program waits to hear from that function");
    fill(OTHER_BUFFER, STREAM_B);
    assert_findings(RACE "; " UNDECIDED);
}

static void on_flag(const char *name, enum trace_op op, uint64_t stream)
{
    struct call *call = flagged(with_memory(name, op, FLAG, sizeof(uint32_t), 0), TRACE_CALL_ASYNC);

    call->memory.stream = stream;
    call->memory.owner = 1;
}

TEST(a_wait_for_a_value_covers_only_the_work_before_its_write)
{
    new_program();
    fill(BUFFER, STREAM_A);
    on_flag("cuStreamWriteValue32", TRACE_OP_WRITE_VALUE, STREAM_A);
    fill(MANAGED, STREAM_A);
    on_flag("cuStreamWaitValue32", TRACE_OP_WAIT_VALUE, STREAM_B);
    fill(BUFFER, STREAM_B);
    assert_findings(CLEAN);
    fill(MANAGED, STREAM_B);
    assert_findings(RACE);
}

TEST(a_wait_for_a_value_from_an_unseen_writer_may_order_anything)
{
    new_program();
    fill(BUFFER, STREAM_A);
    on_flag("cuStreamWaitValue32", TRACE_OP_WAIT_VALUE, STREAM_B);
    fill(BUFFER, STREAM_B);
    assert_findings(UNDECIDED);
}
