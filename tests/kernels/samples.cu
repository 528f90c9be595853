/* One kernel for each way of forming an address or deciding on an access. */
#include "tests/kernels/portable.cuh"

SAMPLE(bounds_check, "a=W b=R exhaustive")
{
    int i = index_x();
    if (i < n)
        store(a + m + i, load(b + i));
}

SAMPLE(early_return, "a=R a=W exhaustive")
{
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i < (size_t)m || i >= (size_t)n)
        return;
    store(a + k + i, load(a + k + i) + 1);
}

SAMPLE(never_reached, "exhaustive")
{
    if (index_x() > 100 * n + 100000)
        store(a, 1);
}

SAMPLE(reversed, "a=W b=R exhaustive")
{
    int i = index_x();
    if (i < n)
        store(a + i, load(b + (n - 1 - i)) + load(b - i));
}

SAMPLE(pitched_rows, "a=W exhaustive")
{
    if (index_x() < n && index_y() < m)
        store((int *)((char *)a + index_y() * k * 4) + index_x(), 1);
}

SAMPLE(volume, "a=W b=R exhaustive")
{
    int x = index_x(), y = index_y(), z = index_z();
    if (x > 0 && x < n - 1 && y < m && z < 3)
        store(a + (z * (m + 2) + y) * (n + 5) + x, load(b + y * n + x - 1) + load(b + y * n + x + 1));
}

SAMPLE(interleaved, "a=W exhaustive")
{
    store(a + index_x() * m + s.first, 1);
}

SAMPLE(struct_members, "c=W exhaustive")
{
    store(s.c + s.second + index_x(), s.second);
}

SAMPLE(indexed_members, "a=W b=W exhaustive")
{
    store(s.pair[blockIdx.x % 2] + s.table[blockIdx.y] + threadIdx.x, 1);
}

SAMPLE(pointers_on_the_stack, "a=W b=W c=W exhaustive")
{
    int *buffers[5] = {a, b, s.c, a + n, b + n};
    buffers[m % 5] += 3;
    store(buffers[blockIdx.x % 5] + threadIdx.x, 1);
}

SAMPLE(grid_stride, "a=W b=R exhaustive")
{
    for (int i = index_x(); i < 20 * n; i += gridDim.x * blockDim.x)
        store(a + i, load(b + i));
}

SAMPLE(wide_grid_stride, "a=W exhaustive")
{
    for (long long i = index_x(); i < k * 9; i += (long long)gridDim.x * blockDim.x)
        store(a + i, 1);
}

SAMPLE(chunk_per_thread, "a=W exhaustive")
{
    for (int i = index_x() * m; i < min(n, (index_x() + 1) * m); i++)
        store(a + i, i);
}

SAMPLE(triangle, "a=W b=R exhaustive")
{
    int sum = 0;
    for (unsigned i = 0; i <= threadIdx.x; i++)
        sum += load(b + i);
    store(a + threadIdx.x, sum);
}

SAMPLE(matrix_product, "a=R b=R c=W exhaustive")
{
    int row = index_y(), column = index_x(), sum = 0;
    if (row >= m || column >= n)
        return;
    for (int i = 0; i < m; i++)
        sum += load(a + row * m + i) * load(b + i * n + column);
    store(s.c + row * n + column, sum);
}

SAMPLE(vectors_and_bytes, "a=W b=R c=W exhaustive")
{
    store((int4 *)a + 2 * index_x(), load((int4 *)b + index_x()));
    store((char *)s.c + 3 * index_x() + k, (char)1);
}

SAMPLE(division, "a=W b=R exhaustive")
{
    int i = index_x();
    store(a + i / m * (m + 3) + i % m, load(b + i / 24 * 32 + i % 24) + load(b + (i - 50) / 3));
}

SAMPLE(wide_division, "a=W exhaustive")
{
    store(a + ((k << 32) + index_x()) % (n + 1), 1);
}

SAMPLE(warps_and_lanes, "a=W b=R exhaustive")
{
    unsigned lane = threadIdx.x % 32, warp = index_x() / 32;
    int value = load(b + (warp << 6 | (lane ^ 5)));
    store(a + 1000 + index_x(), value);
    if (lane == 0)
        store(a + warp, value);
}

SAMPLE(clamped, "a=W b=R exhaustive")
{
    int i = index_x();
    store(a + min((long long)i, k), load(b + max(0, min(n - 1, i - m))));
}

SAMPLE(broadcast_warp_index, "a=W b=W* attributed")
{
    unsigned warp = threadIdx.x >> 5, first = threadIdx.x & ~31U;
    ON_GPU(warp = __shfl_sync(~0U, warp, 0); first = __shfl_sync(~0U, threadIdx.x, 0));
    store(a + 3 * warp, 1);
    store(b + first, 1);
}

SAMPLE(broadcast_common_value, "a=W exhaustive")
{
    int first = blockIdx.x * m;

    ON_GPU(first = __shfl_sync(~0U, first + s.table[0], 0));
    store(a + first, 1);
}

