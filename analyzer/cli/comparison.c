#include "analyzer/cli/comparison.h"

#include "analyzer/model/model.h"
#include "analyzer/read/measurements.h"
#include "analyzer/report/lines.h"

#include <inttypes.h>
#include <stdio.h>

struct comparison {
    const struct input *input;
    GHashTable *listed; /* one line for each kernel, argument and mode */
    GString *listing;
    uint64_t launches, measured, read, accesses, contradictions;
};

/* An atomic both reads and writes, and a volatile access is measured as a plain one. */
static bool is_compatible(enum access_mode inferred, enum access_mode measured)
{
    return inferred == measured || inferred == ACCESS_UNKNOWN || inferred == ACCESS_ATOMIC ||
           measured == ACCESS_ATOMIC;
}

/* The end of the row that holds `address`, or `address` if none does. */
static uint64_t end_of_row_at(const struct extent *extent, uint64_t address)
{
    if (address < extent->start || address >= extent_end(extent))
        return address;

    uint64_t offset = extent->rows > 1 ? (address - extent->start) % extent->pitch : address - extent->start;
    return offset < extent->width ? address - offset + extent->width : address;
}

/* `recent` is the range to try first: rows come in order, so it is usually the last one that fitted. */
static uint64_t first_unmeasured(const GArray *measured, uint64_t at, uint64_t end, unsigned *recent)
{
    for (unsigned misses = 0; at < end && misses < measured->len;) {
        uint64_t next = end_of_row_at(&g_array_index(measured, struct extent, *recent), at);

        misses = next == at ? misses + 1 : 0;
        if (misses)
            *recent = (*recent + 1) % measured->len;
        at = next;
    }
    return at;
}

static bool find_unmeasured(const struct access *inferred, const struct trace_measurement *measurement,
                            uint64_t *address)
{
    g_autoptr(GArray) measured = g_array_new(false, false, sizeof(struct extent));
    const struct extent *extent = &inferred->extent;
    unsigned recent = 0;

    for (uint32_t i = 0; i < measurement->range_count; i++) {
        struct access access = measured_access(&measurement->ranges[i]);

        if (!is_compatible(inferred->mode, access.mode))
            continue;
        if (extent_covers(&access.extent, extent))
            return false;
        g_array_append_val(measured, access.extent);
    }
    for (uint64_t slice = 0; slice < extent->slices; slice++) {
        for (uint64_t row = 0; row < extent->rows; row++) {
            uint64_t start = extent->start + slice * extent->slice_pitch + row * extent->pitch;

            *address = first_unmeasured(measured, start, start + extent->width, &recent);
            if (*address < start + extent->width)
                return true;
        }
    }
    return false;
}

static void list_contradiction(struct comparison *comparison, uint32_t kernel, const struct access *access,
                               uint64_t address)
{
    static const char *const verbs[] = {[ACCESS_UNKNOWN] = "use",
                                        [ACCESS_READ] = "read",
                                        [ACCESS_ATOMIC] = "update",
                                        [ACCESS_WRITE] = "write"};
    const char *name = symbols_kernel_name(comparison->input->loaded->symbols, kernel);
    g_autofree char *shown = printable(name ? name : "?");
    const struct extent *extent = &access->extent;

    if (!g_hash_table_add(comparison->listed,
                          g_strdup_printf("%u %d %d", kernel, access->parameter, access->mode)))
        return;
    g_string_append_printf(comparison->listing,
                           "%s\n  argument %d: inferred to %s %" PRIu64 "x%" PRIu64 "x%" PRIu64
                           " bytes at %#" PRIx64 ", but not measured to %s %#" PRIx64 "\n",
                           shown, access->parameter + 1, verbs[access->mode], extent->width, extent->rows,
                           extent->slices, extent->start, verbs[access->mode], address);
}

static void compare_launch(void *data, const struct step *step, struct operation *operation)
{
    struct comparison *comparison = data;
    uint64_t address;

    comparison->launches += step_op(step) == TRACE_OP_LAUNCH;
    /* A kernel may have changed an updatable node's arguments. */
    if (!measurement_is_complete(operation->measurement) || step->call->launch.flags & TRACE_LAUNCH_UPDATABLE)
        return;

    const struct footprint *footprint =
        kernel_reader_footprint(comparison->input->loaded->kernels, step->call);
    bool may_miss_copies = trace_facts(comparison->input->loaded->trace)->header.version < 3;
    if (footprint && footprint->flags & FOOTPRINT_BULK_COPIES && may_miss_copies)
        return;
    comparison->measured++;
    comparison->read += footprint != NULL;
    for (unsigned i = 0; footprint && i < footprint->count; i++) {
        const struct access *access = &footprint->accesses[i];

        if (access->certainty != CERTAIN)
            continue;
        comparison->accesses++;
        if (find_unmeasured(access, operation->measurement, &address)) {
            comparison->contradictions++;
            list_contradiction(comparison, step->call->launch.kernel, access, address);
        }
    }
}

/* Through the model, which knows what each node of a graph was when the graph ran. */
bool compare_footprints(const struct input *input)
{
    g_autoptr(GString) listing = g_string_new(NULL);
    input_announce(input, "comparing");

    struct comparison comparison = {.input = input,
                                    .listing = listing,
                                    .listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};

    loaded_trace_collect_measurements(input->loaded);

    struct model *model = loaded_trace_begin_pass(
        input->loaded, (struct observer){.data = &comparison, .operation = compare_launch});

    kernel_reader_load_all(input->loaded->kernels);
    model_run(model, input->loaded->trace);
    model_free(model);
    g_hash_table_unref(comparison.listed);
    progress_stop();
    fputs(listing->str, stdout);

    const char *problem = kernel_reader_problem(input->loaded->kernels);
    if (problem && comparison.read < comparison.measured)
        printf("Some kernels were not read: %s.\n", problem);
    printf("launches: %" PRIu64 ", measured completely: %" PRIu64 ", also read: %" PRIu64
           ", accesses compared: %" PRIu64 ", contradictions: %" PRIu64 "\n",
           comparison.launches, comparison.measured, comparison.read, comparison.accesses,
           comparison.contradictions);
    return !comparison.contradictions;
}
