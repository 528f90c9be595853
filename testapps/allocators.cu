// Memory from stream-ordered pools and from virtual memory mapping.
//
// tags gpu-only
// flags -lcuda
// variant default_pool correct
// variant own_pool correct
// variant used_before_allocation
//   expect error lifetime/use-before-allocation @allocate @produce
// variant freed_while_in_use
//   expect error lifetime/free-while-in-use @free @consume
// variant used_after_free
//   expect error lifetime/use-after-free @late_use
// variant address_reused correct
// variant mapped correct
// variant mapped_without_wait
//   expect error unsynchronized-kernel/stream-race @produce_mapped @download_mapped
// variant mapped_again correct
#include "testapps/two_streams.cuh"

#include <cuda.h>

constexpr cudaMemPool_t DEFAULT_POOL = nullptr;

static cudaMemPool_t new_pool()
{
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    cudaMemPool_t pool = nullptr;
    CHECK(cudaMemPoolCreate(&pool, &properties));
    return pool;
}

static int *pool_buffer(cudaMemPool_t pool, cudaStream_t stream)
{
    int *buffer = nullptr;
    if (pool == DEFAULT_POOL)
        CHECK(cudaMallocAsync(&buffer, BYTES, stream));
    else
        CHECK(cudaMallocFromPoolAsync(&buffer, BYTES, pool, stream));
    return buffer;
}

// A live neighbour keeps the pool's pages mapped, so that no bug here faults.
static void keep_mapped(cudaMemPool_t pool, cudaStream_t stream)
{
    pool_buffer(pool, stream);
    CHECK(cudaStreamSynchronize(stream));
}

static bool borrow(cudaMemPool_t pool, Ordering after_allocation, Ordering before_free)
{
    TwoStreams scene;
    cudaStream_t owning = new_stream();
    keep_mapped(pool, owning);
    spin<<<1, 1, 0, owning>>>();
    scene.input = pool_buffer(pool, owning); // @allocate
    if (after_allocation == ORDERED)
        order_streams(owning, scene.producing);
    scene.produce(); // @produce
    order_streams(scene.producing, owning);
    // Through the owner, so that only the producer can come before the allocation.
    order_streams(owning, scene.consuming);
    scene.consume(); // @consume
    if (before_free == ORDERED)
        order_streams(scene.consuming, owning);
    CHECK(cudaFreeAsync(scene.input, owning)); // @free
    return scene.consumed();
}

static bool used_after_free()
{
    TwoStreams scene;
    keep_mapped(DEFAULT_POOL, scene.producing);
    scene.input = pool_buffer(DEFAULT_POOL, scene.producing);
    CHECK(cudaFreeAsync(scene.input, scene.producing));
    scene.produce(); // @late_use
    return CHECK(cudaDeviceSynchronize());
}

// The pool may give one stream the address that the other has just freed, ordering the two unseen.
static bool address_reused()
{
    TwoStreams scene;
    for (int round = 0; round < 4; round++) {
        scene.input = pool_buffer(DEFAULT_POOL, scene.producing);
        scene.produce();
        CHECK(cudaFreeAsync(scene.input, scene.producing));
        if (round % 2)
            std::swap(scene.producing, scene.consuming);
    }
    return CHECK(cudaDeviceSynchronize());
}

// Two separate allocations, side by side in one reserved range.
struct MappedPair {
    CUmemAllocationProp properties = {};
    size_t granule = 0;
    CUdeviceptr base = 0;

    MappedPair()
    {
        properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
        properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
        CHECK(cuMemGetAllocationGranularity(&granule, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
        CHECK(cuMemAddressReserve(&base, 2 * granule, 0, 0, 0));
    }

    void map() const
    {
        for (CUdeviceptr address : {base, base + granule}) {
            CUmemGenericAllocationHandle memory;
            CHECK(cuMemCreate(&memory, granule, &properties, 0));
            CHECK(cuMemMap(address, granule, 0, memory, 0));
            CHECK(cuMemRelease(memory));
        }
        const CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
        if (!CHECK(cuMemSetAccess(base, 2 * granule, &access, 1)))
            std::exit(1);
    }

    void unmap() const
    {
        for (CUdeviceptr address : {base, base + granule})
            CHECK(cuMemUnmap(address, granule));
    }

    int *buffer_across_seam() const
    {
        return reinterpret_cast<int *>(base + granule - BYTES / 2);
    }
};

// The kernel starts in one mapping; the download reads only what it wrote in the next.
static bool use_mapped(Ordering ordering, int rounds)
{
    TwoStreams scene;
    const MappedPair pair;
    int *host = pinned_buffer();
    scene.input = pair.buffer_across_seam();
    const int *tail = scene.input + COUNT / 2;
    for (int round = 0; round < rounds; round++) {
        pair.map();
        scene.produce(); // @produce_mapped
        scene.hand_over(ordering);
        CHECK(cudaMemcpyAsync(host, tail, BYTES / 2, cudaMemcpyDefault, scene.consuming)); // @download_mapped
        CHECK(cudaDeviceSynchronize());
        pair.unmap();
    }
    CHECK(cuMemAddressFree(pair.base, 2 * pair.granule));
    return std::count(host, host + COUNT, VALUE) == COUNT / 2;
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"default_pool", [] { return borrow(DEFAULT_POOL, ORDERED, ORDERED); }},
        {"own_pool", [] { return borrow(new_pool(), ORDERED, ORDERED); }},
        {"used_before_allocation", [] { return borrow(new_pool(), UNORDERED, ORDERED); }},
        {"freed_while_in_use", [] { return borrow(DEFAULT_POOL, ORDERED, UNORDERED); }},
        {"used_after_free", used_after_free},
        {"address_reused", address_reused},
        {"mapped", [] { return use_mapped(ORDERED, 1); }},
        {"mapped_without_wait", [] { return use_mapped(UNORDERED, 1); }},
        {"mapped_again", [] { return use_mapped(ORDERED, 2); }},
    };
    return run_variant(argc, argv, variants);
}
