/* From a launch's pages to its definitions, with this file in place of the trace. */
#include "preload/exact/kernels/results.h"
#include "preload/exact/kernels/page_runs.h"
#include "preload/exact/kernels/repeats.h"
#include "preload/ring/ring.h"
#include "preload/state/define.h"
#include "preload/writer/record.h"
#include "tests/support/test.h"

enum {
    SPACING = 2 * PAGE_GRANULES
};

static struct outbox outbox;
static const struct trace_measurement *definitions[64]; /* by id */
static uint32_t definition_count, measured_count;
static struct trace_measured measured[4];
static uint64_t size_limit = UINT64_C(1) << 30;

uint64_t ring_size_limit(void)
{
    return size_limit;
}

uint32_t define(enum trace_record_type type, const void *fixed, size_t fixed_size, const void *tail,
                size_t tail_size)
{
    GByteArray *bytes = g_byte_array_append(g_byte_array_new(), fixed, fixed_size);

    ck_assert_int_eq(type, TRACE_MEASUREMENT);
    ck_assert_uint_le(fixed_size + tail_size, TRACE_CHUNK_CAPACITY);
    definitions[++definition_count] = (const void *)g_byte_array_append(bytes, tail, tail_size)->data;
    return definition_count;
}

void *record_payload(struct call *call, size_t size)
{
    (void)call, (void)size;
    return &measured[measured_count++];
}

void record_own(struct call *call)
{
    call->encoder->enter(call);
}

/* Runs of alternating widths, which cannot be rows of one range. All have tag 0. */
static void send_runs(uint32_t count, struct tagged_kernel *kernels, uint32_t kernel_count)
{
    for (uint32_t i = 0; i < count; i++)
        outbox.units[i] =
            (struct page_report){page_key(0, TRACE_RANGE_READ, 0, (uint64_t)i * SPACING), 0, 1 + i % 2};
    results_define(&(struct awaited_launch){1, kernels, kernel_count, .line = 0}, &outbox, 0, count, 0);
    results_record();
}

static const uint32_t lengths[] = {0, 1, TRACE_RANGES_MAX, TRACE_RANGES_MAX + 1, 2 * TRACE_RANGES_MAX, 5000};

TABLE_TEST(a_list_of_any_length_is_written_whole, lengths)
{
    uint64_t listed = 0;

    send_runs(lengths[row], &(struct tagged_kernel){.is_wanted = true}, 1);
    for (uint64_t id = measured->measurement; id;) {
        const struct trace_measurement *piece = definitions[id];

        ck_assert(!(piece->flags & TRACE_MEASUREMENT_PARTIAL));
        for (uint32_t i = 0; i < piece->range_count; i++)
            ck_assert_uint_eq(piece->ranges[i].start, listed++ * SPACING);
        id = piece->flags & TRACE_MEASUREMENT_CONTINUED ? piece->ranges[piece->range_count].start : 0;
    }
    ck_assert_uint_eq(measured_count, 1);
    ck_assert_uint_eq(listed, lengths[row]);
}

static const struct {
    uint32_t launches, pages, missed;
    bool suffices;
} histories[] = {
    {8, 8, 0, true},
    {7, 64, 0, false},
    {63, 1, 0, false},
    {64, 1, 0, true},
    {64, 8, TRACE_MEASUREMENT_TOO_LARGE, false},
};

/* A page has 4 MiB here. */
TABLE_TEST(a_line_has_enough_after_many_complete_measurements_of_many_bytes, histories)
{
    struct awaited_launch launch = {1, &(struct tagged_kernel){.is_wanted = true}, 1, repeats_line(1, 1)};

    for (uint64_t i = 0; i < histories[row].pages; i++)
        outbox.units[i] =
            (struct page_report){page_key(0, TRACE_RANGE_READ, LARGEST_SCALE, i << 22), 0, PAGE_GRANULES};
    for (uint32_t i = 0; i < histories[row].launches; i++) {
        definition_count = measured_count = 0;
        results_define(&launch, &outbox, 0, histories[row].pages, histories[row].missed);
    }
    ck_assert(repeats_suffice(launch.line) == histories[row].suffices);
    ck_assert(!repeats_suffice(repeats_line(2, 1)));
}

TEST(a_long_list_leaves_room_for_short_ones)
{
    size_limit = 1 << 20;
    send_runs(5000, &(struct tagged_kernel){.is_wanted = true}, 1);
    ck_assert_uint_eq(definition_count, 1);
    ck_assert_uint_eq(definitions[1]->flags, TRACE_MEASUREMENT_PARTIAL | TRACE_MEASUREMENT_TOO_SCATTERED);
}

TEST(each_node_is_trusted_as_far_as_its_patches_go)
{
    struct tagged_kernel nodes[] = {{0, true, {.unseen = TRACE_MEASUREMENT_TENSOR_COPIES}, .node = 10},
                                    {1, true, {.is_late = true}, .node = 11},
                                    {2, true, .node = 12}};

    send_runs(3, nodes, G_N_ELEMENTS(nodes));
    ck_assert_uint_eq(measured_count, 2);
    ck_assert_uint_eq(definitions[measured[0].measurement]->flags,
                      TRACE_MEASUREMENT_PARTIAL | TRACE_MEASUREMENT_TENSOR_COPIES);
    ck_assert_uint_eq(measured[1].node, 12);
    ck_assert_uint_eq(definitions[measured[1].measurement]->flags, 0);
}
