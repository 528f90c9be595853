/* Kernels that take the address of their own arguments. */
struct alignas(64) tensor_map {
    unsigned long long words[16];
};

extern "C" __global__ void copy_tile(int row, const __grid_constant__ tensor_map source,
                                     const __grid_constant__ tensor_map target)
{
    asm volatile("cp.async.bulk.tensor.2d.shared::cta.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, "
                 "%2}], [%3];" ::"r"(128),
                 "l"(&source), "r"(row), "r"(0));
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %1}], [%2];" ::"l"(&target),
                 "r"(row), "r"(128));
}
