/* The syntax of nvdisasm's lines. */
#include "analyzer/kernel/sass/instruction.h"

#include <string.h>

enum {
    LONGEST_LINE = 400,
    MOST_INSTRUCTIONS = 1 << 18,
};

static bool skip(const char **text, const char *prefix)
{
    size_t length = strlen(prefix);

    if (strncmp(*text, prefix, length) != 0)
        return false;
    *text += length;
    return true;
}

static bool parse_integer(const char **text, int64_t *number)
{
    const char *digits = *text;
    bool negative = skip(&digits, "-");
    char *end;

    if (!skip(&digits, "0x") || !g_ascii_isxdigit(*digits))
        return false;

    uint64_t magnitude = g_ascii_strtoull(digits, &end, 16);
    *number = (int64_t)(negative ? -magnitude : magnitude);
    *text = end;
    return true;
}

static bool parse_register(const char **text, uint8_t *file, uint16_t *index)
{
    static const char *const prefixes[FILE_COUNT] = {"P", "UP", "UR", "R"};

    for (unsigned candidate = 0; candidate < FILE_COUNT; candidate++) {
        const char *rest = *text;
        bool is_predicate = candidate < FILE_UNIFORM;
        uint64_t number = ZERO_REGISTER;

        if (!skip(&rest, prefixes[candidate]))
            continue;
        if (!skip(&rest, is_predicate ? "T" : "Z")) {
            char *end;

            if (!g_ascii_isdigit(*rest))
                continue;
            number = g_ascii_strtoull(rest, &end, 10);
            rest = end;
            if (number >= (is_predicate ? 7 : MOST_REGISTERS))
                continue;
        }
        *file = candidate;
        *index = number;
        *text = rest;
        return true;
    }
    return false;
}

static bool is_plain_ending(const char *text)
{
    skip(&text, "|");
    skip(&text, ".reuse");
    skip(&text, "|");
    return !*text;
}

/* What follows an opening bracket, such as "R2.64+UR4+0x10]". */
static void parse_address(const char *text, struct operand *operand)
{
    do {
        uint8_t file;
        uint16_t index;

        if (parse_register(&text, &file, &index)) {
            *(file == FILE_GENERAL ? &operand->index : &operand->uniform) = index;
            if (skip(&text, ".U32"))
                operand->narrow = true;
            skip(&text, ".64");
        } else if (!parse_integer(&text, &operand->number)) {
            break;
        }
    } while (skip(&text, "+"));
    operand->altered = !skip(&text, "]") || !is_plain_ending(text);
}

static enum special special_named(const char *name)
{
    static const char *const names[SPECIAL_OTHER] = {
        "SR_TID.X",  "SR_TID.Y", "SR_TID.Z",  "SR_CTAID.X",  "SR_CTAID.Y", "SR_CTAID.Z",
        "SR_LANEID", "SRZ",      "SR_SWINHI", "SR_CgaCtaId", "SR_CLOCKLO", "SR_GLOBALTIMERLO"};
    unsigned special = 0;

    while (special < SPECIAL_OTHER && strcmp(name, names[special]) != 0)
        special++;
    return special;
}

static bool parse_real(const char *text, double *real)
{
    char *end;
    double number = g_ascii_strtod(text, &end);

    if (end == text || *end)
        return false;
    *real = number;
    return true;
}

static struct operand parse_operand(const char *text)
{
    struct operand operand = {.index = ZERO_REGISTER, .uniform = ZERO_REGISTER};
    int64_t bank;