SAMPLE(broadcast_own_value, "a=W?+28 attributed")
{
    int first = m;

    ON_GPU(if (threadIdx.x % 32) first = n; first = __shfl_sync(~0U, first, 0));
    store(a + first, 1);
}

SAMPLE(large_division, "a=W exhaustive")
{
    for (unsigned i = index_x(); i < 8 * blockDim.x * gridDim.x; i += blockDim.x * gridDim.x)
        store(a + i / 384 * 400 + i % 384, 1);
}

SAMPLE(endless_work, "a=W~? b=W attributed")
{
    if (index_x() + index_y() + index_z())
        return;
#pragma unroll 1
    for (int i = 0; i < 300000; i++)
        store(a + i, i);
    store(b, 1);
}

SAMPLE(wrapping_index, "a=W exhaustive")
{
    store(a + (unsigned short)(index_x() * 4 - m) + (signed char)(n + threadIdx.x), 1);
}

SAMPLE(scrambled_data, "a=W exhaustive")
{
    unsigned i = index_x();
    store(a + i, (int)((i * i ^ i >> 3) % (m + 1)));
}

SAMPLE(block_reduction, "a=W b=R exhaustive")
{
    __shared__ int partial[1024];
    partial[threadIdx.x] = index_x() < n ? load(b + index_x()) : 0;
    for (unsigned half = blockDim.x / 2; half; half /= 2) {
        ON_GPU(__syncthreads());
        if (threadIdx.x < half)
            partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    if (threadIdx.x == 0)
        store(a + blockIdx.x, partial[0]);
}

SAMPLE(limit_from_first_thread, "a=W exhaustive")
{
    __shared__ volatile int limit;

    if (!(threadIdx.x | threadIdx.y | threadIdx.z))
        limit = n - blockIdx.x * blockDim.x;
    ON_GPU(__syncthreads());
    if ((int)threadIdx.x < limit)
        store(a + index_x(), 1);
}

SAMPLE(limit_from_data, "a=W?[] b=R attributed")
{
    __shared__ volatile int limit;

    if (!(threadIdx.x | threadIdx.y | threadIdx.z))
        limit = load(b);
    ON_GPU(__syncthreads());
    if ((int)threadIdx.x < limit)
        store(a + index_x(), 1);
}

/* On the host the blocks run in order. */
static __device__ void finish_in_block(int *a, int *counter, unsigned ticket)
{
    __shared__ volatile bool is_last;

    ON_GPU(__threadfence());
    if (!(threadIdx.x | threadIdx.y | threadIdx.z)) {
        unsigned arrival = blockIdx.y + gridDim.y * blockIdx.z;

        ON_GPU(arrival =) atomicAdd(counter, 1);
        is_last = arrival == ticket;
    }
    ON_GPU(__syncthreads());
    if (is_last)
        store(a + index_x(), 1);
}

SAMPLE(last_block_finishes, "a=W b=A attributed signals")
{
    finish_in_block(a, b + blockIdx.x, gridDim.y * gridDim.z - 1);
}

SAMPLE(no_block_need_be_the_one, "a=W?[] b=A attributed signals")
{
    finish_in_block(a, b + blockIdx.x, gridDim.y * gridDim.z);
}

SAMPLE(alignment_decides, "a=W b=W exhaustive")
{
    store(a, 1);
    if (((size_t)a | (size_t)(b + index_x() * 64) | (size_t)s.c) % 16 == 0)
        store(b + index_x() * 64, 1);
}

SAMPLE(page_offset_decides, "a=W exhaustive")
{
    store(a + (size_t)b % 4096, 1);
}

SAMPLE(order_of_pointers_decides, "a=W exhaustive")
{
    if (a < b)
        store(a, 1);
    else
        store(a + n, 1);
}

SAMPLE(distance_of_pointers_decides, "b=W exhaustive")
{
    store(b + ((b - a) >> 30 & 63), 1);
}

SAMPLE(up_to_an_end_pointer, "a=W exhaustive")
{
    for (int *at = a + threadIdx.x; s.c && at < a + n; at += blockDim.x)
        store(at, 1);
}

NOT_INLINED void put(int *target, int index)
{
    store(target + index, index);
}

SAMPLE(calls, "a=W b=W exhaustive")
{
    put(a, index_x());
    if (index_x() < n)
        put(b, 2 * index_x());
}

SAMPLE(float_argument, "a=W exhaustive")
{
    float scale = 0;
    ON_GPU(scale = __int_as_float(s.table[0]));
    if (scale > 0.5F)
        store(b, 1);
    store(a, 1);
}

SAMPLE(interpolation, "a=W b=R exhaustive")
{
    float source = (threadIdx.x + 0.5F) * (m * 0.125F) - 1.5F;

    store(a + 100 + (int)__builtin_floorf(source), load(b + (int)__builtin_fmaxf(source, 0)));
}

SAMPLE(after_spinning, "a=W exhaustive")
{
    ON_GPU(for (long long start = clock64(); clock64() - start < k;){});
    store(a + index_x(), 1);
}

SAMPLE(after_long_computation, "a=W exhaustive")
{
    float value = m;
    if (index_x() >= n)
        return;
    ON_GPU(for (int i = 0; i < 1000000 + 9 * index_x(); i++) value = value * value + 1);
    for (int i = 0; i < m; i++)
        store(a + i * n + index_x(), (int)value);
}

SAMPLE(after_data_dependent_work, "a=W b=R exhaustive")
{
    int value = load(b + index_x()) + 1;
    while (value > 1)
        value = value % 2 ? value - 1 : value / 2;
    ON_GPU(value = sqrtf(value) / (float)n + 1 / (value + 0.5));
    store(a + index_x(), value);
}

SAMPLE(after_checks, "a=W b=R exhaustive")
{
    int value = load(b + index_x());
    ON_GPU(assert(value >= 0); if (value == 1000) __trap(); if (value == 2000) printf("%d\n", n));
    store(a + index_x(), value);
}

SAMPLE(on_both_sides, "a=W b=R c=W?[] attributed")
{
    int i = index_x(), value = load(b + i);
    if (value > 2) {
        store(a + i, 1);
        store(s.c + i, 1);
        return;
    }
    ON_GPU(value = 1000 / (value + n));
    store(a + i, value);
}

SAMPLE(under_data, "a=W?[]+28 b=R attributed")
{
    if (load(b + index_x()) > 2)
        store(a + m + index_x(), 1);
}

SAMPLE(after_return_on_data, "a=W?[] b=R attributed")
{
    if (load(b + index_x()))
        return;
    store(a + index_x(), 1);
}

SAMPLE(loop_bound_from_data, "a=W? b=R c=W attributed")
{
    int count = load(b + index_x());
    for (int i = 0; i < count; i++)
        store(a + i, i);
    store(s.c + index_x(), count);
}

SAMPLE(scatter, "a=W* b=R attributed")
{
    store(a + load(b + index_x()), 1);
}

SAMPLE(scatter_at_offset, "a=W?+600 b=R attributed")
{
    store(a + n + load(b + index_x()), 1);
}

SAMPLE(sure_elsewhere_and_unsure_here, "a=W? b=R attributed")
{
    int index = load(b + index_x());

    store(a + 1000 + index, 1);
    if (index > 100)
        store(a + index, 1);
}

SAMPLE(pointer_chosen_by_data, "a=W? b=R c=W? attributed")
{
    store((load(b + index_x()) % 2 ? a : s.c) + index_x(), 1);
}

SAMPLE(many_cases, "a=W?[] b=R c=W?[] attributed")
{
    switch (load(b + index_x())) {
    case 0:
        return store(a, 1);
    case 1:
        return store(a + n, m);
    case 2:
        return store(s.c, n);
    case 3:
        return store((char *)a + 9, (char)m);
    case 4:
        return store((short *)s.c + 5, (short)n);
    default:
        return;
    }
}

SAMPLE(histogram, "a=A* b=R attributed")
{
    atomicAdd(a + load(b + index_x()), 1);
}

SAMPLE(counter, "a=A exhaustive")
{
    if (index_x() < n)
        atomicAdd(a + m, 1);
}

SAMPLE(update_loop, "a=A attributed")
{
    int seen = load(a), expected;
    do {
        expected = seen;
        seen = atomicCAS(a, expected, expected * m + 1);
    } while (seen != expected);
}

SAMPLE(lock, "a=A b=W exhaustive polls")
{
    while (atomicCAS(a, 0, 1) != 0) {
    }
    store(b, 1);
}

SAMPLE(waits_for_flag, "a=W b=A?[] attributed polls")
{
    while (load_volatile(b) > 100) {
    }
    store(a + index_x(), 1);
}

SAMPLE(raises_flag, "a=W b=A exhaustive signals")
{
    store(a + index_x(), 1);
    ON_GPU(__threadfence_system());
    store_volatile(b, 1);
}

SAMPLE(stores_pointer, "a=W b=U?+28")
{
    store((int **)a + index_x(), b + m + index_x());
}

SAMPLE(loads_pointer, "b=R")
{
    long long address = load((long long *)b);
    ON_GPU(store((int *)address, 1));
}

SAMPLE(copies_asynchronously, "b=R exhaustive")
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;" ::"r"(threadIdx.x * 16),
                 "l"(b + 8 * index_x()), "r"(index_x() < n ? 16 : 0));
#else
    ON_GPU(__shared__ volatile int kept);
    if (index_x() < n) {
        int4 value = load((int4 *)(b + 8 * index_x()));
        ON_GPU(kept = value.x + value.y + value.z + value.w);
    }
#endif
}

SAMPLE(copies_in_bulk, "a=W exhaustive")
{
    int4 *target = (int4 *)a + 4 * blockIdx.x;
#if __CUDA_ARCH__ >= 900
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 32;" ::"l"(target), "r"(0));
#else
    store(target, int4{});
    store(target + 1, int4{});
#endif
}
