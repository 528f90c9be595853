#include "preload/exact/guards/operands.h"

#include "preload/exact/guards/areas.h"
#include "preload/util/settings.h"
#include "trace/names.h"

#include <string.h>

/* Cuts the guard down to its allocation. False if that leaves no page to protect. */
static bool fit(struct guard *guard, const struct area *area)
{
    if (guard->bytes.end > area->bytes.end)
        guard->bytes.end = area->bytes.end;
    guard->pages = pages_around(guard->bytes);
    if (guard->pages.start < area->pages.start)
        guard->pages.start = area->pages.start;
    if (guard->pages.end > area->pages.end)
        guard->pages.end = area->pages.end;
    return guard->pages.start < guard->pages.end;
}

static const struct area *area_at(uintptr_t address)
{
    return areas_find((struct range){address, address + 1});
}

/* Allocators that cache blocks round a size up to a power of two, and leave the rest unused. */
static struct range with_padding(struct range bytes, const struct area *area)
{
    uintptr_t size = area->bytes.end - area->bytes.start;
    bool is_rounded =
        bytes.start == area->bytes.start && !(size & (size - 1)) && bytes.end - bytes.start > size / 2;

    return is_rounded ? area->bytes : bytes;
}

/* Leaves out an end page on which the program may have other data. */
static bool keep_own_pages(struct guard *guard, const struct area *area)
{
    struct range own = with_padding(guard->bytes, area);

    if (guard->pages.start < own.start && areas_find((struct range){guard->pages.start, own.start}))
        guard->pages.start += HOST_PAGE_BYTES;
    if (own.end < guard->pages.end && areas_find((struct range){own.end, guard->pages.end}))
        guard->pages.end -= HOST_PAGE_BYTES;
    return guard->pages.start < guard->pages.end;
}

static bool guard_for_copy(const struct trace_call *record, enum trace_operand operand, struct guard *guard)
{
    const struct trace_copy *copy = (const void *)(record + 1);
    bool is_linear = trace_record_size(&record->record) - call_ranges_size(&record->record) <
                     sizeof *record + sizeof *copy;
    const struct area *area = area_at(copy->address[operand]);
    uint64_t span = copy->width;

    if (!area || !span || copy->stated[operand] == TRACE_SIDE_ARRAY ||
        (!is_linear && (!copy->height || !copy->depth)))
        return false;
    if (!is_linear)
        span += (copy->height - 1) * copy->pitch[operand] + (copy->depth - 1) * copy->slice_pitch[operand];
    *guard = (struct guard){.bytes = {copy->address[operand], copy->address[operand] + span},
                            .gpu_writes = operand == TRACE_TARGET,
                            .is_exact = is_linear || span == copy->width * copy->height * copy->depth};
    if (!fit(guard, area))
        return false;
    return settings_get()->guards == GUARD_ALL || (guard->is_exact && keep_own_pages(guard, area));
}

/* Only the analyzer knows what a kernel does with a pointer, so the whole allocation is closed. */
static bool guard_for_area(const struct area *area, struct guard *guard)
{
    *guard = (struct guard){.bytes = area->bytes, .gpu_writes = true};
    return fit(guard, area);
}

static bool guard_for_argument(const struct trace_launch *launch, size_t offset, struct guard *guard)
{
    uint64_t word;

    memcpy(&word, (const char *)(launch + 1) + offset, sizeof word);

    const struct area *area = area_at(word);
    return area && guard_for_area(area, guard);
}

void for_each_operand(const struct trace_call *record, void (*visit)(struct guard guard, void *data),
                      void *data)
{
    const struct trace_launch *launch = (const void *)(record + 1);
    enum trace_op op = record->record.op;
    struct guard guard;

    if (op_payload(op) == PAYLOAD_COPY && guard_for_copy(record, TRACE_TARGET, &guard))
        visit(guard, data);
    if (op == TRACE_OP_COPY && guard_for_copy(record, TRACE_SOURCE, &guard))
        visit(guard, data);
    if (op != TRACE_OP_LAUNCH || settings_get()->guards != GUARD_ALL)
        return;
    for (size_t at = 0; at + sizeof(uint64_t) <= launch->argument_bytes; at += sizeof(uint64_t))
        if (guard_for_argument(launch, at, &guard))
            visit(guard, data);
}

void for_each_reachable(void (*visit)(struct guard guard, void *data), void *data)
{
    struct range rest = ALL_ADDRESSES;
    struct guard guard;

    for (const struct area *area; (area = areas_find(rest)); rest.start = area->bytes.end)
        if (area->is_reachable && guard_for_area(area, &guard))
            visit(guard, data);
}
