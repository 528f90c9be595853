/* The shipped list of what libraries do harmlessly, and how little else it covers. */
#include "tests/analyzer/judge.h"
#include "tests/analyzer/stacks.h"

#define XLA_PLUGIN PACKAGES "jax_plugins/xla_cuda13/xla_cuda_plugin.so ? 1"
#define MY_PACKAGE PACKAGES "mine/_core.so ? 1"
#define EXPECTED   "note api-misuse/expected-failure"
#define FAILED     "error api-misuse/failed-call"

static const struct {
    const char *name;
    enum trace_op op;
    int result;
    const char *caller, *findings;
} failures[] = {
    {"cuLibraryGetKernel", TRACE_OP_OTHER, CUDA_ERROR_NO_BINARY_FOR_GPU, "/libnccl.so.2 ? 1", EXPECTED},
    {"cuLibraryGetKernel", TRACE_OP_OTHER, CUDA_ERROR_NO_BINARY_FOR_GPU, MY_PACKAGE, FAILED},
    {"cuModuleLoadData", TRACE_OP_MODULE_LOAD, CUDA_ERROR_NO_BINARY_FOR_GPU, "/libcudnn.so.9 ? 1", EXPECTED},
    {"cuModuleLoadData", TRACE_OP_MODULE_LOAD, CUDA_ERROR_INVALID_IMAGE, MY_PACKAGE, FAILED},
    {"cudaGetDeviceProperties", TRACE_OP_OTHER, CUDA_ERROR_INVALID_DEVICE, IN_TORCH, FAILED},
    {"cuCtxGetDevice", TRACE_OP_OTHER, CUDA_ERROR_INVALID_CONTEXT, MY_PACKAGE, EXPECTED},
};

TABLE_TEST(a_failure_is_not_excused_by_where_its_caller_is_installed, failures)
{
    new_program();
    called_from(fails(add_call(failures[row].name, failures[row].op, 0), failures[row].result),
                failures[row].caller);
    assert_findings(failures[row].findings);
}

static const struct {
    const char *frames[3], *findings;
} pageable_copies[] = {
    {{"/libnccl.so.2 ? 1"}, "note unpinned-async/pageable-copy"},
    {{PACKAGES "torch/nn/parallel/distributed.py forward 1", IN_TORCH}, "note unpinned-async/pageable-copy"},
    {{"/app.py main 1", IN_TORCH}, "warning unpinned-async/pageable-copy"},
    {{MY_PACKAGE}, "warning unpinned-async/pageable-copy"},
};

TABLE_TEST(small_pageable_copies, pageable_copies)
{
    new_program();
    with_stack(copy_async(BUFFER, PAGEABLE, STREAM_A), pageable_copies[row].frames);
    fill(OTHER_BUFFER, STREAM_A);
    assert_findings(pageable_copies[row].findings);
}

TEST(notes_for_each_tensor_that_is_moved_collapse_to_a_count)
{
    new_program();
    for (int line = 1; line <= 5; line++) {
        called_from(copy_async(BUFFER, PAGEABLE, STREAM_A), g_strdup_printf("/app.py main %d", line),
                    IN_TORCH);
        sync_stream(STREAM_A);
    }
    assert_findings("note unpinned-async/pageable-copy x5");
    assert_contains(cudatrace("analyze", "--show=notes", write_program()).output,
                    "4 more places with the same reason");

    char *baseline = file_holding("known.json", json_dumps(report_on_program(), 0));

    assert_contains(cudatrace("analyze", "--baseline", baseline, write_program()).output,
                    "0 notes; 1 known from the baseline, 0 gone");
}

static const char *const pinned_sources[][2] = {
    {XLA_PLUGIN, "note api-misuse/copy-direction"},
    {MY_PACKAGE, "warning api-misuse/copy-direction"},
};

TABLE_TEST(downloads_from_pinned_memory, pinned_sources)
{
    new_program();
    called_from(stated(copy_async(OTHER_PINNED, PINNED, STREAM_A), TRACE_SIDE_HOST, TRACE_SIDE_DEVICE),
                pinned_sources[row][0]);
    assert_findings(pinned_sources[row][1]);
}

static const struct {
    const char *uploader, *allocator, *findings;
} uploads[] = {
    {"/libcufft.so.12 ? 1", "/app main 1", HIDDEN_RACE},
    {"/libcublas.so.13 ? 1", "/libcublas.so.13 ? 2", HIDDEN_RACE},
    {"/libcublas.so.13 cublasSetMatrix 1", "/app main 1", RACE},
    {MY_PACKAGE, MY_PACKAGE, RACE},
};

TABLE_TEST(synchronous_uploads, uploads)
{
    new_program();
    called_from(allocate_at(NEW_BUFFER), uploads[row].allocator);
    called_from(copy_sync(NEW_BUFFER, PAGEABLE), uploads[row].uploader);
    fill(NEW_BUFFER, STREAM_A);
    assert_findings(uploads[row].findings);
}

static const char *const fills[][2] = {
    {PACKAGES "torch/cuda/graphs.py CUDAGraph.capture_begin 1", HIDDEN_RACE},
    {PACKAGES "torch/optim/adam.py Adam.step 1", LIKELY_RACE},
    {"/app.py capture_begin 1", LIKELY_RACE},
};

TABLE_TEST(fills_of_pytorchs_seed, fills)
{
    new_program();
    called_from(of_kernel(launch(WRITER, BUFFER, 1, STREAM_A), "_Z4fillI11FillFunctorIlEEvPfl"),
                fills[row][0], IN_TORCH);
    fill(BUFFER, STREAM_B);
    assert_findings(fills[row][1]);
}
