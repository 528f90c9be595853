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
    buffer.flags |= use & MAYBE ? TRACE_BUFFER_IS_BOUND : 0;
    if (likely(operands->call.count < TRACE_LIBRARY_BUFFERS_MAX))
        operands->call.buffers[operands->call.count++] = buffer;
    else
        operands_set_partial(operands);
}

HOT_CALL void operands_add_bytes(struct operands *operands, enum trace_operand_name name, unsigned use,
                                 const void *start, uint64_t size)
{
    if (unlikely(size > MOST_BITS / CHAR_BIT))
        operands_set_partial(operands);
    else if (likely(start) && likely(size))
        append(operands, name, use, (struct trace_buffer){(uintptr_t)start, size, .rows = 1, .slices = 1});
}

struct array_layout layout_of_array(struct array array)
{
    struct shape shape;
    bool is_known = array.element_bits && array.rank <= MOST_AXES;

    shape.offset = shape.rank = 0;
    shape.width = shape.extent = array.element_bits;
    for (unsigned i = 0; i < array.rank; i++) {
        if (array.axes[i].count <= 0)
            return (struct array_layout){0};
        is_known = is_known && insert_axis(&shape, array.axes[i], array.element_bits);
    }
    if (!is_known)
        return (struct array_layout){.is_unknown = true};
    merge_axes(&shape);

    struct trace_buffer buffer = {shape.offset >> 3, shape.width / CHAR_BIT, .rows = 1, .slices = 1};
    if (!fits_a_buffer(&shape)) {
        buffer.width = ((shape.offset & 7) + shape.extent + 7) / CHAR_BIT;
        buffer.flags = TRACE_BUFFER_IS_BOUND;
        return (struct array_layout){.buffer = buffer};
    }
    if (shape.rank > 0) {
        buffer.rows = shape.axes[0].count;
        buffer.pitch = shape.axes[0].stride / CHAR_BIT;
    }
    if (shape.rank > 1) {
        buffer.slices = shape.axes[1].count;
        buffer.slice_pitch = shape.axes[1].stride / CHAR_BIT;
    }
    return (struct array_layout){.buffer = buffer};
}

void operands_add_at(struct operands *operands, enum trace_operand_name name, unsigned use, const void *start,
                     const struct array_layout *layout)
{
    struct trace_buffer buffer = layout->buffer;

    buffer.start += (uintptr_t)start;
    if (unlikely(!start))
        return;
    if (unlikely(layout->is_unknown))
        operands_set_partial(operands);
    else if (likely(buffer.width))
        append(operands, name, use, buffer);
}

__attribute__((noinline)) void operands_add(struct operands *operands, enum trace_operand_name name,
                                            unsigned use, struct array array)
{
    struct array_layout layout = layout_of_array(array);

    operands_add_at(operands, name, use, array.start, &layout);
}

static bool is_plain(const struct matrices *m)
{
    return (m->batch.count == 1) & (m->rows > 0) & (m->columns > 0) & (m->column_stride >= m->rows) &
           ((m->column_stride | m->columns) < PLAIN_SIDE_LIMIT) & (m->start != NULL) & (m->element_bits > 0) &
           (m->element_bits % CHAR_BIT == 0);
}

HOT_CALL void operands_add_matrices(struct operands *operands, enum trace_operand_name name, unsigned use,
                                    const struct matrices *m)
{
    if (unlikely(!is_plain(m))) {
        operands_add(
            operands, name, use,
            ARRAY(m->start, m->element_bits, {m->rows, 1}, {m->columns, m->column_stride}, m->batch));
        return;
    }

    uint64_t bytes = m->element_bits / CHAR_BIT, width = m->rows * bytes, pitch = m->column_stride * bytes;
    struct trace_buffer buffer = {(uintptr_t)m->start, width * m->columns, .rows = 1, .slices = 1};

    if (unlikely(pitch != width && m->columns > 1))
        buffer = (struct trace_buffer){buffer.start, width, pitch, .rows = m->columns, .slices = 1};
    append(operands, name, use, buffer);
}
