// Runs behind each measured kernel, on its stream: a warp for each page that the kernel touched.
#include "kernels/footprint.h"

constexpr unsigned ALL_LANES = 0xffffffff, LANES = 32, BITS_PER_LANE = PAGE_BYTES / LANES;

struct Summary {
    uint32_t count, first, end;
};

static __device__ Summary summarize(uint4 bits, unsigned lane)
{
    const uint32_t words[] = {bits.x, bits.y, bits.z, bits.w};
    Summary page = {0, PAGE_BYTES, 0};

    for (unsigned i = 0; i < 4; i++) {
        const uint32_t offset = lane * BITS_PER_LANE + i * 32;

        if (!words[i])
            continue;
        page.count += __popc(words[i]);
        page.first = min(page.first, offset + __ffs(words[i]) - 1);
        page.end = offset + 32 - __clz(words[i]);
    }
    for (unsigned distance = LANES / 2; distance; distance /= 2) {
        page.count += __shfl_xor_sync(ALL_LANES, page.count, distance);
        page.first = min(page.first, __shfl_xor_sync(ALL_LANES, page.first, distance));
        page.end = max(page.end, __shfl_xor_sync(ALL_LANES, page.end, distance));
    }
    return page;
}

// Claims only grow, so the pages that fit are a prefix of them.
static __device__ void send_page(page_table *table, uint32_t slot, outbox *out, uint32_t room, unsigned lane)
{
    uint4 *own = reinterpret_cast<uint4 *>(table->bitmaps[slot]) + lane;
    const uint4 bits = *own;
    const Summary page = summarize(bits, lane);
    const bool is_run = page.count && page.count == page.end - page.first;
    const uint32_t units = is_run ? 1 : 1 + BITMAP_UNITS;
    const uint32_t claim = __shfl_sync(ALL_LANES, lane ? 0 : atomicAdd(&table->claimed, units), 0);
    const uint32_t at = table->sent + claim;
    const bool fits = claim + units <= room;

    *own = uint4{};
    if (fits && !is_run)
        *reinterpret_cast<uint4 *>(&out->units[(at + 1 + lane) % OUTBOX_UNITS]) = bits;
    if (lane)
        return;
    if (fits) {
        out->units[at % OUTBOX_UNITS] = page_report{table->keys[slot], page.first, is_run ? page.end : 0};
        atomicMax(&table->fitted, claim + units);
    }
    table->keys[slot] = 0;
}

static __device__ void finish(volatile page_table *table, volatile outbox *out, uint32_t launch)
{
    table->sent = table->sent + table->fitted;
    out->launches[launch % OUTBOX_LAUNCHES].end = table->sent;
    out->launches[launch % OUTBOX_LAUNCHES].is_partial = table->overflowed || table->fitted != table->claimed;
    table->used_count = 0;
    table->overflowed = 0;
    table->finished_blocks = 0;
    table->claimed = 0;
    table->fitted = 0;
    __threadfence_system();
    out->finished_launches = launch + 1;
}

// `read` is how many units the host had taken when it queued this.
extern "C" __global__ void cudatrace_collect(page_table *table, outbox *out, uint32_t launch, uint32_t read)
{
    const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
    const uint32_t room = OUTBOX_UNITS - (table->sent - read);

    for (uint32_t i = thread / LANES; i < table->used_count; i += gridDim.x * blockDim.x / LANES)
        send_page(table, table->used_slots[i], out, room, thread % LANES);
    __syncthreads();
    if (threadIdx.x)
        return;
    __threadfence_system();
    if (atomicAdd(&table->finished_blocks, 1) == gridDim.x - 1)
        finish(table, out, launch);
}
