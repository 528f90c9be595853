// Several threads run Thrust and cuBLAS on one shared input, each with its own stream and handle.
//
// tags gpu-only
// flags -lcublas
// variant ordered correct same-output
// variant without_wait
//   expect error cross-thread/stream-race @produce @negate threads=2
#include "testapps/two_streams.cuh"

#include <cublas_v2.h>
#include <future>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include <thrust/reduce.h>
#include <thrust/transform.h>
#include <vector>

constexpr int WORKERS = 3;
constexpr int SIDE = 64;
constexpr int ELEMENTS = SIDE * SIDE;

static float *new_matrix()
{
    return reinterpret_cast<float *>(device_buffer(ELEMENTS * sizeof(float)));
}

struct Negate {
    __host__ __device__ float operator()(float value) const
    {
        return -value;
    }
};

struct Worker {
    cudaStream_t stream = new_stream();
    float *negated = new_matrix();
    float *product = new_matrix();
    cublasHandle_t blas = nullptr;

    Worker()
    {
        if (!CHECK(cublasCreate(&blas)) || !CHECK(cublasSetStream(blas, stream)))
            std::exit(1);
    }

    float sum_of_square(const float *input) const
    {
        const float one = 1, zero = 0;
        const auto on_stream = thrust::cuda::par_nosync.on(stream);
        CHECK(cudaSetDevice(0));
        thrust::transform(on_stream, input, input + ELEMENTS, negated, Negate()); // @negate
        CHECK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, SIDE, &one, negated, SIDE, negated,
                          SIDE, &zero, product, SIDE));
        return thrust::reduce(thrust::cuda::par.on(stream), product, product + ELEMENTS);
    }
};

static float run_round(const std::vector<Worker> &workers, float *input, float value, Ordering ordering)
{
    cudaStream_t producing = new_stream();
    spin<<<1, 1, 0, producing>>>();
    thrust::fill_n(thrust::cuda::par_nosync.on(producing), input, ELEMENTS, value); // @produce
    std::vector<std::future<float>> sums;
    for (const Worker &worker : workers) {
        if (ordering == ORDERED)
            order_streams(producing, worker.stream);
        sums.push_back(std::async(std::launch::async, &Worker::sum_of_square, &worker, input));
    }
    float total = 0;
    for (std::future<float> &sum : sums)
        total += sum.get();
    CHECK(cudaDeviceSynchronize());
    return total;
}

static bool share_input(Ordering ordering)
{
    use_device(0);
    const std::vector<Worker> workers(WORKERS);
    float *input = new_matrix();
    // The first round loads the libraries' kernels, which can synchronize.
    run_round(workers, input, 1, ORDERED);
    const float total = run_round(workers, input, 2, ordering);
    std::printf("checksum=%.0f\n", total);
    return total == WORKERS * ELEMENTS * SIDE * 4;
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"ordered", [] { return share_input(ORDERED); }},
        {"without_wait", [] { return share_input(UNORDERED); }},
    };
    return run_variant(argc, argv, variants);
}
