#include "preload/exact/kernels/page_runs.h"

#include <stdlib.h>
#include <string.h>

enum {
    RANGES_KEPT_APART = 64
};

/* Goes through the runs of one plane, by address. */
struct cursor {
    uint64_t start, end; /* the present run */
    const struct page *page, *last;
    uint32_t granule; /* where the search goes on in `page` */
};

/* Of one mode. */
struct joiner {
    struct range_list *list;
    uint32_t first;         /* its place in the list */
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

static bool make_room(struct range_list *list)
{
    if (list->count < list->capacity)
        return true;

    uint32_t capacity = list->capacity ? 2 * list->capacity : 16;
    struct trace_range *grown = realloc(list->ranges, capacity * sizeof *grown);
    if (grown)
        *list = (struct range_list){grown, list->count, capacity};
    return grown;
}

/* The first few stay apart: two runs of one width are more often two allocations than two rows. */
static void close_run(struct joiner *joiner)
{
    struct range_list *list = joiner->list;
    uint32_t count = list->count - joiner->first;

    if (!joiner->run.width)
        return;
    if (count > RANGES_KEPT_APART && add_as_row(&list->ranges[list->count - 1], &joiner->run))
        return;
    if (count < MOST_RANGES && make_room(list))
        list->ranges[list->count++] = joiner->run;
    else
        joiner->is_full = true;
}

/* Runs come in order of their starts. */
static void add_run(struct joiner *joiner, uint64_t start, uint64_t end)
{
    struct trace_range *run = &joiner->run;

    if (!run->width || start > run->start + run->width) {
        close_run(joiner);
        run->start = start;
        run->width = 0;
    }
    if (end > run->start + run->width)
        run->width = end - run->start;
}

/* The first granule from `granule` on whose bit is `wanted`, in the bitmap that starts at `unit`. */
static uint32_t find_bit(const struct outbox *outbox, uint32_t unit, uint32_t granule, bool wanted)
{
    for (; granule < PAGE_GRANULES; granule = (granule | 63) + 1) {
        uint64_t words[2];

        memcpy(words, unit_at(outbox, unit + granule / 128), sizeof words);

        uint64_t word = words[granule / 64 % 2], rest = (wanted ? word : ~word) >> granule % 64;
        if (rest)
            return granule + __builtin_ctzll(rest);
    }
    return PAGE_GRANULES;
}

/* False at the plane's end. */
static bool next_run(const struct outbox *outbox, struct cursor *at)
{
    for (; at->page < at->last; at->page++, at->granule = 0) {
        const struct page_report *report = unit_at(outbox, at->page->unit);
        uint32_t first = at->granule ? PAGE_GRANULES : report->first, end = report->end;

        if (!report->end) {
            first = find_bit(outbox, at->page->unit + 1, at->granule, true);
            end = find_bit(outbox, at->page->unit + 1, first, false);
        }
        if (first < end) {
            at->start = granule_address(at->page->key, first);
            at->end = at->start + ((uint64_t)(end - first) << key_scale(at->page->key));
            at->granule = end;
            return true;
        }
    }
    return false;
}

/* The cursors form a heap, with the earliest run first. */
static void sift_down(struct cursor *heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].start < heap[child].start;
        if (heap[at].start <= heap[child].start)
            return;

        struct cursor later = heap[at];
        heap[at] = heap[child];
        heap[child] = later;
    }
}

static void merge_planes(const struct outbox *outbox, struct cursor *heap, size_t count,
                         struct joiner *joiner)
{
    for (size_t i = count / 2; i--;)
        sift_down(heap, count, i);
    while (count && !joiner->is_full) {
        add_run(joiner, heap->start, heap->end);
        if (!next_run(outbox, heap))
            *heap = heap[--count];
        sift_down(heap, count, 0);
    }
    close_run(joiner);
}

/* Joins the pages that have the first one's mode, and moves `page` past them. */
static bool join_mode(const struct outbox *outbox, const struct page **page, const struct page *last,
                      struct cursor *heap, struct range_list *list)
{
    struct joiner joiner = {list, list->count, .run = {.rows = 1, .mode = key_mode((*page)->key)}};
    size_t count = 0;

    while (*page < last && key_mode((*page)->key) == joiner.run.mode) {
        const struct page *first = *page;

        while (*page < last && same_plane((*page)->key, first->key))
            ++*page;
        heap[count] = (struct cursor){.page = first, .last = *page};
        count += next_run(outbox, &heap[count]);
    }
    merge_planes(outbox, heap, count, &joiner);
    if (joiner.is_full && list->count > joiner.first + RANGES_OF_CUT_LIST)
        list->count = joiner.first + RANGES_OF_CUT_LIST;
    return !joiner.is_full;
}

bool join_pages(const struct outbox *outbox, const struct page *pages, size_t page_count,
                struct range_list *list)
{
    struct cursor *heap = malloc((page_count + 1) * sizeof *heap);
    bool is_whole = heap;

    list->count = 0;
    for (const struct page *page = pages; heap && page < pages + page_count;)
        is_whole &= join_mode(outbox, &page, pages + page_count, heap, list);
    free(heap);
    return is_whole;
}
