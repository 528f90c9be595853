#include "analyzer/read/measurements.h"

#include "analyzer/base/compare.h"

#include <stdlib.h>

enum {
    MOST_PIECES = 128
};

struct entry {
    uint64_t launch, node;
    const struct trace_measurement *measurement;
};

struct measurements {
    GArray *entries;    /* sorted */
    GHashTable *joined; /* those that go on in other definitions, in one piece, by id */
};

static int by_launch(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;

    if (a->launch != b->launch)
        return a->launch < b->launch ? -1 : 1;
    return COMPARE(a->node, b->node);
}

/* 0 if it has none. Only an earlier one counts, so that every chain ends. */
static uint32_t id_of_rest(const struct trace_measurement *measurement)
{
    if (!(measurement->flags & TRACE_MEASUREMENT_CONTINUED))
        return 0;

    uint64_t id = *(const uint64_t *)&measurement->ranges[measurement->range_count];
    return id < measurement->head.id ? id : 0;
}

static struct trace_measurement *join_pieces(const struct trace *trace, const struct trace_measurement *piece)
{
    GByteArray *bytes = g_byte_array_new();
    struct trace_measurement head = {.head.id = piece->head.id};

    g_byte_array_set_size(bytes, sizeof head);
    for (unsigned i = 0; piece && i < MOST_PIECES; i++, piece = trace_measurement(trace, id_of_rest(piece))) {
        g_byte_array_append(bytes, (const void *)piece->ranges, piece->range_count * sizeof *piece->ranges);
        head.range_count += piece->range_count;
        head.flags = (head.flags & ~TRACE_MEASUREMENT_CONTINUED) | piece->flags;
    }
    if (head.flags & TRACE_MEASUREMENT_CONTINUED)
        head.flags = (head.flags & ~TRACE_MEASUREMENT_CONTINUED) | TRACE_MEASUREMENT_PARTIAL;
    memcpy(bytes->data, &head, sizeof head);
    return (struct trace_measurement *)g_byte_array_free(bytes, false);
}

static const struct trace_measurement *whole_measurement(struct measurements *measurements,
                                                         const struct trace *trace, uint32_t id)
{
    const struct trace_measurement *first = trace_measurement(trace, id);

    if (!first || !(first->flags & TRACE_MEASUREMENT_CONTINUED))
        return first;
    if (!g_hash_table_contains(measurements->joined, GUINT_TO_POINTER(id)))
        g_hash_table_insert(measurements->joined, GUINT_TO_POINTER(id), join_pieces(trace, first));
    return g_hash_table_lookup(measurements->joined, GUINT_TO_POINTER(id));
}

struct measurements *measurements_collect(struct trace *trace)
{
    if (!(trace_facts(trace)->header.flags & TRACE_FILE_MEASURING))
        return NULL;

    struct measurements *measurements = g_new(struct measurements, 1);
    measurements->entries = g_array_new(false, false, sizeof(struct entry));
    measurements->joined = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    trace_rewind(trace);
    for (const struct call *call; (call = trace_next(trace));) {
        if (call->head.record.op != TRACE_OP_MEASURED)
            continue;

        struct entry entry = {call->measured.launch, call->measured.node,
                              whole_measurement(measurements, trace, call->measured.measurement)};
        if (entry.measurement)
            g_array_append_val(measurements->entries, entry);
    }
    g_array_sort(measurements->entries, by_launch);
    return measurements;
}

void measurements_free(struct measurements *measurements)
{
    if (!measurements)
        return;
    g_array_unref(measurements->entries);
    g_hash_table_unref(measurements->joined);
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
    size_t link_size = measurement->flags & TRACE_MEASUREMENT_CONTINUED ? sizeof(uint64_t) : 0;
    struct extent extent;

    if (sizeof *measurement + measurement->range_count * sizeof *measurement->ranges + link_size > size)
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
