// Products of bf16 matrices, whose kernels show nothing in their machine code: the call's arguments decide.
//
// flags -lcublas -lcublasLt
// tags gpu-only
// variant disjoint-rows correct
// variant overlapping-rows
//   expect error unsynchronized-kernel/stream-race @product
// variant own-workspaces correct
// variant shared-workspace
//   expect warning+ unsynchronized-kernel/stream-race @matmul "workspace"
// variant captured-ordered correct
// variant captured-race
//   expect error unsynchronized-kernel/stream-race @clear
// variant looked-up-race
//   expect error unsynchronized-kernel/stream-race @clear @product "cublasGemmEx"
#include "testapps/runtime_helpers.cuh"

#include <cublasLt.h>
#include <cublas_v2.h>
#include <dlfcn.h>

#include <vector>

using GemmEx = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                              const void *, const void *, cudaDataType, int, const void *, cudaDataType, int,
                              const void *, void *, cudaDataType, int, cublasComputeType_t, cublasGemmAlgo_t);

constexpr int SIDE = 512;
constexpr float ONE = 1, ZERO = 0;
constexpr uint16_t BF16_ONE = 0x3f80, BF16_SIDE = 0x4400;

static uint16_t *filled_matrix(size_t elements, uint16_t value)
{
    const std::vector<uint16_t> host(elements, value);
    int *matrix = device_buffer(elements * sizeof value);
    CHECK(cudaMemcpy(matrix, host.data(), elements * sizeof value, cudaMemcpyHostToDevice));
    CHECK(cudaDeviceSynchronize());
    return reinterpret_cast<uint16_t *>(matrix);
}

static bool holds(const uint16_t *matrix, size_t elements, uint16_t value)
{
    std::vector<uint16_t> host(elements);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(host.data(), matrix, elements * sizeof value, cudaMemcpyDeviceToHost));
    return host == std::vector<uint16_t>(elements, value);
}

// A handle and its stream, with the kernels for `rows` rows loaded: loading can synchronize.
struct Multiplier {
    cudaStream_t stream = new_stream();
    cublasHandle_t handle;
    GemmEx *gemm = cublasGemmEx;
    int rows;

    explicit Multiplier(int rows = SIDE) : rows(rows)
    {
        CHECK(cublasCreate(&handle));
        CHECK(cublasSetStream(handle, stream));
        square(filled_matrix(SIDE * SIDE, 0), filled_matrix(SIDE * SIDE, 0));
        CHECK(cudaDeviceSynchronize());
    }

    void square(const uint16_t *in, uint16_t *out) const
    {
        const cublasOperation_t n = CUBLAS_OP_N;
        const cudaDataType t = CUDA_R_16BF;
        const cublasComputeType_t sum = CUBLAS_COMPUTE_32F;
        const cublasGemmAlgo_t any = CUBLAS_GEMM_DEFAULT;
        const int m = rows, s = SIDE;
        CHECK(gemm(handle, n, n, m, s, s, &ONE, in, t, s, in, t, s, &ZERO, out, t, s, sum, any)); // @product
    }
};

// The matrix is stored by columns, so the two halves interleave.
static bool fill_in_halves(int second_start)
{
    use_device(0);
    const Multiplier upper(SIDE / 2), lower(SIDE / 2);
    uint16_t *in = filled_matrix(SIDE * SIDE, BF16_ONE), *out = filled_matrix(SIDE * SIDE, 0);
    upper.square(in, out);
    lower.square(in, out + second_start);
    return holds(out, SIDE * SIDE, BF16_SIDE);
}

// So long and thin that cuBLASLt splits the sum, and keeps the parts in the workspace.
struct LongProduct {
    static constexpr int WIDTH = 64, LENGTH = 1 << 16;
    static constexpr uint16_t BF16_LENGTH = 0x4780;
    static constexpr size_t ROOM = 32 << 20;
    cublasLtHandle_t handle;
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t wide, tall, small;
    uint16_t *in = filled_matrix(WIDTH * LENGTH, BF16_ONE);