    if (parse_integer(&text, &operand.number)) {
        operand.kind = *text ? OPERAND_OTHER : OPERAND_INTEGER;
        return operand;
    }
    if (parse_real(text, &operand.real)) {
        operand.kind = OPERAND_REAL;
        return operand;
    }
    operand.negated = skip(&text, "-");
    operand.inverted = skip(&text, "~") || skip(&text, "!");
    operand.absolute = skip(&text, "|");
    if (!strcmp(text, "PR") || !strcmp(text, "UPR")) {
        operand.kind = OPERAND_ALL_PREDICATES;
        operand.file = *text == 'U' ? FILE_UNIFORM_PREDICATE : FILE_PREDICATE;
    } else if (g_str_has_prefix(text, "SR")) {
        operand.kind = OPERAND_SPECIAL;
        operand.number = special_named(text);
    } else if (parse_register(&text, &operand.file, &operand.index)) {
        operand.kind = operand.file < FILE_UNIFORM ? OPERAND_PREDICATE : OPERAND_REGISTER;
        operand.altered = !is_plain_ending(text);
        skip(&text, ".reuse");
        if (skip(&text, ".B") && *text >= '1' && *text <= '3' && is_plain_ending(text + 1))
            operand.byte = *text - '0';
    } else if (skip(&text, "c[")) {
        if (parse_integer(&text, &bank) && bank >= 0 && bank <= UINT8_MAX && skip(&text, "][")) {
            operand.kind = OPERAND_CONSTANT;
            operand.bank = bank;
            parse_address(text, &operand);
        }
    } else if (*text == '[' || (skip(&text, "desc[") && strchr(text, '['))) {
        operand.kind = OPERAND_ADDRESS;
        parse_address(strchr(text, '[') + 1, &operand);
    }
    return operand;
}

static bool parse_line(char *line, struct instruction *instruction)
{
    static const char separators[] = " \t,";
    struct operand operands[MOST_OPERANDS];
    unsigned count = 0;
    char *rest = g_strchug(line);

    if (!g_str_has_prefix(rest, "/*") || !g_ascii_isxdigit(rest[2]))
        return false;
    *instruction =
        (struct instruction){.address = g_ascii_strtoull(rest + 2, &rest, 16), .guard = parse_operand("PT")};
    if (!g_str_has_prefix(rest, "*/"))
        return false;
    rest[strcspn(rest, ";")] = '\0';

    char *word = strtok_r(rest + 2, separators, &rest);
    if (word && *word == '@') {
        instruction->guard = parse_operand(word + 1);
        word = strtok_r(NULL, separators, &rest);
    }
    if (!word)
        return false;
    /* A question mark or an ampersand starts a scheduling hint. */
    for (char *text; count < MOST_OPERANDS && (text = strtok_r(NULL, separators, &rest));)
        if (*text != '?' && *text != '&')
            operands[count++] = parse_operand(text);
    instruction_decode(instruction, word, operands, count);
    if (instruction->guard.kind != OPERAND_PREDICATE) {
        instruction->guard = parse_operand("PT");
        instruction->operation = OP_UNKNOWN_JUMP;
    }
    return true;
}

/* Following floating point takes steps, and pays only where it becomes an index. */
static void ignore_plain_reals(GArray *instructions)
{
    struct instruction *all = (struct instruction *)instructions->data;

    for (unsigned i = 0; i < instructions->len; i++)
        if (all[i].operation == OP_ROUND_TO_INTEGER)
            return;
    for (unsigned i = 0; i < instructions->len; i++)
        if (all[i].operation >= OP_ADD_REALS && all[i].operation <= OP_TO_NEAREST_FLOAT)
            all[i].operation = OP_OPAQUE;
}

GArray *instructions_parse(const char *text, size_t length)
{
    GArray *instructions = g_array_new(FALSE, FALSE, sizeof(struct instruction));

    for (size_t at = 0; at < length && instructions->len < MOST_INSTRUCTIONS;) {
        const char *newline = memchr(text + at, '\n', length - at);
        size_t size = newline ? (size_t)(newline - text) - at : length - at;
        char line[LONGEST_LINE + 1] = "";
        struct instruction instruction;

        memcpy(line, text + at, MIN(size, LONGEST_LINE));
        if (parse_line(line, &instruction))
            g_array_append_val(instructions, instruction);
        at += size + 1;
    }
    ignore_plain_reals(instructions);
    return instructions;
}
