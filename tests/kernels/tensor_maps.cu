/* Kernels that copy through tensor maps. Each has the same parameters. */
struct alignas(64) tensor_map {
    unsigned long long words[16];
};

#define COPIER(name)                                                                                         \
    extern "C" __global__ void name(const int *table, int x, int y,                                          \
                                    const __grid_constant__ tensor_map source,                               \
                                    const __grid_constant__ tensor_map target)

static __device__ void load(const void *map, int x, int y)
{
    asm volatile("cp.async.bulk.tensor.2d.shared::cta.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, "
                 "%3}], [%4];" ::"r"(128),
                 "l"(map), "r"(x), "r"(y), "r"(0));
}

static __device__ void store(const void *map, int x, int y)
{
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];" ::"l"(map),
                 "r"(x), "r"(y), "r"(128));
}

static __device__ bool is_elected(unsigned lanes = ~0U)
{
    unsigned elected;

    asm volatile("{ .reg .pred p; elect.sync _|p, %1; selp.u32 %0, 1, 0, p; }" : "=r"(elected) : "r"(lanes));
    return elected;
}

static __device__ void wait_for_tile()
{
    asm volatile(
        "{ .reg .pred p; again: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], 0; @!p bra again; }" ::"r"(
            0));
}

COPIER(one_tile)
{
    load(&source, x, y);
    store(&target, x, y);
}

COPIER(tile_per_block)
{
    if (threadIdx.x < 32 && is_elected()) {
        for (int column = 0; column < x; column += 32) {
            load(&source, column, y + 2 * blockIdx.x);
            wait_for_tile();
        }
        store(&target, 0, y + 2 * blockIdx.x);
    }
}

/* As Triton writes it: the compiler turns the predicate into a vote. */
COPIER(predicated)
{
    asm volatile(
        "{ .reg .pred p; setp.ne.u32 p, %4, 0;"
        "@p cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3]; }" ::"l"(&target),
        "r"(x), "r"(y), "r"(128), "r"(unsigned(is_elected() && threadIdx.x < 32)));
}

COPIER(reduces)
{
    if (threadIdx.x == 0)
        asm volatile(
            "cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group [%0, {%1, %2}], [%3];" ::"l"(
                &target),
            "r"(x), "r"(y), "r"(128));
}

COPIER(tile_from_data)
{
    if (is_elected())
        store(&target, x, table[0]);
}

COPIER(under_data)
{
    if (table[0] && is_elected())
        store(&target, x, table[0]);
}

COPIER(elected_among_some)
{
    if (threadIdx.x % 32 >= 16 && is_elected(0xffff0000))
        store(&target, x, y);
}

COPIER(map_in_memory)
{
    store(table, x, y);
}
