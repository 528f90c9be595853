#include "analyzer/read/measurements.h"

#include "analyzer/base/compare.h"

#include <stdlib.h>

struct entry {
    uint64_t launch, node;
    const struct trace_measurement *measurement;
};

struct measurements {
    GArray *entries; /* sorted */
};

static int by_launch(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;

    if (a->launch != b->launch)
        return a->launch < b->launch ? -1 : 1;
    return COMPARE(a->node, b->node);
}

struct measurements *measurements_collect(struct trace *trace)
{
    if (!(trace_facts(trace)->header.flags & TRACE_FILE_MEASURING))
        return NULL;

    struct measurements *measurements = g_new(struct measurements, 1);
    measurements->entries = g_array_new(false, false, sizeof(struct entry));
    trace_rewind(trace);
    for (const struct call *call; (call = trace_next(trace));) {
        if (call->head.record.op != TRACE_OP_MEASURED)
            continue;

        struct entry entry = {call->measured.launch, call->measured.node,
                              trace_measurement(trace, call->measured.measurement)};
        if (entry.measurement)
            g_array_append_val(measurements->entries, entry);
    }
    g_array_sort(measurements->entries, by_launch);
    return measurements;
}

void measurements_free(struct measurements *measurements)
{
    if (measurements)
        g_array_unref(measurements->entries);
    g_free(measurements);
}

const struct trace_measurement *measurement_of(const struct measurements *measurements, uint64_t launch,
                                               uint64_t node)
{
    if (!measurements || !measurements->entries->len)
        return NULL;

    const struct entry *found = bsearch(&(struct entry){launch, node, NULL}, measurements->entries->data,
                                        measurements->entries->len, sizeof *found, by_launch);
    return found ? found->measurement : NULL;
}

static bool range_extent(const struct trace_range *range, struct extent *extent)
{
    *extent = (struct extent){range->start, range->width, range->rows, range->pitch, 1, 0};
    return extent_normalize(extent);
}

bool measurement_is_sound(const struct trace_measurement *measurement)
{
    size_t size = MAX(trace_record_size(&measurement->head.record), sizeof *measurement);
    struct extent extent;

    if (measurement->range_count > (size - sizeof *measurement) / sizeof *measurement->ranges)
        return false;
    for (uint32_t i = 0; i < measurement->range_count; i++)
        if (measurement->ranges[i].mode > TRACE_RANGE_ATOMIC ||
            !range_extent(&measurement->ranges[i], &extent))
            return false;
    return true;
}

struct access measured_access(const struct trace_range *range)
{
    static const enum access_mode modes[] = {[TRACE_RANGE_READ] = ACCESS_READ,
                                             [TRACE_RANGE_WRITE] = ACCESS_WRITE,
                                             [TRACE_RANGE_ATOMIC] = ACCESS_ATOMIC};
    struct access access = {
        .mode = modes[range->mode], .evidence = EVIDENCE_EXACT, .certainty = CERTAIN, .parameter = -1};

    range_extent(range, &access.extent);
    return access;
}
