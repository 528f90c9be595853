// Accesses that no argument shows, and that only exact mode can judge.
//
// tags gpu-only
// environment CUDATRACE_EXACT=1
// variant table_ordered correct
// variant table_unordered
//   expect error unsynchronized-kernel/stream-race @fill_target @read_table
// variant table_apart correct
// variant variable_ordered correct
// variant variable_unordered
//   expect error unsynchronized-kernel/stream-race @write_variable @read_variable
// variant columns_interleaved correct
// variant columns_overlapping
//   expect error unsynchronized-kernel/stream-race @even_columns @odd_columns
// variant async_copy_ordered correct
// variant async_copy_unordered
//   expect error unsynchronized-kernel/stream-race @fill_target @read_table
// variant bulk_copy_ordered correct
// variant bulk_copy_unordered
//   expect error unsynchronized-kernel/stream-race @fill_target @read_table
// variant graph_ordered correct
// variant graph_unordered
//   expect error unsynchronized-kernel/stream-race @produce @launch_graph
// variant mutual_wait correct
// variant device_heap correct
#include "testapps/two_streams.cuh"

#include <vector>

constexpr int ROWS = 32, COLUMNS = 2 * COUNT / ROWS;
constexpr int BULK_COPY_MAJOR = 9;
// About two seconds, so that kernels which cannot run together end with a wrong result.
constexpr long long MOST_WAIT_CYCLES = 4000000000;

__device__ int variable[COUNT];

__global__ void increment_through(int *output, int *const *table)
{
    output[threadIdx.x] = table[0][threadIdx.x] + 1;
}

__global__ void increment_by_async_copy(int *output, int *const *table)
{
    __shared__ int staged[COUNT];
#if __CUDA_ARCH__ >= 800
    const unsigned target = __cvta_generic_to_shared(&staged[threadIdx.x]);
    const size_t source = __cvta_generic_to_global(&table[0][threadIdx.x]);
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(target), "l"(source) : "memory");
    asm volatile("cp.async.wait_all;" ::: "memory");
#else
    staged[threadIdx.x] = table[0][threadIdx.x];
#endif
    output[threadIdx.x] = staged[threadIdx.x] + 1;
}

__global__ void increment_by_bulk_copy(int *output, int *const *table)
{
#if __CUDA_ARCH__ >= 900
    __shared__ alignas(128) int staged[COUNT];
    __shared__ alignas(8) unsigned long long arrivals;
    const unsigned barrier = __cvta_generic_to_shared(&arrivals), target = __cvta_generic_to_shared(staged);
    const unsigned bytes = BYTES;
    if (threadIdx.x == 0) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(barrier) : "memory");
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
                     : "memory");
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
                     :
                     : "r"(target), "l"(__cvta_generic_to_global(table[0])), "r"(bytes), "r"(barrier)
                     : "memory");
    }
    __syncthreads();
    for (unsigned arrived = 0; !arrived;)
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0;"
                     "  selp.u32 %0, 1, 0, p; }"
                     : "=r"(arrived)
                     : "r"(barrier)
                     : "memory");
    output[threadIdx.x] = staged[threadIdx.x] + 1;
#endif
}

__global__ void fill_variable(int value)
{
    variable[threadIdx.x] = value;
}

__global__ void increment_variable(int *output)
{
    output[threadIdx.x] = variable[threadIdx.x] + 1;
}

__global__ void scatter(int *matrix, const int *indexes, int value)
{
    matrix[indexes[threadIdx.x]] = value;
}

// Each side publishes a value, raises its flag, and takes the other's value once that flag is up.
__global__ void exchange(volatile int *flags, int *values, int *taken, int side)
{
    values[side] = VALUE;
    __threadfence();
    flags[side] = 1;
    const long long start = clock64();
    while (!flags[1 - side] && clock64() - start < MOST_WAIT_CYCLES) {
    }
    __threadfence();
    taken[side] = values[1 - side];
}

__global__ void fill_through_heap(int *output, int value)
{
    volatile int *scratch = static_cast<int *>(malloc(sizeof(int)));
    if (!scratch)
        return;
    *scratch = value;
    output[threadIdx.x] = *scratch;
    free(const_cast<int *>(scratch));
}

template <typename... Kernels> static void load(Kernels... kernels)
{
    cudaFuncAttributes attributes;
    (CHECK(cudaFuncGetAttributes(&attributes, kernels)), ...);
}

template <typename Element> static Element *uploaded(const std::vector<Element> &elements)
{
    const size_t bytes = elements.size() * sizeof(Element);
    Element *copy = reinterpret_cast<Element *>(device_buffer(bytes));
    CHECK(cudaMemcpy(copy, elements.data(), bytes, cudaMemcpyHostToDevice));
    CHECK(cudaDeviceSynchronize());
    return copy;
}

static bool through_table(void (*reader)(int *, int *const *), Ordering ordering)
{
    TwoStreams scene;
    load(reader);
    int **table = uploaded<int *>({scene.input});
    scene.produce(); // @fill_target
    scene.hand_over(ordering);
    reader<<<1, COUNT, 0, scene.consuming>>>(scene.output, table); // @read_table
    return scene.consumed();
}

