#include "preload/library/operands.h"

#include "preload/util/base.h"

#include <limits.h>

/* No array has so many bits, and sums of a few such numbers do not overflow. */
#define MOST_BITS (UINT64_C(1) << 56)

/* Below it, a matrix cannot have that many. */
#define PLAIN_SIDE_LIMIT (1 << 24)

/* In bits. The first `width` are contiguous, and repeat along each axis, by rising stride. */
struct shape {
    int64_t offset; /* of the lowest, from the array's start */
    uint64_t width, extent;
    unsigned rank;
    struct axis axes[MOST_AXES];
};

static bool insert_axis(struct shape *shape, struct axis axis, unsigned element_bits)
{
    uint64_t stride = axis.stride < 0 ? -(uint64_t)axis.stride : (uint64_t)axis.stride, reach;

    if (axis.count == 1 || !stride)
        return true;
    if (__builtin_mul_overflow(stride, element_bits, &stride) ||
        __builtin_mul_overflow(stride, axis.count - 1, &reach) || reach > MOST_BITS)
        return false;
    shape->extent += reach;
    if (axis.stride < 0)
        shape->offset -= (int64_t)reach;

    unsigned at = shape->rank++;
    for (; at && shape->axes[at - 1].stride > (int64_t)stride; at--)
        shape->axes[at] = shape->axes[at - 1];
    shape->axes[at] = (struct axis){axis.count, (int64_t)stride};
    return true;
}

/* An axis that continues or overlaps the one before it only makes that longer. */
static void merge_axes(struct shape *shape)
{
    unsigned kept = 0;

    for (unsigned i = 0; i < shape->rank; i++) {
        struct axis axis = shape->axes[i], *last = kept ? &shape->axes[kept - 1] : NULL;

        if (!last && (uint64_t)axis.stride <= shape->width)
            shape->width += (axis.count - 1) * axis.stride;
        else if (last && axis.stride % last->stride == 0 && axis.stride / last->stride <= last->count)
            last->count += (axis.count - 1) * (axis.stride / last->stride);
        else
            shape->axes[kept++] = axis;
    }
    shape->rank = kept;
}

static bool fits_a_buffer(const struct shape *shape)
{
    uint64_t bits = shape->offset | shape->width;

    for (unsigned i = 0; i < shape->rank; i++) {
        if (i >= 2 || shape->axes[i].count > UINT32_MAX)
            return false;
        bits |= shape->axes[i].stride;
    }
    return bits % CHAR_BIT == 0;
}

static void append(struct operands *operands, enum trace_operand_name name, unsigned use,
                   struct trace_buffer buffer)
{
    buffer.name = name;
    buffer.mode = use & WRITES ? TRACE_RANGE_WRITE : TRACE_RANGE_READ;
    buffer.flags = use & MAYBE ? TRACE_BUFFER_IS_BOUND : 0;
    if (likely(operands->call.count < TRACE_LIBRARY_BUFFERS_MAX))
        operands->call.buffers[operands->call.count++] = buffer;
    else
        operands_set_partial(operands);
}

void operands_add_bytes(struct operands *operands, enum trace_operand_name name, unsigned use,
                        const void *start, uint64_t size)
{
    if (size > MOST_BITS / CHAR_BIT)
        operands_set_partial(operands);
    else if (start && size)
        append(operands, name, use, (struct trace_buffer){(uintptr_t)start, size, .rows = 1, .slices = 1});
}

__attribute__((noinline)) static void add_any(struct operands *operands, enum trace_operand_name name,
                                              unsigned use, struct array array)
{
    struct shape shape;
    bool is_known = array.element_bits && array.rank <= MOST_AXES;

    shape.offset = shape.rank = 0;
    shape.width = shape.extent = array.element_bits;
    for (unsigned i = 0; i < array.rank; i++) {
        if (array.axes[i].count <= 0)
            return;
        is_known = is_known && insert_axis(&shape, array.axes[i], array.element_bits);
    }
    if (!array.start)
        return;
    if (!is_known) {
        operands_set_partial(operands);
        return;
    }
    merge_axes(&shape);

    struct trace_buffer buffer = {(uintptr_t)array.start + (shape.offset >> 3), shape.width / CHAR_BIT,
                                  .rows = 1, .slices = 1};
    if (!fits_a_buffer(&shape)) {
        buffer.width = ((shape.offset & 7) + shape.extent + 7) / CHAR_BIT;
        append(operands, name, use | MAYBE, buffer);
        return;
    }
    if (shape.rank > 0) {
        buffer.rows = shape.axes[0].count;
        buffer.pitch = shape.axes[0].stride / CHAR_BIT;
    }
    if (shape.rank > 1) {
        buffer.slices = shape.axes[1].count;
        buffer.slice_pitch = shape.axes[1].stride / CHAR_BIT;
    }
    append(operands, name, use, buffer);
}

/* One matrix of whole bytes, by columns: what nearly every product has. */
static bool is_plain_matrix(struct array array)
{
    const struct axis *axes = array.axes;

    return array.rank == 3 &&
           (axes[0].stride == 1) & (axes[2].count == 1) & (axes[0].count > 0) & (axes[1].count > 0) &
               (axes[1].stride >= axes[0].count) & ((axes[1].stride | axes[1].count) < PLAIN_SIDE_LIMIT) &
               (array.start != NULL) & (array.element_bits > 0) & (array.element_bits % CHAR_BIT == 0);
}

HOT_PATH __attribute__((noinline)) void operands_add(struct operands *operands, enum trace_operand_name name,
                                                     unsigned use, struct array array)
{
    if (unlikely(!is_plain_matrix(array))) {
        add_any(operands, name, use, array);
        return;
    }

    uint64_t bytes = array.element_bits / CHAR_BIT, columns = array.axes[1].count;
    uint64_t width = array.axes[0].count * bytes, pitch = array.axes[1].stride * bytes;
    struct trace_buffer buffer = {(uintptr_t)array.start, width * columns, .rows = 1, .slices = 1};

    if (unlikely(pitch != width && columns > 1))
        buffer = (struct trace_buffer){buffer.start, width, pitch, .rows = columns, .slices = 1};
    append(operands, name, use, buffer);
}
