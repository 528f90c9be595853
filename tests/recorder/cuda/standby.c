/* CUPTI starts only for what needs it, and nothing is lost by that. */
#include "analyzer/read/call.h"
#include "tests/recorder/recording.h"
#include "tests/support/test.h"

TEST(a_static_runtime_is_seen_from_its_first_call)
{
    struct recording recording = record((struct probe){"shared", "static_runtime_comes_later", NULL});

    ck_assert(next_call_of(&recording, TRACE_OP_SET_DEVICE));
    ck_assert(!(header_of(&recording)->flags & TRACE_FILE_BYPASSED));
}

TEST(a_thread_whose_library_may_have_chosen_is_not_taken_to_default)
{
    struct recording recording = record((struct probe){"shared", "nvidias_static_runtime_chooses", NULL});

    ck_assert_int_eq(next_call_of(&recording, TRACE_OP_MEMSET)->head.flags, TRACE_CALL_CALLBACKS);
}

TEST(a_runtime_behind_the_hooks_is_noticed)
{
    struct recording recording = record((struct probe){"shared", "runtime_behind_the_hooks", NULL});

    ck_assert(header_of(&recording)->flags & TRACE_FILE_BYPASSED);
}

TEST(a_child_that_cannot_use_cuda_starts_no_callbacks)
{
    ck_assert_int_eq(
        try_recording((struct probe){"shared", "late_child_starts_no_callbacks", "CUDATRACE_DIR=traces"})
            .outcome.status,
        0);
}

TEST(forcing_compilation_starts_callbacks)
{
    ck_assert_int_eq(
        try_recording((struct probe){"shared", "forced_compilation_needs_callbacks", NULL}).outcome.status,
        0);
}

TEST(a_late_start_does_not_wait_for_the_loader_for_ever)
{
    ck_assert_int_eq(
        try_recording((struct probe){"shared", "ptx_while_the_loader_is_held", NULL}).outcome.status, 0);
}
