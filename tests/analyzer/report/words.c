/* A finding in the words of the framework's user. */
#include "tests/analyzer/judge.h"
#include "tests/analyzer/stacks.h"

#define IN_CUPY PACKAGES "cupy_backends/cuda/api/runtime.so ? 1"
#define IN_NCCL PACKAGES "nvidia/nccl/lib/libnccl.so.2 ? 1"

static char *text_report(const char *option)
{
    return cudatrace("analyze", write_program(), option).output;
}

static const struct {
    const char *earlier[4], *later[4], *fix;
} races[] = {
    {{"/app.py main 1", IN_TORCH},
     {"/app.py main 2", IN_TORCH},
     "later.wait_stream(earlier) before the first line above, with later = stream 2"},
    {{"/app.py main 1", IN_CUPY}, {"/app.py main 2", IN_CUPY}, "later.wait_event(earlier.record())"},
    {{"/app.py main 1", IN_NCCL, IN_TORCH}, {"/app.py main 2", IN_TORCH}, "handle.wait()"},
    {{"/app.py main 1", "/my_extension.so f 1", IN_TORCH},
     {"/app.py main 2", "/my_extension.so g 1", IN_TORCH},
     "StreamWaitEvent"},
    {{IN_TORCH, "/app main 1"}, {IN_TORCH, "/app main 2"}, "StreamWaitEvent"},
};

TABLE_TEST(the_fix_is_for_whoever_called_cuda, races)
{
    new_program();
    with_stack(fill(BUFFER, STREAM_A), races[row].earlier);
    with_stack(fill(BUFFER, STREAM_B), races[row].later);
    assert_says("fix", races[row].fix);
    assert_contains(text_at(report_on_trace(packed_copy(write_program(), NULL)), "findings/0/fix"),
                    races[row].fix);
}

static const char *const recorded[][2] = {
    {"torch_training.prefetch_without_wait", "later.wait_stream(earlier)"},
    {"triton_streams.without_wait", "later.wait_stream(earlier)"},
    {"cupy_streams.without_wait", "later.wait_event(earlier.record())"},
};

TABLE_TEST(real_frameworks_are_known_after_scrubbing, recorded)
{
    assert_contains(text_at(report_on_trace(recorded_trace(recorded[row][0])), "findings/0/fix"),
                    recorded[row][1]);
}

TEST(explain_has_the_frameworks_fixes)
{
    assert_contains(cudatrace("explain", "stream-race").output, "wait_stream");
    assert_contains(cudatrace("explain", "stream-race").output, "handle.wait()");
    assert_contains(cudatrace("explain", "host-read").output, "non_blocking=True");
}

static const char *const operators[][2] = {
    {"linear::call", "aten::linear"},
    {"add__Tensor::call", "aten::add_"},
    {"sum_dim_IntList::redispatch", "aten::sum"},
    {"native_layer_norm::call", "aten::native_layer_norm"},
};

TABLE_TEST(a_site_names_its_outermost_operator, operators)
{
    new_program();
    fill(BUFFER, STREAM_A);
    called_from(fill(BUFFER, STREAM_B), "/app.py main 1", "/libtorch_cpu.so at::_ops::addmm::call 1",
                g_strdup_printf("/libtorch_cpu.so at::_ops::%s 2", operators[row][0]));
    ck_assert_str_eq(text_at(report_on_program(), "findings/0/sites/0/operator"), operators[row][1]);
    assert_contains(text_report(NULL), operators[row][1]);
}

TEST(a_stream_goes_by_the_line_that_first_used_it)
{
    new_program();
    called_from(fill(OTHER_BUFFER, STREAM_A), "/app.py warm_up 3", IN_TORCH);
    called_from(fill(BUFFER, STREAM_A), "/app.py main 7", IN_TORCH);
    fill(BUFFER, STREAM_B);
    assert_contains(text_report(NULL), "on the stream first used at app.py:3");
}

TEST(a_packages_lines_stand_beside_the_users)
{
    new_program();
    for (uint64_t stream = STREAM_A; stream <= STREAM_B; stream++)
        called_from(fill(BUFFER, stream), PACKAGES "torch/nn/linear.py Linear.forward 9",
                    PACKAGES "torch/nn/module.py _call_impl 8", PACKAGES "engine/moe.py combine 41",
                    "/app.py main 2", IN_TORCH);
    assert_contains(text_report(NULL), "main  app.py:2");
    assert_contains(text_report(NULL), "at combine  moe.py:41, in package engine");
    ck_assert_ptr_null(strstr(text_report(NULL), "_call_impl"));
    assert_contains(text_report("--whole-stacks"), "_call_impl  module.py:8");
    assert_contains(text_report("--gen-suppressions"), " in engine:combine$");
}

static const char *const callers[][2] = {
    {PACKAGES "torch/autograd/__init__.py _make_grads 1", "backward()"},
    {PACKAGES "torch/nn/functional.py relu 1", "a backward() after this line"},
};

TABLE_TEST(the_autograd_thread_works_for_the_line_that_called_backward, callers)
{
    new_program();
    name_thread(WORKER, "pt_autograd_0");
    called_from(fill(BUFFER, STREAM_A), "/app.py step 3", IN_TORCH);
    called_from(fill(OTHER_BUFFER, STREAM_B), callers[row][0], "/app.py step 5", IN_TORCH);
    on_thread(WORKER);
    called_from(fill(BUFFER, STREAM_B), IN_TORCH);
    on_thread(MAIN_THREAD);
    called_from(fill(OTHER_BUFFER, STREAM_B), callers[row][0], "/app.py step 9", IN_TORCH);
    assert_findings(RACE);
    assert_says("fix", "wait_stream");
    ck_assert_str_eq(text_at(report_on_program(), "findings/0/sites/2/call"), callers[row][1]);
    ck_assert_int_eq(number_at(report_on_program(), "findings/0/sites/2/stack/0/line"), 5);
    ck_assert_ptr_null(strstr(text_report(NULL), "host lock"));
}
