/* The shortcuts for launches and tensors notice whatever the general way does. */
#include "tests/recorder/recording.h"
#include "tests/support/test.h"

#include <cuda.h>

enum {
    MARKS = TRACE_CALL_MARKED_BEFORE | TRACE_CALL_MARKED_AFTER
};

TEST(shortcuts_follow_each_change)
{
    struct recording recording = record((struct probe){"shared", "changes_around_a_loop", NULL});
    struct trace_call last = {0};
    unsigned changes = 0;

    for (const struct call *call; (call = next_call_of(&recording, TRACE_OP_MEMSET));) {
        struct trace_call general = call->head,
                          birth = next_call_of(&recording, TRACE_OP_TENSOR_CREATE)->head,
                          launch = next_call_of(&recording, TRACE_OP_LAUNCH)->head;

        ck_assert_uint_eq(launch.flags & ~MARKS, general.flags & ~MARKS);
        ck_assert_uint_eq(birth.flags & TRACE_CALL_CAPTURED, general.flags & TRACE_CALL_CAPTURED);
        ck_assert(launch.context == general.context && birth.context == general.context);
        ck_assert(launch.thread == general.thread && birth.thread == general.thread);
        changes += general.flags != last.flags || general.context != last.context;
        last = general;
    }
    ck_assert_uint_eq(changes, 2 * 7);
}

static const char *const choices[] = {"only_context_is_dropped_unseen", "known_context_is_chosen_unseen",
                                      "unknown_context_is_chosen",
                                      "deeply_bound_library_chooses_its_own_context"};

TABLE_TEST(repeated_launches_have_the_context_that_was_chosen, choices)
{
    struct recording recording = record((struct probe){"shared", choices[row], "STANDIN_DEVICES=2"});
    unsigned launches = 0;

    for (const struct call *call; (call = next_call_of(&recording, TRACE_OP_LAUNCH)); launches++)
        ck_assert_uint_eq(call->head.context, call->launch.grid[0] - 1);
    ck_assert_uint_eq(launches, 60);
}

/* A look-up that may load its kernel has a record while it runs, and so uses up a stamp. */
TEST(only_a_first_look_up_of_a_function_is_watched)
{
    struct recording recording =
        record((struct probe){"shared", "function_is_looked_up_for_each_launch", NULL});
    uint64_t previous = 0;

    for (unsigned i = 0; i < 9; i++) {
        const struct call *call = next_call_of(&recording, TRACE_OP_LAUNCH);

        ck_assert_uint_eq(call->launch.function_context, call->head.context);
        if (i % 3)
            ck_assert_uint_eq(call->head.entry, previous + 1);
        previous = call->head.entry;
    }
    ck_assert_int_eq(next_call_of(&recording, TRACE_OP_OTHER)->head.result, CUDA_ERROR_INVALID_VALUE);
}

TEST(a_forked_child_adds_nothing_to_its_parents_loop)
{
    struct recording recording = try_recording((struct probe){"shared", "fork_inside_a_loop", NULL});
    unsigned launches = 0, tensors = 0;

    for (const struct call *call; (call = trace_next(recording.trace));) {
        launches += call->head.record.op == TRACE_OP_LAUNCH;
        tensors +=
            call->head.record.op == TRACE_OP_TENSOR_CREATE || call->head.record.op == TRACE_OP_TENSOR_DESTROY;
    }
    ck_assert_int_eq(recording.outcome.status, 0);
    ck_assert_uint_eq(launches, 40);
    ck_assert_uint_eq(tensors, 80);
}
