#include "preload/exact/kernels/page_runs.h"

#include <string.h>

struct joiner {
    struct trace_range *ranges;
    uint32_t count;
    struct trace_range run; /* may still grow */
    bool is_full;
};

static const struct page_report *unit_at(const struct outbox *outbox, uint32_t unit)
{
    return &outbox->units[unit % OUTBOX_UNITS];
}

/* By radix, skipping the bytes that all keys share: this runs in the program's time, for every launch. */
static void sort_by_key(struct page *pages, struct page *spare, size_t count)
{
    uint64_t differing = 0;

    for (size_t i = 0; i < count; i++)
        differing |= pages[i].key ^ pages[0].key;
    for (unsigned shift = 0; shift < 64; shift += 8) {
        uint32_t starts[UINT8_MAX + 2] = {0};

        if (!(uint8_t)(differing >> shift))
            continue;
        for (size_t i = 0; i < count; i++)
            starts[(uint8_t)(pages[i].key >> shift) + 1]++;
        for (size_t digit = 1; digit <= UINT8_MAX; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            spare[starts[(uint8_t)(pages[i].key >> shift)]++] = pages[i];
        memcpy(pages, spare, count * sizeof *pages);
    }
}

size_t list_pages(const struct outbox *outbox, uint32_t first, uint32_t end, struct page *pages)
{
    size_t count = 0;

    for (uint32_t done = 0; done < end - first && count < SLOT_COUNT;) {
        const struct page_report *report = unit_at(outbox, first + done);

        pages[count++] = (struct page){report->key, first + done};
        done += report->end ? 1 : 1 + BITMAP_UNITS;
    }
    sort_by_key(pages, pages + count, count);
    return count;
}

static bool add_as_row(struct trace_range *range, const struct trace_range *run)
{
    if (range->mode != run->mode || range->width != run->width)
        return false;
    if (range->rows == 1)
        range->pitch = run->start - range->start;
    if (run->start != range->start + range->rows * range->pitch)
        return false;
    range->rows++;
    return true;
}

/* The first few stay apart: two runs of one width are more often two allocations than two rows. */
static void close_run(struct joiner *joiner)
{
    struct trace_range *last = joiner->count ? &joiner->ranges[joiner->count - 1] : NULL;

    if (!joiner->run.width)
        return;
    if (last && (last->rows > 1 || joiner->count > TRACE_RANGES_MAX / 16) && add_as_row(last, &joiner->run))
        return;
    if (joiner->count == TRACE_RANGES_MAX)
        joiner->is_full = true;
    else
        joiner->ranges[joiner->count++] = joiner->run;
}

static void add_run(struct joiner *joiner, uint32_t mode, uint64_t start, uint64_t width)
{
    struct trace_range *run = &joiner->run;

    if (run->width && run->mode == mode && run->start + run->width == start) {
        run->width += width;
        return;
    }
    close_run(joiner);
    *run = (struct trace_range){.start = start, .width = width, .rows = 1, .mode = mode};
}

static void add_word(struct joiner *joiner, uint32_t mode, uint64_t address, uint64_t bits)
{
    while (bits) {
        unsigned first = __builtin_ctzll(bits);
        uint64_t carried = bits + (UINT64_C(1) << first);

        add_run(joiner, mode, address + first, (carried ? __builtin_ctzll(carried) : 64) - first);
        bits &= carried;
    }
}

static void add_page(struct joiner *joiner, const struct outbox *outbox, struct page page)
{
    const struct page_report *report = unit_at(outbox, page.unit);
    uint32_t mode = (page.key >> KEY_MODE_SHIFT & 3) - 1;
    uint64_t address = (page.key & ((UINT64_C(1) << KEY_MODE_SHIFT) - 1)) << PAGE_BITS;
    uint64_t words[2];

    if (report->end) {
        add_run(joiner, mode, address + report->first, report->end - report->first);
        return;
    }
    for (uint32_t unit = 1; unit <= BITMAP_UNITS; unit++) {
        memcpy(words, unit_at(outbox, page.unit + unit), sizeof words);
        for (size_t i = 0; i < 2; i++, address += 64)
            add_word(joiner, mode, address, words[i]);
    }
}

bool join_pages(const struct outbox *outbox, const struct page *pages, size_t page_count,
                struct trace_range ranges[TRACE_RANGES_MAX], uint32_t *range_count)
{
    struct joiner joiner = {.ranges = ranges};

    for (size_t i = 0; i < page_count && !joiner.is_full; i++)
        add_page(&joiner, outbox, pages[i]);
    close_run(&joiner);
    *range_count = joiner.count;
    return !joiner.is_full;
}
