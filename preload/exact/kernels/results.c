#include "preload/exact/kernels/results.h"

#include "preload/exact/kernels/page_runs.h"
#include "preload/exact/kernels/repeats.h"
#include "preload/ring/ring.h"
#include "preload/state/define.h"
#include "preload/writer/record.h"

#include <stdlib.h>
#include <string.h>

/* Long lists may take this part of the size limit: half of all measurements' share, so that short ones go on.
 */
enum {
    LONG_LIST_PARTS = 32
};

struct piece {
    struct trace_range ranges[TRACE_RANGES_MAX];
    uint64_t rest;
};

static struct {
    uint64_t bytes;
    uint32_t newest_id;
} long_lists;

static struct {
    struct trace_measured *all;
    size_t count, capacity;
} unrecorded;

static void write_measured(struct call *call)
{
    const struct trace_measured *measured = pointer_argument(call, DESCRIPTION);

    *(struct trace_measured *)record_payload(call, sizeof *measured) = *measured;
}

static void record_measured(const struct trace_measured *measured)
{
    static const struct encoder encoder = {TRACE_OP_MEASURED, .enter = write_measured};
    static struct hook hook = {.name = "measured"};
    struct call call = {.hook = &hook, .encoder = &encoder};

    set_argument(&call, DESCRIPTION, (uintptr_t)measured);
    record_own(&call);
}

static void keep_measured(struct trace_measured measured)
{
    if (unrecorded.count == unrecorded.capacity) {
        size_t capacity = 2 * unrecorded.capacity + 16;
        struct trace_measured *grown = realloc(unrecorded.all, capacity * sizeof *grown);

        if (!grown)
            return;
        unrecorded.all = grown;
        unrecorded.capacity = capacity;
    }
    unrecorded.all[unrecorded.count++] = measured;
}

void results_record(void)
{
    for (size_t i = 0; i < unrecorded.count; i++)
        record_measured(&unrecorded.all[i]);
    unrecorded.count = 0;
}

static uint32_t tag_in(const struct page *page)
{
    return page->key >> KEY_TAG_SHIFT;
}

static int by_tag(const void *left, const void *right)
{
    return (int)((const struct tagged_kernel *)left)->tag - (int)((const struct tagged_kernel *)right)->tag;
}

/* Otherwise bytes could be charged to the wrong node. Sorts the kernels. */
static bool tags_are_clear(const struct awaited_launch *launch, const struct page *pages, size_t page_count)
{
    qsort(launch->kernels, launch->kernel_count, sizeof *launch->kernels, by_tag);
    for (uint32_t i = 1; i < launch->kernel_count; i++)
        if (launch->kernels[i].tag == launch->kernels[i - 1].tag)
            return false;
    for (size_t i = 0; i < page_count; i++)
        if (!bsearch(&(struct tagged_kernel){.tag = tag_in(&pages[i])}, launch->kernels, launch->kernel_count,
                     sizeof *launch->kernels, by_tag))
            return false;
    return true;
}

/* Returns the id of a measurement that lists TRACE_RANGES_MAX ranges, and then those of `rest`. */
static uint32_t define_piece(const struct trace_range *ranges, uint32_t rest, uint32_t flags)
{
    struct trace_measurement head = {.flags = flags | TRACE_MEASUREMENT_CONTINUED,
                                     .range_count = TRACE_RANGES_MAX};
    struct piece *piece = malloc(sizeof *piece);

    if (!piece)
        return 0;
    memcpy(piece->ranges, ranges, sizeof piece->ranges);
    piece->rest = rest;

    uint32_t id = define(TRACE_MEASUREMENT, &head, sizeof head, piece, sizeof *piece);
    if (id > load_relaxed(&long_lists.newest_id)) {
        store_relaxed(&long_lists.newest_id, id);
        __atomic_add_fetch(&long_lists.bytes, sizeof *piece, __ATOMIC_RELAXED);
    }
    free(piece);
    return id;
}

static uint32_t define_measurement(struct range_list list, uint32_t causes)
{
    if (list.count > TRACE_RANGES_MAX && load_relaxed(&long_lists.bytes) + list.count * sizeof *list.ranges >
                                             ring_size_limit() / LONG_LIST_PARTS) {
        list.count = RANGES_OF_CUT_LIST;
        causes |= TRACE_MEASUREMENT_TOO_SCATTERED;
    }

    uint32_t pieces = list.count ? (list.count - 1) / TRACE_RANGES_MAX : 0;
    struct trace_measurement last = {.flags = causes ? causes | TRACE_MEASUREMENT_PARTIAL : 0,
                                     .range_count = list.count - pieces * TRACE_RANGES_MAX};
    const void *ranges = list.count ? (const void *)(list.ranges + list.count - last.range_count) : "";
    uint32_t id =
        define(TRACE_MEASUREMENT, &last, sizeof last, ranges, last.range_count * sizeof *list.ranges);

    while (id && pieces--)
        id = define_piece(list.ranges + (size_t)pieces * TRACE_RANGES_MAX, id, last.flags);
    return id;
}

static uint64_t bytes_in(struct range_list list)
{
    uint64_t bytes = 0;

    for (size_t i = 0; i < list.count; i++)
        bytes += list.ranges[i].width * list.ranges[i].rows;
    return bytes;
}

static void define_kernels(const struct awaited_launch *launch, const struct outbox *outbox,
                           const struct page *next, size_t page_count, uint32_t missed)
{
    const struct page *last = next + page_count;
    struct range_list list = {0};

    for (const struct tagged_kernel *kernel = launch->kernels;
         kernel < launch->kernels + launch->kernel_count; kernel++) {
        const struct page *own = next;

        while (next < last && tag_in(next) == kernel->tag)
            next++;
        /* A node that ran without its patches would seem to have touched nothing. */
        if (!kernel->is_wanted || (kernel->node && kernel->patched.is_late && own == next))
            continue;

        uint32_t cut = join_pages(outbox, own, next - own, &list) ? 0 : TRACE_MEASUREMENT_TOO_SCATTERED;
        uint32_t causes = missed | kernel->patched.unseen | cut, id = define_measurement(list, causes);
        if (id && !causes)
            repeats_note(launch->line, bytes_in(list));
        if (id)
            keep_measured((struct trace_measured){launch->stamp, kernel->node, .measurement = id});
    }
    free(list.ranges);
}

void results_define(const struct awaited_launch *launch, const struct outbox *outbox, uint32_t first,
                    uint32_t end, uint32_t missed)
{
    size_t most_pages = end - first < SLOT_COUNT ? end - first : SLOT_COUNT;
    struct page *pages = launch->stamp ? malloc((2 * most_pages + 1) * sizeof *pages) : NULL;

    if (!pages)
        return;

    size_t page_count = list_pages(outbox, first, end, pages);
    if (tags_are_clear(launch, pages, page_count))
        define_kernels(launch, outbox, pages, page_count, missed);
    free(pages);
}
