/* Buffers against the bytes of random arrays, and captured launches against their calls. */
#include "preload/library/captured.h"
#include "tests/support/test.h"

enum {
    SPACE = 4096,
    START = SPACE / 2
};

static void mark_elements(bool *bytes, int64_t at, struct array array, unsigned axis)
{
    if (axis == array.rank)
        memset(bytes + at, true, array.element_bits / 8);
    for (int64_t i = 0; axis < array.rank && i < array.axes[axis].count; i++)
        mark_elements(bytes, at + i * array.axes[axis].stride * array.element_bits / 8, array, axis + 1);
}

TEST(buffer_is_exact_or_says_that_it_is_a_bound)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned exact = 0, bounds = 0;

    for (int trial = 0; trial < 3000; trial++) {
        struct axis axes[4];
        struct array array = {(void *)START, 8 << g_rand_int_range(random, 0, 3),
                              g_rand_int_range(random, 0, 5), axes};
        struct operands operands = {0};
        bool wanted[SPACE] = {0}, listed[SPACE] = {0};

        for (unsigned i = 0; i < array.rank; i++)
            axes[i] = (struct axis){g_rand_int_range(random, 1, 5), g_rand_int_range(random, -12, 25)};
        mark_elements(wanted, START, array, 0);
        operands_add(&operands, TRACE_OPERAND_A, READS, array);
        ck_assert(operands.call.count == 1 && !operands.call.flags);

        const struct trace_buffer *buffer = operands.call.buffers;
        bool is_bound = buffer->flags & TRACE_BUFFER_IS_BOUND, agrees = true;
        for (uint32_t slice = 0; slice < buffer->slices; slice++)
            for (uint32_t line = 0; line < buffer->rows; line++)
                memset(listed + buffer->start + slice * buffer->slice_pitch + line * buffer->pitch, true,
                       buffer->width);
        for (size_t at = 0; at < SPACE; at++)
            agrees &= is_bound ? listed[at] >= wanted[at] : listed[at] == wanted[at];
        ck_assert_msg(agrees, "trial %d", trial);
        ck_assert(!is_bound || array.rank > 2);
        ++*(is_bound ? &bounds : &exact);
    }
    ck_assert(exact > 2000 && bounds > 100);
}

TEST(matrices_are_listed_as_any_array_is)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int trial = 0; trial < 20000; trial++) {
#define ANY(least, most) g_rand_int_range(random, least, (most) + 1)
        struct matrices m = {
            ANY(0, 9) ? (void *)START : NULL, 4 * ANY(0, 4), ANY(0, 4), ANY(0, 3), ANY(-1, 6),
            {ANY(0, 2), ANY(0, 30)}};
#undef ANY
        struct operands quick = {0}, general = {0};

        operands_add_matrices(&quick, TRACE_OPERAND_A, WRITES, &m);
        operands_add(&general, TRACE_OPERAND_A, WRITES,
                     ARRAY(m.start, m.element_bits, {m.rows, 1}, {m.columns, m.column_stride}, m.batch));
        ck_assert_mem_eq(&quick, &general, trace_library_call_size(&general.call));
    }
}

TEST(what_cannot_be_listed_makes_the_call_partial)
{
    struct operands huge = {0}, many = {0};

    operands_add(&huge, TRACE_OPERAND_A, READS, ARRAY(&huge, 64, {INT64_MAX, INT64_MIN}));
    ck_assert(huge.call.flags & TRACE_LIBRARY_CALL_PARTIAL && !huge.call.count);
    for (int i = 0; i <= TRACE_LIBRARY_BUFFERS_MAX; i++)
        operands_add_bytes(&many, TRACE_OPERAND_A, READS, &many, 1);
    ck_assert(many.call.flags & TRACE_LIBRARY_CALL_PARTIAL && many.call.count == TRACE_LIBRARY_BUFFERS_MAX);
}

TEST(captured_launch_is_recalled_unless_two_calls_disagree)
{
    struct kernel *kernel = g_malloc0(sizeof *kernel + sizeof *kernel->parameters);
    struct {
        struct trace_launch launch;
        uint32_t padding, argument;
    } made = {{.argument_bytes = 8}, 1, 2}, node = made;
    struct operands given = {.call = {.api = 1, .serial = 1}}, found;

    kernel->parameter_count = 1;
    kernel->parameters[0] = (struct trace_parameter){4, 4};
    node.padding = 0;
    operands_add_bytes(&given, TRACE_OPERAND_A, READS, kernel, 16);
    ck_assert(!captured_recall(kernel, &node.launch, &found));
    captured_remember(kernel, &made.launch, &given.call);
    given.call.serial++;
    captured_remember(kernel, &made.launch, &given.call);
    ck_assert(captured_recall(kernel, &node.launch, &found));
    ck_assert_mem_eq(&found, &given, trace_library_call_size(&given.call));

    node.argument++;
    ck_assert(!captured_recall(kernel, &node.launch, &found));
    given.call.buffers[0].width++;
    for (int i = 0; i < 2; i++) {
        captured_remember(kernel, &made.launch, &given.call);
        ck_assert(!captured_recall(kernel, &made.launch, &found));
    }
    g_free(kernel);
}