static bool through_bulk_copy(Ordering ordering)
{
    int major = 0;
    CHECK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
    if (major < BULK_COPY_MAJOR)
        skip("bulk copies need compute capability 9.0");
    return through_table(increment_by_bulk_copy, ordering);
}

// The table points at the half of an allocation that the other stream leaves alone.
static bool table_apart()
{
    TwoStreams scene;
    load(increment_through);
    scene.input = uploaded(std::vector<int>(2 * COUNT, VALUE));
    int **table = uploaded<int *>({scene.input + COUNT});
    scene.produce();
    increment_through<<<1, COUNT, 0, scene.consuming>>>(scene.output, table);
    return scene.consumed();
}

static bool through_variable(Ordering ordering)
{
    TwoStreams scene;
    load(fill_variable, increment_variable);
    spin<<<1, 1, 0, scene.producing>>>();
    fill_variable<<<1, COUNT, 0, scene.producing>>>(VALUE); // @write_variable
    scene.hand_over(ordering);
    increment_variable<<<1, COUNT, 0, scene.consuming>>>(scene.output); // @read_variable
    return scene.consumed();
}

static std::vector<int> every_other_column(int first)
{
    std::vector<int> indexes;
    for (int row = 0; row < ROWS; row++)
        for (int column = first; column < COLUMNS; column += 2)
            indexes.push_back(row * COLUMNS + column);
    return indexes;
}

static bool fill_columns(bool overlap)
{
    TwoStreams scene;
    load(scatter);
    int *matrix = uploaded(std::vector<int>(ROWS * COLUMNS));
    std::vector<int> odd_indexes = every_other_column(1);
    if (overlap)
        odd_indexes[COUNT / 2]--;
    const int *even = uploaded(every_other_column(0)), *odd = uploaded(odd_indexes);
    scatter<<<1, COUNT, 0, scene.producing>>>(matrix, even, VALUE); // @even_columns
    scatter<<<1, COUNT, 0, scene.consuming>>>(matrix, odd, VALUE);  // @odd_columns
    return device_holds(matrix, VALUE) && device_holds(matrix + COUNT, VALUE);
}

static bool in_graph(Ordering ordering)
{
    TwoStreams scene;
    load(increment_through);
    int **table = uploaded<int *>({scene.input});
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    CHECK(cudaStreamBeginCapture(scene.consuming, cudaStreamCaptureModeGlobal));
    increment_through<<<1, COUNT, 0, scene.consuming>>>(scene.output, table);
    CHECK(cudaStreamEndCapture(scene.consuming, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
    scene.produce(); // @produce
    scene.hand_over(ordering);
    CHECK(cudaGraphLaunch(executable, scene.consuming)); // @launch_graph
    return scene.consumed();
}

static bool mutual_wait()
{
    die_if_stuck();
    TwoStreams scene;
    load(exchange);
    int *flags = zeroed_buffer();
    int taken[2] = {};
    exchange<<<1, 1, 0, scene.producing>>>(flags, scene.input, scene.output, 0);
    exchange<<<1, 1, 0, scene.consuming>>>(flags, scene.input, scene.output, 1);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(taken, scene.output, sizeof taken, cudaMemcpyDeviceToHost));
    return taken[0] == VALUE && taken[1] == VALUE;
}

// The second kernel is likely to get the blocks that the first has freed.
static bool device_heap()
{
    TwoStreams scene;
    load(fill_through_heap);
    fill_through_heap<<<1, COUNT, 0, scene.producing>>>(scene.input, VALUE);
    spin<<<1, 1, 0, scene.consuming>>>();
    fill_through_heap<<<1, COUNT, 0, scene.consuming>>>(scene.output, VALUE);
    return device_holds(scene.input, VALUE) && device_holds(scene.output, VALUE);
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"table_ordered", [] { return through_table(increment_through, ORDERED); }},
        {"table_unordered", [] { return through_table(increment_through, UNORDERED); }},
        {"table_apart", table_apart},
        {"variable_ordered", [] { return through_variable(ORDERED); }},
        {"variable_unordered", [] { return through_variable(UNORDERED); }},
        {"columns_interleaved", [] { return fill_columns(false); }},
        {"columns_overlapping", [] { return fill_columns(true); }},
        {"async_copy_ordered", [] { return through_table(increment_by_async_copy, ORDERED); }},
        {"async_copy_unordered", [] { return through_table(increment_by_async_copy, UNORDERED); }},
        {"bulk_copy_ordered", [] { return through_bulk_copy(ORDERED); }},
        {"bulk_copy_unordered", [] { return through_bulk_copy(UNORDERED); }},
        {"graph_ordered", [] { return in_graph(ORDERED); }},
        {"graph_unordered", [] { return in_graph(UNORDERED); }},
        {"mutual_wait", mutual_wait},
        {"device_heap", device_heap},
    };
    return run_variant(argc, argv, variants);
}
