// A line that has been measured often runs without patches, unless its kernel's code forbids that. Each
// case does something new in the last round of a long loop.
//
// tags gpu-only
// environment CUDATRACE_EXACT=1
// variant ordered correct
// variant ordered_by_stream_waits correct
// variant large_shared_memory correct
// variant constant_changes correct
// variant variable_changes correct
// variant late_race
//   expect error unsynchronized-kernel/stream-race @add @overwrite "inferred"
// variant late_index_apart correct
// variant late_index_touching
//   expect error unsynchronized-kernel/stream-race @gather @overwrite_element
#include "testapps/two_streams.cuh"

constexpr int ROUNDS = 24, ELEMENTS = 1 << 23, BLOCKS = ELEMENTS / COUNT;
constexpr size_t SIZE = ELEMENTS * sizeof(int);
constexpr int SHARED_BYTES = 60 << 10;

__constant__ int constant_step;
__device__ int variable_step;

__device__ int element()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void add(int *values, int step)
{
    values[element()] += step;
}

__global__ void add_through_shared(int *values, int step)
{
    extern __shared__ int steps[];
    int *own = steps + SHARED_BYTES / sizeof(int) - COUNT;

    own[threadIdx.x] = step;
    __syncthreads();
    values[element()] += own[COUNT - 1 - threadIdx.x];
}

__global__ void add_constant(int *values)
{
    values[element()] += constant_step;
}

__global__ void add_variable(int *values)
{
    values[element()] += variable_step;
}

__global__ void gather(int *output, const int *table, const int *index)
{
    output[element()] = table[*index];
}

static int *zeros()
{
    int *values = device_buffer(SIZE);
    CHECK(cudaMemset(values, 0, SIZE));
    CHECK(cudaDeviceSynchronize());
    return values;
}

template <bool Races, bool WaitsForDevice = true> static bool add_in_rounds()
{
    TwoStreams scene;
    int *values = zeros();
    for (int round = 1; round <= ROUNDS; round++) {
        add<<<BLOCKS, COUNT, 0, scene.producing>>>(values, 1); // @add
        if (Races && round == ROUNDS)
            CHECK(cudaMemsetAsync(values, 0, BYTES, scene.consuming)); // @overwrite
        CHECK(WaitsForDevice ? cudaDeviceSynchronize() : cudaStreamSynchronize(scene.producing));
    }
    return device_holds(values + ELEMENTS - COUNT, ROUNDS);
}

static bool large_shared_memory()
{
    int *values = zeros();
    CHECK(
        cudaFuncSetAttribute(add_through_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, SHARED_BYTES));
    for (int round = 1; round <= ROUNDS; round++) {
        add_through_shared<<<BLOCKS, COUNT, SHARED_BYTES>>>(values, 1);
        CHECK(cudaDeviceSynchronize());
    }
    return device_holds(values, ROUNDS);
}

static bool step_changes(void (*kernel)(int *), const void *step)
{
    int *values = zeros();
    for (int round = 1; round <= ROUNDS; round++) {
        CHECK(cudaMemcpyToSymbol(step, &round, sizeof round));
        kernel<<<BLOCKS, COUNT>>>(values);
        CHECK(cudaDeviceSynchronize());
    }
    return device_holds(values, ROUNDS * (ROUNDS + 1) / 2);
}

static bool gather_in_rounds(int overwritten)
{
    TwoStreams scene;
    int *output = zeros(), *table = zeros(), *index = zeroed_buffer();
    for (int round = 1; round <= ROUNDS; round++) {
        CHECK(cudaMemcpy(index, &round, sizeof round, cudaMemcpyHostToDevice));
        CHECK(cudaDeviceSynchronize());
        gather<<<BLOCKS, COUNT, 0, scene.producing>>>(output, table, index); // @gather
        if (round == ROUNDS)
            CHECK(cudaMemsetAsync(table + overwritten, 1, 4, scene.consuming)); // @overwrite_element
        CHECK(cudaDeviceSynchronize());
    }
    return device_holds(output, 0);
}

int main(int argc, char **argv)
{
    return run_variant(argc, argv,
                       {{"ordered", add_in_rounds<false>},
                        {"ordered_by_stream_waits", add_in_rounds<false, false>},
                        {"large_shared_memory", large_shared_memory},
                        {"constant_changes", [] { return step_changes(add_constant, &constant_step); }},
                        {"variable_changes", [] { return step_changes(add_variable, &variable_step); }},
                        {"late_race", add_in_rounds<true>},
                        {"late_index_apart", [] { return gather_in_rounds(ROUNDS + 1); }},
                        {"late_index_touching", [] { return gather_in_rounds(ROUNDS); }}});
}
