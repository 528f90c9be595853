#include "preload/arch/x86_64/cfi.h"

#include <string.h>

enum {
    REGISTER_BP = 6,
    REGISTER_SP = 7,
    REGISTER_RETURN = 16,
    REMEMBERED_ROWS = 8
};

enum pointer_encoding {
    ENCODED_ULEB = 0x01,
    ENCODED_U16 = 0x02,
    ENCODED_U32 = 0x03,
    ENCODED_SLEB = 0x09,
    ENCODED_S16 = 0x0a,
    ENCODED_S32 = 0x0b,
    ENCODED_FORMAT = 0x0f,
    ENCODED_PC_RELATIVE = 0x10,
    ENCODED_DATA_RELATIVE = 0x30,
    ENCODED_BASE = 0x70,
};

enum instruction {
    CFA_NOP = 0x00,
    CFA_ADVANCE_1 = 0x02,
    CFA_ADVANCE_2 = 0x03,
    CFA_ADVANCE_4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER = 0x0a,
    CFA_RECALL = 0x0b,
    CFA_DEFINE = 0x0c,
    CFA_DEFINE_REGISTER = 0x0d,
    CFA_DEFINE_OFFSET = 0x0e,
    CFA_DEFINE_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SIGNED = 0x11,
    CFA_DEFINE_SIGNED = 0x12,
    CFA_DEFINE_OFFSET_SIGNED = 0x13,
    CFA_ARGUMENTS_SIZE = 0x2e,
    /* These three hold an operand in their low six bits. */
    CFA_ADVANCE = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
};

enum {
    EXPRESSION_DEREFERENCE = 0x06,
    EXPRESSION_BP_PLUS = 0x76
};

typedef const unsigned char *cursor;

struct common_entry {
    uint64_t code_alignment;
    int64_t data_alignment;
    unsigned pointer_encoding;
    bool has_augmentation;
    cursor instructions, end;
};

struct row {
    enum frame_base base;
    int64_t offset, saved_bp;
    bool no_return_address;
};

struct machine {
    const struct common_entry *common;
    uintptr_t location;
    struct row row, remembered[REMEMBERED_ROWS];
    size_t depth;
};

static uint64_t read_fixed(cursor *at, size_t size)
{
    uint64_t value = 0;

    memcpy(&value, *at, size);
    *at += size;
    return value;
}

static uint64_t read_leb(cursor *at, bool is_signed)
{
    uint64_t value = 0;
    unsigned shift = 0, byte;

    do {
        byte = *(*at)++;
        value |= (uint64_t)(byte & 0x7f) << (shift & 63);
        shift += 7;
    } while (byte & 0x80);
    return is_signed && shift < 64 && byte & 0x40 ? value | UINT64_MAX << shift : value;
}

static uint64_t read_uleb(cursor *at)
{
    return read_leb(at, false);
}

static int64_t read_sleb(cursor *at)
{
    return (int64_t)read_leb(at, true);
}

static uintptr_t read_pointer(cursor *at, unsigned encoding)
{
    uintptr_t base = (encoding & ENCODED_BASE) == ENCODED_PC_RELATIVE ? (uintptr_t)*at : 0;

    switch (encoding & ENCODED_FORMAT) {
    case ENCODED_ULEB:
        return base + read_uleb(at);
    case ENCODED_SLEB:
        return base + read_sleb(at);
    case ENCODED_U16:
        return base + read_fixed(at, 2);
    case ENCODED_S16:
        return base + (int16_t)read_fixed(at, 2);
    case ENCODED_U32:
        return base + read_fixed(at, 4);
    case ENCODED_S32:
        return base + (int32_t)read_fixed(at, 4);
    default:
        return base + read_fixed(at, 8);
    }
}

/* Binary search in .eh_frame_hdr for the last entry that starts at or before `pc`. */
static cursor find_entry(const struct module *module, uintptr_t pc)
{
    const ElfW(Phdr) *segment = module_segment(module, PT_GNU_EH_FRAME);
    cursor header = segment ? (cursor)(module->bias + segment->p_vaddr) : NULL;

    if (!header || header[0] != 1 || header[3] != (ENCODED_DATA_RELATIVE | ENCODED_S32))
        return NULL;

    cursor at = header + 4;
    read_pointer(&at, header[1]);
    size_t low = 0, high = read_pointer(&at, header[2]);
    const struct {
        int32_t start, entry;
    } *table = (const void *)at;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if ((uintptr_t)(header + table[middle].start) <= pc)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? header + table[low - 1].entry : NULL;
}

static bool read_common_entry(cursor at, struct common_entry *common)
{
    uint64_t length = read_fixed(&at, 4);

    *common = (struct common_entry){.end = at + length};
    at += 4;

    unsigned version = *at++;
    const char *augmentation = (const char *)at;
    at += strlen(augmentation) + 1;
    common->code_alignment = read_uleb(&at);
    common->data_alignment = read_sleb(&at);
    if ((version == 1 ? *at++ : read_uleb(&at)) != REGISTER_RETURN)
        return false;
    common->instructions = at;
    common->has_augmentation = *augmentation == 'z';
    if (!common->has_augmentation)
        return !*augmentation;

    length = read_uleb(&at);
    common->instructions = at + length;
    while (*++augmentation) {
        if (!strchr("RPL", *augmentation))
            return false; /* a signal frame, for one */

        unsigned encoding = *at++;
        if (*augmentation == 'R')
            common->pointer_encoding = encoding;
        else if (*augmentation == 'P')
            read_pointer(&at, encoding);
    }
    return true;
}

