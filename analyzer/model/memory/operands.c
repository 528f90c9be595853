#include "analyzer/model/memory/operands.h"

#include "analyzer/model/memory/accesses.h"
#include "analyzer/model/memory/measured.h"

/* False if it is empty or malformed. */
static bool operand_access(const struct trace_buffer *buffer, struct access *access)
{
    static const enum access_mode modes[] = {[TRACE_RANGE_READ] = ACCESS_READ,
                                             [TRACE_RANGE_WRITE] = ACCESS_WRITE,
                                             [TRACE_RANGE_ATOMIC] = ACCESS_ATOMIC};
    bool is_bound = buffer->flags & TRACE_BUFFER_IS_BOUND;

    *access = (struct access){
        {buffer->start, buffer->width, buffer->rows, buffer->pitch, buffer->slices, buffer->slice_pitch},
        buffer->mode < G_N_ELEMENTS(modes) ? modes[buffer->mode] : ACCESS_UNKNOWN,
        EVIDENCE_EXACT,
        is_bound ? POSSIBLE : CERTAIN,
        .parameter = -1,
        .is_bound = is_bound,
    };
    return extent_normalize(&access->extent);
}

static void add_operand(struct model *model, struct operation *operation, const struct trace_buffer *buffer,
                        const struct access *access)
{
    struct placed_access *placed = add_if_touched(model, operation, access);

    if (placed)
        placed->operand = buffer;
}

static bool starts_in(const struct extent *extent, uint64_t address)
{
    return address >= extent->start && address < extent_end(extent);
}

/* Whether the kernel's own accesses, measured or read from its code, are all that it does within `bound`. */
static bool add_own_accesses(struct model *model, struct operation *operation,
                             const struct trace_buffer *buffer, const struct access *bound)
{
    const struct trace_measurement *measurement = operation->measurement;

    for (uint32_t i = 0; measurement && i < measurement->range_count; i++) {
        struct access access = measured_access(&measurement->ranges[i]);

        if (starts_in(&bound->extent, access.extent.start))
            add_operand(model, operation, buffer, &access);
    }

    const struct footprint *footprint = kernel_reader_footprint(model->kernels, &operation->call);
    if (measurement_tells_all(measurement, footprint))
        return true;
    for (unsigned i = 0; footprint && i < footprint->count; i++)
        if (footprint->accesses[i].certainty != POSSIBLE &&
            starts_in(&bound->extent, footprint->accesses[i].extent.start))
            add_operand(model, operation, buffer, &footprint->accesses[i]);
    return footprint && footprint->flags & FOOTPRINT_EXHAUSTIVE;
}

/* The library owns its workspace for the length of the call, and gives its kernels the parts that it uses. */
static void add_workspace(struct model *model, struct operation *operation, const struct trace_buffer *buffer,
                          const struct access *bound)
{
    for (struct pointer_cursor at = pointers_of(model, &operation->call); next_word(&at);)
        if (starts_in(&bound->extent, at.value))
            add_operand(model, operation, buffer,
                        &(struct access){extent_linear(at.value, 1), ACCESS_WRITE, EVIDENCE_EXACT, CERTAIN,
                                         .parameter = -1});
    add_operand(model, operation, buffer, bound);
}

void add_library_operands(struct model *model, struct operation *operation)
{
    const struct trace_library_call *library = operation->library;
    bool is_guessed = false;

    for (const struct trace_buffer *buffer = library->buffers; buffer < library->buffers + library->count;
         buffer++) {
        struct access access;

        if (!operand_access(buffer, &access))
            continue;
        if (!access.is_bound) {
            add_operand(model, operation, buffer, &access);
        } else if (buffer->name == TRACE_OPERAND_WORKSPACE) {
            add_workspace(model, operation, buffer, &access);
        } else if (!is_described(library) || !add_own_accesses(model, operation, buffer, &access)) {
            add_operand(model, operation, buffer, &access);
            is_guessed = true;
        }
    }
    model->gaps.guessed_launches += is_guessed && is_described(library);
}