    LongProduct()
    {
        CHECK(cublasLtCreate(&handle));
        CHECK(cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
        CHECK(cublasLtMatrixLayoutCreate(&wide, CUDA_R_16BF, WIDTH, LENGTH, WIDTH));
        CHECK(cublasLtMatrixLayoutCreate(&tall, CUDA_R_16BF, LENGTH, WIDTH, LENGTH));
        CHECK(cublasLtMatrixLayoutCreate(&small, CUDA_R_16BF, WIDTH, WIDTH, WIDTH));
    }

    void run(uint16_t *out, void *room, cudaStream_t on) const
    {
        const cublasLtHandle_t h = handle;
        const cublasLtMatmulDesc_t op = operation;
        const cublasLtMatrixLayout_t a = wide, b = tall, c = small;
        CHECK(cublasLtMatmul(h, op, &ONE, in, a, in, b, &ZERO, out, c, out, c, 0, room, ROOM, on)); // @matmul
    }
};

static bool use_workspaces(bool is_shared)
{
    constexpr size_t ELEMENTS = LongProduct::WIDTH * LongProduct::WIDTH;
    use_device(0);
    const LongProduct product;
    uint16_t *first = filled_matrix(ELEMENTS, 0), *second = filled_matrix(ELEMENTS, 0);
    int *workspace = device_buffer(LongProduct::ROOM), *other = device_buffer(LongProduct::ROOM);
    cudaStream_t one = new_stream(), two = new_stream();
    product.run(first, workspace, one);
    CHECK(cudaDeviceSynchronize());

    product.run(first, workspace, one);
    product.run(second, is_shared ? workspace : other, two);
    return holds(first, ELEMENTS, LongProduct::BF16_LENGTH) &&
           holds(second, ELEMENTS, LongProduct::BF16_LENGTH);
}

static void clear_last_element(uint16_t *matrix, cudaStream_t stream)
{
    CHECK(cudaMemsetAsync(matrix + SIDE * SIDE - 1, 0, sizeof *matrix, stream)); // @clear
}

// What runs is a copy of the captured graph, inside another.
static bool replay(bool ordered)
{
    use_device(0);
    const Multiplier multiplier;
    uint16_t *in = filled_matrix(SIDE * SIDE, BF16_ONE), *out = filled_matrix(SIDE * SIDE, 0);
    cudaStream_t clearing = new_stream();
    cudaGraph_t captured, parent;
    cudaGraphNode_t child;
    cudaGraphExec_t graph;
    CHECK(cudaStreamBeginCapture(multiplier.stream, cudaStreamCaptureModeGlobal));
    CHECK(cublasSetWorkspace(multiplier.handle, nullptr, 0));
    multiplier.square(in, out);
    CHECK(cudaStreamEndCapture(multiplier.stream, &captured));
    CHECK(cudaGraphCreate(&parent, 0));
    CHECK(cudaGraphAddChildGraphNode(&child, parent, nullptr, 0, captured));
    CHECK(cudaGraphInstantiate(&graph, parent));

    spin<<<1, 1, 0, multiplier.stream>>>();
    CHECK(cudaGraphLaunch(graph, multiplier.stream));
    if (ordered)
        order_streams(multiplier.stream, clearing);
    clear_last_element(in, clearing);
    return holds(out, SIDE * SIDE, BF16_SIDE);
}

static bool race_through_dlsym()
{
    use_device(0);
    Multiplier multiplier;
    uint16_t *in = filled_matrix(SIDE * SIDE, BF16_ONE), *out = filled_matrix(SIDE * SIDE, 0);
    cudaStream_t clearing = new_stream();
    char name[32];
    std::snprintf(name, sizeof name, "libcublas.so.%d", CUBLAS_VER_MAJOR);
    multiplier.gemm = reinterpret_cast<GemmEx *>(dlsym(dlopen(name, RTLD_LAZY), "cublasGemmEx"));

    spin<<<1, 1, 0, multiplier.stream>>>();
    multiplier.square(in, out);
    clear_last_element(in, clearing);
    return holds(out, SIDE * SIDE, BF16_SIDE);
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"disjoint-rows", [] { return fill_in_halves(SIDE / 2); }},
        {"overlapping-rows", [] { return fill_in_halves(SIDE / 2 - 8); }},
        {"own-workspaces", [] { return use_workspaces(false); }},
        {"shared-workspace", [] { return use_workspaces(true); }},
        {"captured-ordered", [] { return replay(true); }},
        {"captured-race", [] { return replay(false); }},
        {"looked-up-race", race_through_dlsym},
    };
    return run_variant(argc, argv, variants);
}
