// Runs behind each measured kernel, on its stream: a thread for each page that the kernel touched.
#include "kernels/footprint.h"

// Without `end` unless the bits are one run.
static __device__ page_report summarize(uint64_t key, const uint4 (&bits)[BITMAP_UNITS])
{
    uint32_t count = 0, first = PAGE_GRANULES, end = 0;

#pragma unroll
    for (uint32_t i = 0; i < PAGE_WORDS; i++) {
        const uint4 &unit = bits[i / 4];
        const uint32_t words[] = {unit.x, unit.y, unit.z, unit.w}, word = words[i % 4];

        if (!word)
            continue;
        count += __popc(word);
        first = min(first, i * 32 + __ffs(word) - 1);
        end = i * 32 + 32 - __clz(word);
    }
    return {key, first, count == end - first ? end : 0};
}

// Claims only grow, so the pages that fit are a prefix of them.
static __device__ void send_page(page_table *table, uint32_t slot, outbox *out, uint32_t room)
{
    uint4 *bitmap = reinterpret_cast<uint4 *>(table->bitmaps[slot]), bits[BITMAP_UNITS];

    for (uint32_t i = 0; i < BITMAP_UNITS; i++) {
        bits[i] = bitmap[i];
        bitmap[i] = uint4{};
    }

    const page_report report = summarize(table->keys[slot], bits);
    const uint32_t units = report.end ? 1 : 1 + BITMAP_UNITS;
    const uint32_t claim = atomicAdd(&table->claimed, units), at = table->sent + claim;

    table->keys[slot] = 0;
    if (claim + units > room)
        return;
    atomicMax(&table->fitted, claim + units);
    out->units[at % OUTBOX_UNITS] = report;
    for (uint32_t i = 0; !report.end && i < BITMAP_UNITS; i++)
        *reinterpret_cast<uint4 *>(&out->units[(at + 1 + i) % OUTBOX_UNITS]) = bits[i];
}

static __device__ void finish(volatile page_table *table, volatile outbox *out, uint32_t launch)
{
    table->sent = table->sent + table->fitted;
    out->launches[launch % OUTBOX_LAUNCHES].end = table->sent;
    out->launches[launch % OUTBOX_LAUNCHES].missed =
        table->missed | (table->fitted != table->claimed ? TRACE_MEASUREMENT_TOO_LARGE : 0);
    table->used_count = 0;
    table->missed = 0;
    table->finished_blocks = 0;
    table->claimed = 0;
    table->fitted = 0;
    table->taken = out->taken;
    __threadfence_system();
    out->finished_launches = launch + 1;
}

// `read` is how many units the host had taken when it queued this.
extern "C" __global__ void cudatrace_collect(page_table *table, outbox *out, uint32_t launch, uint32_t read)
{
    const uint32_t room = OUTBOX_UNITS - min(table->sent - read, table->sent - table->taken);

    for (uint32_t i = blockIdx.x * blockDim.x + threadIdx.x; i < table->used_count;
         i += gridDim.x * blockDim.x)
        send_page(table, table->used_slots[i], out, room);
    __syncthreads();
    if (threadIdx.x)
        return;
    __threadfence_system();
    if (atomicAdd(&table->finished_blocks, 1) == gridDim.x - 1)
        finish(table, out, launch);
}
