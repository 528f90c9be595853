#include "preload/stack/python_code.h"

enum {
    STRING_WIDTH = 7,
    STRING_IS_COMPACT = 1 << 3,
    STRING_IS_ASCII = 1 << 4,
    LONGEST_UTF8 = 4,
    SAMPLED_START = 48,
    /* A byte of a file name that is not valid text is kept as this plus the byte. */
    ESCAPED_BYTE_BASE = 0xdc00,
};

/* The forms of a location entry: Objects/locations.md in CPython's source. */
enum {
    LOCATION_ONE_LINE = 10,
    LOCATION_NO_COLUMNS = 13,
    LOCATION_LONG = 14,
    LOCATION_NONE = 15,
    LOCATION_STARTS_ENTRY = 0x80,
};

struct content {
    const unsigned char *start, *end;
    size_t width;
};

static inline struct content string_at(const struct interpreter *python, const void *code, size_t field)
{
    const struct python_layout *layout = python->layout;
    const unsigned char *string = object_at(layout, code, (ptrdiff_t)field, python->string_type);

    if (!string)
        return (struct content){0};

    const unsigned char *fields = common_fields(layout, string);
    unsigned state = (unsigned)int_at(fields, PYTHON_STRING_STATE) >> layout->string_width_bit;
    size_t width = state & STRING_WIDTH;

    if (!(state & STRING_IS_COMPACT) || !width || width > sizeof(uint32_t))
        return (struct content){0};

    const unsigned char *start =
        string + (state & STRING_IS_ASCII ? layout->ascii_content : layout->unicode_content);
    return (struct content){start, start + word_at(fields, PYTHON_OBJECT_LENGTH) * width, width};
}

static inline struct content line_table(const struct interpreter *python, const void *code)
{
    const unsigned char *bytes =
        object_at(python->layout, code, python->layout->code_lines, python->bytes_type);

    if (!bytes)
        return (struct content){0};

    const unsigned char *fields = common_fields(python->layout, bytes),
                        *start = fields + PYTHON_BYTES_CONTENT;
    return (struct content){start, start + word_at(fields, PYTHON_OBJECT_LENGTH), 1};
}

/* Short content is read with the end of its object's header, which seldom changes. */
static inline uint64_t hash_ending(struct content content)
{
    if (!content.start)
        return 0;
    return hash_word(hash_word((uintptr_t)content.end, word_at(content.end, -8)), word_at(content.end, -16));
}

static inline uint64_t hash_both_ends(struct content content)
{
    uint64_t hash = hash_ending(content);

    for (ptrdiff_t at = 0; at < SAMPLED_START && at + 16 < content.end - content.start; at += 8)
        hash = hash * 31 + word_at(content.start, at);
    return hash;
}

__attribute__((noinline)) static uint64_t hash_contents(const struct interpreter *python, const void *code)
{
    const struct python_layout *layout = python->layout;

    return hash_ending(string_at(python, code, layout->code_file)) +
           3 * hash_ending(string_at(python, code, layout->code_name)) +
           hash_both_ends(line_table(python, code)) + (uint32_t)int_at(code, layout->code_first_line);
}

uint64_t code_fingerprint(const struct interpreter *python, const void *code)
{
    uint32_t serial_number = python->layout->code_version ? int_at(code, python->layout->code_version) : 0;

    return likely(serial_number) ? serial_number : hash_contents(python, code);
}

/* 3.10 has pairs: how many bytes of instructions, and the step to their line. */
static int64_t line_from_pairs(struct content table, int64_t line, int64_t instruction)
{
    int64_t bytes_left = instruction * 2;

    for (const unsigned char *at = table.start; table.end - at >= 2; at += 2) {
        bool has_line = (int8_t)at[1] != INT8_MIN;

        line += has_line ? (int8_t)at[1] : 0;
        bytes_left -= at[0];
        if (bytes_left < 0)
            return has_line ? line : 0;
    }
    return 0;
}

static int64_t read_signed(const unsigned char *at, const unsigned char *end)
{
    int64_t value = 0;

    for (unsigned shift = 0; at < end && shift < 32; shift += 6) {
        value |= (int64_t)(*at & 0x3f) << shift;
        if (!(*at++ & 0x40))
            break;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

static int64_t line_from_locations(struct content table, int64_t line, int64_t instruction)
{
    for (const unsigned char *at = table.start; at < table.end; at++) {
        int form = *at >> 3 & 0xf;

        if (!(*at & LOCATION_STARTS_ENTRY))
            continue;
        if (form == LOCATION_NO_COLUMNS || form == LOCATION_LONG)
            line += read_signed(at + 1, table.end);
        else if (form >= LOCATION_ONE_LINE && form != LOCATION_NONE)
            line += form - LOCATION_ONE_LINE;
        instruction -= (*at & 7) + 1;
        if (instruction < 0)
            return form == LOCATION_NONE ? 0 : line;
    }
    return 0;
}

uint32_t code_line(const struct interpreter *python, const void *code, int64_t instruction)
{
    struct content table = line_table(python, code);
    int64_t line = int_at(code, python->layout->code_first_line);

    if (table.start && instruction >= 0)
        line = python->layout->minor_version == 10 ? line_from_pairs(table, line, instruction)
                                                   : line_from_locations(table, line, instruction);
    return line > 0 ? line : 0;
}

static size_t write_utf8(uint32_t character, char *out)
{
    if (character < 0x80 || (character & ~0x7fu) == ESCAPED_BYTE_BASE + 0x80) {
        *out = (char)(character ? character & 0xff : '?');
        return 1;
    }

    size_t size = character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, character >>= 6)
        out[i] = (char)(0x80 | (character & 0x3f));
    out[0] = (char)(0xff00 >> size | character);
    return size;
}

size_t code_string(const struct interpreter *python, const void *code, size_t field, char *out,
                   size_t capacity)
{
    struct content string = string_at(python, code, field);
    size_t size = 0;

    for (const unsigned char *at = string.start; at != string.end && size + LONGEST_UTF8 < capacity;
         at += string.width) {
        uint32_t character = 0;

        memcpy(&character, at, string.width);
        size += write_utf8(character, out + size);
    }
    out[size] = '\0';
    return size + 1;
}
