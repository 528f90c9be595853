/* Launches inside a library's call carry its operands, and PyTorch's allocator tells of its tensors. */
#include "analyzer/read/call.h"
#include "tests/recorder/recording.h"
#include "tests/support/test.h"

static const char *const scenarios[] = {"matrix_products",
                                        "vector_products",
                                        "doubtful_products",
                                        "products_of_an_unknown_version",
                                        "descriptor_products",
                                        "workspaces",
                                        "nested_scopes",
                                        "two_local_libraries",
                                        "renamed_copy",
                                        "renamed_copy_first",
                                        "absent_library",
                                        "library_passes_a_call_on",
                                        "convolutions",
                                        "attention",
                                        "tensors"};

TABLE_TEST(trace_holds_the_operands, scenarios)
{
    struct recording recording = record((struct probe){"shared", scenarios[row], NULL});

    assert_expected_calls(&recording);
}

TEST(only_nested_calls_share_a_serial_number)
{
    struct recording recording = record((struct probe){"shared", "nested_scopes", NULL});
    uint32_t inner = call_library(next_call_of(&recording, TRACE_OP_LAUNCH))->serial;

    ck_assert_uint_ne(inner, 0);
    ck_assert_uint_eq(call_library(next_call_of(&recording, TRACE_OP_LAUNCH))->serial, inner);
    ck_assert(!call_library(next_call_of(&recording, TRACE_OP_LAUNCH)));
    ck_assert_uint_ne(call_library(next_call_of(&recording, TRACE_OP_LAUNCH))->serial, inner);
}

TEST(tensor_has_its_stream_and_context_but_no_stack)
{
    struct recording recording = record((struct probe){"shared", "tensors", NULL});
    uint64_t stream = next_call_of(&recording, TRACE_OP_STREAM_CREATE)->handles.stream;
    const struct call *birth = next_call_of(&recording, TRACE_OP_TENSOR_CREATE);

    ck_assert_uint_eq(birth->memory.stream, stream);
    ck_assert(birth->head.context && !birth->head.stack);
}

TEST(graph_nodes_carry_the_operands_of_their_captured_calls)
{
    struct recording recording = record((struct probe){"shared", "captured_products", NULL});
    struct call action;

    for (size_t rows = 1; rows <= 2; rows++) {
        ck_assert(call_decode_action(next_call_of(&recording, TRACE_OP_GRAPH_NODE), &action));
        ck_assert(call_library(&action) && call_library(&action)->count == 3);
        ck_assert_uint_eq(call_library(&action)->buffers[2].width, rows * sizeof(float));
    }
    ck_assert(call_decode_action(next_call_of(&recording, TRACE_OP_GRAPH_NODE), &action));
    ck_assert(action.head.record.op == TRACE_OP_LAUNCH && !call_library(&action));
}

TEST(tensor_has_the_context_that_is_current)
{
    struct recording recording = record((struct probe){"shared", "tensors_in_two_contexts", NULL});
    unsigned changes = 0, last = 0;

    for (const struct call *call; (call = next_call_of(&recording, TRACE_OP_TENSOR_CREATE));) {
        unsigned context = call->head.context;

        ck_assert_uint_eq(context, next_call_of(&recording, TRACE_OP_CONTEXT_SYNC)->head.context);
        changes += context != last;
        last = context;
    }
    ck_assert_uint_eq(changes, 4);
}