static void set_base(struct row *row, uint64_t number)
{
    row->base = number == REGISTER_SP   ? FRAME_FROM_SP
                : number == REGISTER_BP ? FRAME_FROM_BP
                                        : FRAME_OUTERMOST;
}

static void set_saved(struct row *row, uint64_t number, int64_t offset)
{
    if (number == REGISTER_BP)
        row->saved_bp = offset;
}

/* The one expression that compilers emit for ordinary code: a frame that realigns its stack. */
static void set_expression(struct row *row, cursor *at)
{
    uint64_t length = read_uleb(at);
    cursor expression = *at;

    *at += length;
    row->base = FRAME_OUTERMOST;
    if (*expression++ != EXPRESSION_BP_PLUS)
        return;
    row->offset = read_sleb(&expression);
    if (*expression++ == EXPRESSION_DEREFERENCE && expression == *at)
        row->base = FRAME_REALIGNED;
}

static bool step_register(struct machine *machine, enum instruction instruction, cursor *at)
{
    struct row *row = &machine->row;
    uint64_t number = read_uleb(at), length;

    switch (instruction) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SIGNED:
        set_saved(row, number,
                  (int64_t)read_leb(at, instruction != CFA_OFFSET_EXTENDED) *
                      machine->common->data_alignment);
        return true;
    case CFA_UNDEFINED:
        row->no_return_address |= number == REGISTER_RETURN;
        return true;
    case CFA_RESTORE_EXTENDED:
    case CFA_SAME_VALUE:
        set_saved(row, number, 0);
        return true;
    case CFA_REGISTER:
        read_uleb(at);
        return number != REGISTER_BP && number != REGISTER_RETURN;
    case CFA_EXPRESSION:
        length = read_uleb(at);
        *at += length;
        return number != REGISTER_RETURN;
    case CFA_DEFINE:
        set_base(row, number);
        row->offset = (int64_t)read_uleb(at);
        return true;
    case CFA_DEFINE_SIGNED:
        set_base(row, number);
        row->offset = read_sleb(at) * machine->common->data_alignment;
        return true;
    case CFA_DEFINE_REGISTER:
        set_base(row, number);
        return true;
    default:
        return false;
    }
}

static bool step(struct machine *machine, cursor *at)
{
    const struct common_entry *common = machine->common;
    unsigned byte = *(*at)++, operand = byte & 0x3f;
    enum instruction instruction = byte & 0xc0 ? byte & 0xc0 : byte;

    switch (instruction) {
    case CFA_NOP:
        return true;
    case CFA_ADVANCE:
        machine->location += operand * common->code_alignment;
        return true;
    case CFA_ADVANCE_1:
    case CFA_ADVANCE_2:
    case CFA_ADVANCE_4:
        machine->location += read_fixed(at, 1u << (instruction - CFA_ADVANCE_1)) * common->code_alignment;
        return true;
    case CFA_OFFSET:
        set_saved(&machine->row, operand, (int64_t)read_uleb(at) * common->data_alignment);
        return true;
    case CFA_RESTORE:
        set_saved(&machine->row, operand, 0);
        return true;
    case CFA_REMEMBER:
        if (machine->depth == REMEMBERED_ROWS)
            return false;
        machine->remembered[machine->depth++] = machine->row;
        return true;
    case CFA_RECALL:
        if (!machine->depth)
            return false;
        machine->row = machine->remembered[--machine->depth];
        return true;
    case CFA_DEFINE_OFFSET:
        machine->row.offset = (int64_t)read_uleb(at);
        return true;
    case CFA_DEFINE_OFFSET_SIGNED:
        machine->row.offset = read_sleb(at) * common->data_alignment;
        return true;
    case CFA_DEFINE_EXPRESSION:
        set_expression(&machine->row, at);
        return true;
    case CFA_ARGUMENTS_SIZE:
        read_uleb(at);
        return true;
    default:
        return step_register(machine, instruction, at);
    }
}

static bool run(struct machine *machine, cursor at, cursor end, uintptr_t pc)
{
    while (at < end && machine->location <= pc)
        if (!step(machine, &at))
            return false;
    return true;
}

struct frame_rule cfi_rule(const struct module *module, uintptr_t pc)
{
    const struct frame_rule outermost = {.base = FRAME_OUTERMOST};
    struct common_entry common;
    cursor at = find_entry(module, pc);

    if (!at)
        return outermost;

    uint64_t length = read_fixed(&at, 4);
    cursor end = at + length, anchor = at;
    if (length == UINT32_MAX || !read_common_entry(anchor - read_fixed(&at, 4), &common))
        return outermost;

    struct machine machine = {.common = &common, .location = read_pointer(&at, common.pointer_encoding)};
    if (pc - machine.location >= read_pointer(&at, common.pointer_encoding & ENCODED_FORMAT))
        return outermost;
    if (common.has_augmentation) {
        length = read_uleb(&at);
        at += length;
    }
    if (!run(&machine, common.instructions, common.end, pc) || !run(&machine, at, end, pc))
        return outermost;

    const struct row *row = &machine.row;
    struct frame_rule rule = {
        .offset = (int32_t)row->offset, .base = row->base, .saved_bp = (int16_t)row->saved_bp};
    bool fits = rule.offset == row->offset && rule.saved_bp == row->saved_bp;
    return fits && !row->no_return_address ? rule : outermost;
}
