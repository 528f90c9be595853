// A matrix is uploaded on one stream while a kernel inside cuBLAS reads it on another.
//
// flags -lcublas
// variant race gpu-only
//   expect warning+ unsynchronized-kernel/stream-race @upload @gemm
// variant ordered gpu-only correct
#include "testapps/runtime_helpers.cuh"

#include <cublas_v2.h>

constexpr int SIDE = 64;
constexpr int ELEMENTS = SIDE * SIDE;
constexpr size_t MATRIX_BYTES = ELEMENTS * sizeof(float);

static void square(cublasHandle_t handle, const float *in, float *out)
{
    const float one = 1, zero = 0;
    const cublasOperation_t as_is = CUBLAS_OP_N;
    const int n = SIDE;
    CHECK(cublasSgemm(handle, as_is, as_is, n, n, n, &one, in, n, in, n, &zero, out, n)); // @gemm
}

static bool upload_and_square(bool ordered)
{
    use_device(0);
    float *host = reinterpret_cast<float *>(pinned_buffer(0, MATRIX_BYTES));
    float *matrix = reinterpret_cast<float *>(device_buffer(MATRIX_BYTES));
    float *product = reinterpret_cast<float *>(device_buffer(MATRIX_BYTES));
    std::fill_n(host, ELEMENTS, 1.0f);
    cudaStream_t copying = new_stream(), computing = new_stream();
    cublasHandle_t handle;
    if (!CHECK(cublasCreate(&handle)))
        return false;
    CHECK(cublasSetStream(handle, computing));

    // The first call loads cuBLAS's kernels, which can synchronize.
    CHECK(cudaMemsetAsync(matrix, 0, MATRIX_BYTES, computing));
    square(handle, matrix, product);
    CHECK(cudaDeviceSynchronize());

    spin<<<1, 1, 0, copying>>>();
    CHECK(cudaMemcpyAsync(matrix, host, MATRIX_BYTES, cudaMemcpyHostToDevice, copying)); // @upload
    if (ordered)
        order_streams(copying, computing);
    square(handle, matrix, product);
    CHECK(cudaDeviceSynchronize());

    CHECK(cudaMemcpy(host, product, MATRIX_BYTES, cudaMemcpyDeviceToHost));
    CHECK(cublasDestroy(handle));
    return std::count(host, host + ELEMENTS, static_cast<float>(SIDE)) == ELEMENTS;
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"race", [] { return upload_and_square(false); }},
        {"ordered", [] { return upload_and_square(true); }},
    };
    return run_variant(argc, argv, variants);
}
