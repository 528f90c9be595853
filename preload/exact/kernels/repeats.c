#include "preload/exact/kernels/repeats.h"

#include "preload/util/shared_map.h"

/* A loop's races show in its first rounds, and a test's small launches are cheap enough to measure all. */
enum {
    ENOUGH_LAUNCHES = 8,
    ENOUGH_BYTES = 256 << 20
};

struct tally {
    uint64_t launches, bytes;
};

/* A lost update only means one more measurement. */
static struct shared_map tallies = SHARED_MAP(1 << 16);

static struct tally tally_of(uint64_t line)
{
    struct tally tally = {0};

    shared_map_get(&tallies, line, &tally, sizeof tally);
    return tally;
}

uint64_t repeats_line(uint32_t stack, uint32_t kernel)
{
    return stack && kernel ? (uint64_t)stack << 32 | kernel : 0;
}

void repeats_note(uint64_t line, uint64_t bytes)
{
    struct tally before = tally_of(line);

    if (line)
        shared_map_put(&tallies, line, &(struct tally){before.launches + 1, before.bytes + bytes},
                       sizeof before);
}

bool repeats_suffice(uint64_t line)
{
    struct tally tally = tally_of(line);

    return tally.launches >= ENOUGH_LAUNCHES && tally.bytes >= ENOUGH_BYTES;
}
