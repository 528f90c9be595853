// The CPU reads what an unfinished kernel writes, in each kind of memory that both can use.
//
// tags gpu-only
// environment CUDATRACE_EXACT=1
// variant managed_without_exact
//   environment CUDATRACE_EXACT=0 CUDATRACE_GUARDS=1
//   expect error host-access/host-read @read_row @fill_row
// variant managed_behind_table
//   expect error host-access/host-read @read_row @fill_through_table
// variant managed_beside_table correct
// variant pinned_behind_table
//   expect error host-access/host-read @read_row @fill_through_table
// variant pinned_pool
//   expect error host-access/host-read @read_row @fill_row
// variant managed_pool
//   expect error host-access/host-read @read_row @fill_row
#include "testapps/runtime_helpers.cuh"

__global__ void fill_first_row(int *const *rows)
{
    rows[0][threadIdx.x] = VALUE;
}

static int *managed_buffer()
{
    int *buffer = nullptr;
    CHECK(cudaMallocManaged(&buffer, BYTES));
    return buffer;
}

static int *pool_buffer(cudaMemAllocationType type)
{
    cudaMemPoolProps properties = {type};
    cudaMemPool_t pool = nullptr;
    int *buffer = nullptr;
    properties.location.type = cudaMemLocationTypeHostNuma;
    if (cudaMemPoolCreate(&pool, &properties) != cudaSuccess)
        skip("this GPU has no such pools");

    const cudaMemAccessDesc access = {{cudaMemLocationTypeDevice, 0}, cudaMemAccessFlagsProtReadWrite};
    if (type == cudaMemAllocationTypePinned)
        CHECK(cudaMemPoolSetAccess(pool, &access, 1));
    CHECK(cudaMallocFromPoolAsync(&buffer, BYTES, pool, nullptr));
    CHECK(cudaDeviceSynchronize());
    return buffer;
}

static int read_at_once(volatile int *row)
{
    const int first = row[0]; // @read_row
    CHECK(cudaDeviceSynchronize());
    return first;
}

static bool by_argument(int *row)
{
    load_kernels();
    spin<<<1, 1>>>();
    fill<<<1, COUNT>>>(row, VALUE); // @fill_row
    return read_at_once(row) == VALUE;
}

static void fill_through_table(int *row)
{
    int **rows = reinterpret_cast<int **>(device_buffer());
    cudaFuncAttributes attributes;
    CHECK(cudaFuncGetAttributes(&attributes, fill_first_row));
    CHECK(cudaMemcpy(rows, &row, sizeof row, cudaMemcpyHostToDevice));
    spin<<<1, 1>>>();
    fill_first_row<<<1, COUNT>>>(rows); // @fill_through_table
}

static bool behind_table(int *row)
{
    fill_through_table(row);
    return read_at_once(row) == VALUE;
}

static bool managed_beside_table()
{
    int *row = managed_buffer(), *other = managed_buffer();
    *other = 1;
    fill_through_table(row);
    return read_at_once(other) == 1 && all_equal(row, VALUE);
}

static bool managed_pool()
{
#if CUDART_VERSION >= 13000
    return by_argument(pool_buffer(cudaMemAllocationTypeManaged));
#else
    skip("managed pools need CUDA 13");
#endif
}

int main(int argc, char **argv)
{
    return run_variant(argc, argv,
                       {{"managed_without_exact", [] { return by_argument(managed_buffer()); }},
                        {"managed_behind_table", [] { return behind_table(managed_buffer()); }},
                        {"managed_beside_table", managed_beside_table},
                        {"pinned_behind_table", [] { return behind_table(pinned_buffer()); }},
                        {"pinned_pool", [] { return by_argument(pool_buffer(cudaMemAllocationTypePinned)); }},
                        {"managed_pool", managed_pool}});
}
