#include "analyzer/kernel/sass/arguments.h"

#include "analyzer/base/address.h"

#include <glib.h>
#include <string.h>

enum {
    ADDRESS_BANK = 4,
    ABSENT = 0xffff,
};

/* Where the driver puts things in bank 0. The windows are 64-bit generic addresses. */
struct bank_layout {
    unsigned first_architecture;
    unsigned block, grid, stack_pointer;
    unsigned shared_window, stack_window, arguments_window, bank_window;
};

static const struct bank_layout bank_layouts[] = {
    {100, 0x360, 0x370, 0x37c, ABSENT, 0x2f8, 0x348, ABSENT},
    {90, 0x0, 0xc, 0x28, 0x18, 0x20, 0x198, 0xc0},
    {0, 0x0, 0xc, 0x28, 0x18, 0x20, ABSENT, ABSENT},
};

void arguments_init(struct arguments *arguments, const struct trace_kernel *kernel)
{
    arguments->word_count = MIN(arguments->launch->argument_bytes, TRACE_ARGUMENTS_MAX) / 8;
    arguments->words = g_new0(struct argument_word, arguments->word_count + 2);
    for (unsigned i = 1; i <= arguments->word_count; i++) {
        memcpy(&arguments->words[i].value, arguments->bytes + 8 * (i - 1), 8);
        arguments->words[i].parameter = -1;
    }
    for (unsigned index = 0; index < kernel->parameter_count; index++) {
        const struct trace_parameter *parameter = &kernel->parameters[index];
        unsigned end = MIN((parameter->offset + parameter->size) / 8U, arguments->word_count);

        for (unsigned i = (parameter->offset + 7) / 8; i < end; i++)
            arguments->words[i + 1].parameter = (int)index;
    }
    for (unsigned i = 1; i <= arguments->word_count; i++) {
        struct argument_word *word = &arguments->words[i];

        word->may_be_pointer = word->parameter >= 0 && may_be_address(word->value);
    }
}

void arguments_mention(struct arguments *arguments, uint32_t offset)
{
    uint32_t index = (offset - arguments->base) / 8;

    if (index < arguments->word_count)
        arguments->words[index + 1].was_loaded = true;
}

void arguments_clear(struct arguments *arguments)
{
    g_free(arguments->words);
}

bool argument_resembles_pointer(const struct argument_word *word)
{
    return word->may_be_pointer && resembles_address(word->value);
}

static struct value unknown_from(enum origin_flag flag)
{
    struct value value = value_unknown();

    value.origin.flags = flag;
    return value;
}

static struct value driver_word(const struct arguments *arguments, uint32_t offset)
{
    const struct bank_layout *layout = bank_layouts;

    while (arguments->architecture < layout->first_architecture)
        layout++;
    for (unsigned axis = 0; axis < 3; axis++) {
        if (offset == layout->block + 4 * axis)
            return value_constant(arguments->launch->block[axis]);
        if (offset == layout->grid + 4 * axis)
            return value_constant(arguments->launch->grid[axis]);
    }
    if (offset == layout->stack_pointer)
        return value_constant(STACK_TOP);
    /* With a lower half of 0, that of an address in one of these windows is its offset. */
    if (offset == layout->stack_window || offset == layout->arguments_window)
        return value_constant(0);
    if (offset == layout->stack_window + 4)
        return unknown_from(ORIGIN_STACK);
    if (offset == layout->bank_window)
        return value_constant(-arguments->base);
    if (offset == layout->arguments_window + 4 || offset == layout->bank_window + 4)
        return unknown_from(ORIGIN_ARGUMENTS);
    return unknown_from(offset == layout->shared_window + 4 ? ORIGIN_SHARED : 0);
}

static bool has_bytes(const struct arguments *arguments, uint32_t offset, unsigned size)
{
    return (uint64_t)offset + size <= MIN(arguments->launch->argument_bytes, TRACE_ARGUMENTS_MAX);
}

/* Gives the word if the bytes are read as a pointer or half of one. */
static unsigned note_read(struct arguments *arguments, uint32_t offset, unsigned size)
{
    struct argument_word *word = &arguments->words[offset / 8 + 1];

    if (size >= 4 && offset % size == 0 && argument_resembles_pointer(word)) {
        word->moves = word->kind_matters = true;
        return offset / 8 + 1;
    }
    for (uint32_t at = offset; at < offset + size; at++)
        arguments->words[at / 8 + 1].read_bits |= UINT64_C(0xff) << at % 8 * 8;
    return 0;
}

const unsigned char *arguments_read_map(struct arguments *arguments, uint32_t offset, unsigned size)
{
    if (!has_bytes(arguments, offset, size))
        return NULL;
    note_read(arguments, offset, 8);
    for (uint32_t at = offset + 8; at < offset + size; at++)
        note_read(arguments, at, 1);
    return arguments->bytes + offset;
}

void arguments_pin(struct arguments *arguments, unsigned word)
{
    *(word == POINTER_SEVERAL ? &arguments->are_all_pinned : &arguments->words[word].is_pinned) = true;
}

GArray *arguments_dependencies(const struct arguments *arguments)
{
    GArray *dependencies = g_array_new(FALSE, FALSE, sizeof(struct dependency));

    for (unsigned i = 0; i <= arguments->word_count; i++) {
        const struct argument_word *word = &arguments->words[i + 1];
        struct dependency dependency = {word->read_bits, i, word->kind_matters};

        if (word->moves)
            dependency.mask |= word->is_pinned || arguments->are_all_pinned ? UINT64_MAX : UINT8_MAX;
        if (dependency.mask || dependency.on_kind)
            g_array_append_val(dependencies, dependency);
    }
    return dependencies;
}

static struct value argument_bytes(struct arguments *arguments, uint32_t offset, unsigned size)
{
    struct value value = value_constant(0);

    if (!has_bytes(arguments, offset, size))
        return value_unknown();
    memcpy(&value.base, arguments->bytes + offset, size);
    value.pointer = note_read(arguments, offset, size);
    if (offset % 8 == 4 && size == 4 && offset / 8 < arguments->word_count) {
        struct argument_word *word = &arguments->words[offset / 8 + 1];

        word->was_loaded = word->kind_matters = true;
        if (word->may_be_pointer)
            value.origin.words[0] = offset / 8 + 1;
        else if (!word->value)
            value.origin.flags = ORIGIN_NULL;
    }
    return value;
}

struct value arguments_load(struct arguments *arguments, unsigned bank, struct value offset, unsigned size)
{
    struct value value = {.doubt = offset.doubt};

    if (bank)
        return unknown_from(bank == ADDRESS_BANK ? ORIGIN_MODULE : ORIGIN_MEMORY);
    if (!value_is_known(&offset)) {
        value.origin.flags = offset.base % 8 == 4 && size == 4 ? ORIGIN_ANY_ARGUMENT : 0;
        return value;
    }
    if (offset.base >= arguments->base)
        value = argument_bytes(arguments, offset.base - arguments->base, size);
    else
        value = driver_word(arguments, offset.base);
    if (size < 4)
        value.base &= (UINT32_C(1) << 8 * size) - 1;
    value.doubt.taints = offset.doubt.taints;
    return value;
}
