/* What each mnemonic means, and which operands it writes. */
#include "analyzer/kernel/sass/instruction.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct opcode {
    const char *names;
    enum operation operation;
    unsigned traits;
    unsigned fewest_sources, most_sources; /* checked for arithmetic only */
};

/* A name also stands for its uniform twin, which has a U in front. */
static const struct opcode opcodes[] = {
    {"MOV MOV32I R2UR S2R S2UR CS2R CS2UR", OP_MOVE, 0, 1, 1},
    {"SEL FSEL", OP_SELECT, 0, 3, 3},
    {"IADD3 IADD VIADD IADD32I", OP_ADD, 0, 2, 5},
    {"IMAD", OP_MULTIPLY_ADD, 0, 3, 4},
    {"IMUL", OP_MULTIPLY_ADD, 0, 2, 2},
    {"LEA", OP_SHIFT_ADD, 0, 3, 5},
    {"SHF", OP_SHIFT, 0, 3, 3},
    {"LOP3", OP_LOGIC, 0, 4, 5},
    {"PRMT", OP_PERMUTE, 0, 3, 3},
    {"SGXT", OP_EXTEND, 0, 2, 2},
    {"IABS", OP_ABSOLUTE, 0, 1, 1},
    {"IMNMX VIMNMX VIMNMX3", OP_EXTREME, 0, 3, 4},
    {"VIADDMNMX", OP_ADD_EXTREME, 0, 4, 4},
    {"ISETP", OP_COMPARE, 0, 2, 4},
    {"FSETP", OP_COMPARE_REALS, 0, 3, 3},
    {"DSETP", OP_COMPARE_REALS, TRAIT_64, 3, 3},
    {"PLOP3", OP_PREDICATE_LOGIC, 0, 5, 5},
    {"P2R P2UR", OP_PACK_PREDICATES, 0, 3, 3},
    {"R2P R2UP", OP_UNPACK_PREDICATES, 0, 2, 3},
    {"FLO", OP_LEADING_ONE, 0, 1, 1},
    {"POPC", OP_POPULATION, 0, 1, 1},
    {"BREV", OP_REVERSE, 0, 1, 1},
    {"SHFL", OP_SHUFFLE, 0, 3, 3},
    {"VOTE VOTEU", OP_VOTE, 0, 1, 1},
    {"ELECT", OP_ELECT, 0, 1, 1},
    {.names = "LDC LDCU", OP_LOAD_CONSTANT},
    {.names = "LDL", OP_LOAD_LOCAL},
    {.names = "STL", OP_STORE_LOCAL},
    {.names = "LDS", OP_LOAD_SHARED},
    {.names = "STS", OP_STORE_SHARED},
    {.names = "LDG", OP_LOAD},
    {.names = "LD", OP_LOAD, TRAIT_GENERIC},
    {.names = "STG", OP_STORE},
    {.names = "ST", OP_STORE, TRAIT_GENERIC},
    {.names = "ATOMG REDG", OP_ATOMIC},
    {.names = "ATOM RED", OP_ATOMIC, TRAIT_GENERIC},
    {.names = "LDGSTS", OP_ASYNC_LOAD},
    {.names = "UBLKCP", OP_BULK_COPY},
    {.names = "UBLKRED", OP_BULK_COPY, TRAIT_REDUCES},
    {.names = "UTMALDG", OP_TENSOR_COPY},
    {.names = "UTMASTG", OP_TENSOR_COPY, TRAIT_STORES},
    {.names = "UTMAREDG", OP_TENSOR_COPY, TRAIT_REDUCES},
    {.names = "TEX TLD TLD4 TXD TMML SULD SUST SUATOM SURED", OP_UNTRACED_ACCESS},
    {.names = "MEMBAR", OP_FENCE},
    {.names = "BAR", OP_BARRIER},
    {.names = "BRA", OP_BRANCH},
    {.names = "BRX BRXU", OP_TABLE_BRANCH},
    {.names = "CALL", OP_CALL},
    {.names = "RET", OP_RETURN},
    {.names = "EXIT KILL", OP_EXIT},
    {.names = "BPT", OP_TRAP},
    {.names = "JMP JMX JMXU RTT", OP_UNKNOWN_JUMP},
    {.names = "NOP BSSY BSYNC BREAK WARPSYNC YIELD DEPBAR LDGDEPBAR ERRBAR CGAERRBAR CCTL CCTLL "
              "CCTLT FENCE ENDCOLLECTIVE WARPGROUP ACQBULK PREEXIT UCGABAR_ARV UCGABAR_WAIT USETSHMSZ "
              "UTMACMDFLUSH UTMACCTL UTMAPF UBLKPF ARRIVES STSM STAS REDAS STTM UTCBAR UTCCP PMTRIG",
     OP_NOTHING},
    {.names = "NANOSLEEP", OP_NOTHING, TRAIT_WAITS},
    {.names = "FADD FMUL FFMA FMNMX FMNMX3 FSET FCHK FRND FSWZADD FADD32I FMUL32I FFMA32I MUFU "
              "HADD2 HMUL2 HFMA2 HMNMX2 HSET2 HSETP2 F2F F2FP F2I F2IP I2F I2FP I2I I2IP IDP BMSK "
              "VABSDIFF VABSDIFF4 MATCH REDUX CREDUX B2R BMOV QSPC MOVM ATOMS SYNCS USETMAXREG "
              "DADD DMUL DFMA LEPC FADD2 FMUL2 FFMA2 LDSM LDTM HMMA IMMA BMMA QMMA OMMA DMMA "
              "HGMMA IGMMA QGMMA BGMMA",
     OP_OPAQUE},
};

struct suffix {
    const char *names;
    unsigned traits;
};

/* Arithmetic with any other suffix is opaque. */
static const struct suffix arithmetic_suffixes[] = {
    {"LT LE NE LTU LEU NEU", TRAIT_LESS},
    {"EQ LE GE EQU LEU GEU", TRAIT_EQUAL},
    {"GT GE NE GTU GEU NEU", TRAIT_GREATER},
    {"OR", TRAIT_OR},
    {"XOR", TRAIT_XOR},
    {"U32 U64", TRAIT_UNSIGNED},
    {"64 U64 S64", TRAIT_64},
    {"WIDE", TRAIT_WIDE},
    {"HI", TRAIT_HIGH},
    {"X EX", TRAIT_CARRY},
    {"SX32", TRAIT_SIGN_EXTENDED},
    {"R", TRAIT_RIGHT},
    {"W", TRAIT_WRAP},
    {"SH", TRAIT_SHIFT_AMOUNT},
    {"IDX", TRAIT_INDEXED},
    {"RELU", TRAIT_NOT_NEGATIVE},
    {"ANY", TRAIT_ANY},
    {"ALL", TRAIT_ALL},
    {"AND S32 32 L LUT MOV SHL IADD FTZ UP DOWN BFLY", 0},
};

static const struct suffix memory_suffixes[] = {
    {"STRONG MMIO", TRAIT_STRONG},        {"SYS", TRAIT_SYSTEM},     {"CTA SM", TRAIT_BLOCK_SCOPE},
    {"CAS CAST", TRAIT_COMPARE_AND_SWAP}, {"EXCH", TRAIT_EXCHANGE},  {"ZFILL", TRAIT_ZERO_FILL},
    {"S8 S16", TRAIT_SIGN_EXTENDED},      {"ADD INC", TRAIT_COUNTS}, {"SYNC", TRAIT_SYNCHRONIZES},
};

static bool listed(const char *list, const char *word)
{
    size_t length = strlen(word);

    for (const char *at = list; length && (at = strstr(at, word)); at++)
        if ((at == list || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

/* `parts` is a mnemonic split at its dots. */
static bool has_suffix(char **parts, const char *list)
{
    while (*++parts)
        if (listed(list, *parts))
            return true;
    return false;
}

static const struct opcode *find_opcode(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(opcodes); i++)
        if (listed(opcodes[i].names, name))
            return &opcodes[i];
    return *name == 'U' && name[1] != 'U' ? find_opcode(name + 1) : NULL;
}

/* False if a suffix is not in the table. */
static bool add_traits(unsigned *traits, char **parts, const struct suffix *table, size_t count)
{
    bool all_known = true;

    while (*++parts) {
        bool known = false;

        for (size_t i = 0; i < count; i++)
            if (listed(table[i].names, *parts)) {
                *traits |= table[i].traits;
                known = true;
            }
        all_known &= known;
    }
    return all_known;
}

static unsigned access_bytes(char **parts)
{
    static const struct {
        const char *suffixes;
        unsigned bytes;
    } sizes[] = {
        {"256", 32},
        {"128 F32x4 F16x8 BF16x8", 16},
        {"64 U64 S64 F64 F32x2 F16x4 BF16x4", 8},
        {"U16 S16", 2},
        {"U8 S8", 1},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        if (has_suffix(parts, sizes[i].suffixes))
            return sizes[i].bytes;
    return 4;
}

/* Conversions name the result's type first, but leave out a 32-bit one. */
static unsigned conversion_words(const char *name, char **parts)
{
    if (listed("I2F", name))
        return has_suffix(parts, "F64") ? 2 : 1;
    if (listed("F2I", name))
        return has_suffix(parts, "U64 S64") ? 2 : 1;
    while (*++parts)
        if (listed("F16 BF16 F32 F64", *parts))
            return listed("F64", *parts) ? 2 : 1;
    return 1;
}

static unsigned result_words(char **parts)
{
    const char *name = parts[0] + (*parts[0] == 'U');

    if (listed("DADD DMUL DFMA LEPC FADD2 FMUL2 FFMA2", name) || has_suffix(parts, "WIDE"))
        return 2;
    if (listed("CS2R CS2UR", name))
        return has_suffix(parts, "32") ? 1 : 2;
    if (listed("I2F F2I F2F", name))
        return conversion_words(name, parts);
    if (listed("SHF MATCH", name))
        return 1;
    if (listed("LDSM", name))
        return has_suffix(parts, "4") ? 4 : has_suffix(parts, "2") ? 2 : 1;
    if (listed("HMMA IMMA BMMA QMMA OMMA DMMA", name))
        return has_suffix(parts, "F16 8816 8832 88128") && !has_suffix(parts, "F32") ? 2 : 4;
    if (g_str_has_suffix(name, "GMMA") && parts[1] && g_str_has_prefix(parts[1], "64x"))
        return MIN(strtoul(parts[1] + 3, NULL, 10), MOST_REGISTERS) /
               (has_suffix(parts, "F32 S32") || *name != 'H' ? 2 : 4);
    if (listed("LDTM", name)) {
        while (*++parts)
            if (**parts == 'x')
                return MIN(strtoul(*parts + 1, NULL, 10), MOST_REGISTERS);
        return 4;
    }
    return CLAMP(access_bytes(parts) / 4, 1, 4);
}

/* Results come first: predicates, a register, and more predicates. */
static void assign_operands(struct instruction *instruction, const char *name, const struct operand *operands,
                            unsigned count)
{
    enum operation operation = instruction->operation;
    bool only_flags = strstr(name, "SETP") || operation == OP_PREDICATE_LOGIC || listed("FCHK", name);
    bool two_results = operation == OP_UNTRACED_ACCESS || instruction->bytes == 32;
    unsigned most_results = only_flags ? 0 : two_results ? 2 : 1;
    unsigned candidates = operation >= OP_FENCE                                      ? 0
                          : (operation == OP_VOTE || operation == OP_ELECT) && count ? count - 1
                                                                                     : count;
    unsigned i = 0;

    for (; i < candidates && !operands[i].inverted && !operands[i].negated; i++) {
        if (operands[i].kind == OPERAND_PREDICATE && instruction->flag_count < 2)
            instruction->flags[instruction->flag_count++] = operands[i];
        else if (operands[i].kind == OPERAND_REGISTER && instruction->result_count < most_results)
            instruction->results[instruction->result_count++] = operands[i];
        else
            break;
    }
    for (; i < count; i++)
        instruction->sources[instruction->source_count++] = operands[i];
}

static bool is_zero_register(const struct operand *operand)
{
    return operand->kind == OPERAND_REGISTER && operand->index == ZERO_REGISTER;
}

static bool is_half(const struct operand *operand)
{
    return operand->kind == OPERAND_REAL && fabs(operand->real) <= 65504;
}

static uint32_t half_bits(double real)
{
    int exponent = fabs(real) < 0x1p-14 ? -14 : ilogb(real);

    return (signbit(real) ? 0x8000 : 0) + ((exponent + 14) << 10) + lround(ldexp(fabs(real), 10 - exponent));
}

/* The forms with which the compiler divides integers, and those that scale an index. Others stay opaque. */
static const struct opcode real_forms[] = {
    {"I2F.RP I2F.U32.RP I2F.U64.RP", OP_TO_FLOAT, 0, 1, 1},
    {"MUFU.RCP", OP_RECIPROCAL, 0, 1, 1},
    {"F2I.FTZ.U32.TRUNC.NTZ F2I.U64.TRUNC", OP_TO_INTEGER, 0, 1, 1},
    {"FADD FADD.FTZ", OP_ADD_REALS, 0, 2, 2},
    {"FMUL FMUL.FTZ FFMA FFMA.FTZ", OP_MULTIPLY_REALS, 0, 2, 3},
    {"FMNMX FMNMX.FTZ", OP_EXTREME_REAL, 0, 3, 3},
    {"I2F I2F.U32 I2FP.F32.S32 I2FP.F32.U32", OP_TO_NEAREST_FLOAT, 0, 1, 1},
    {"F2I.TRUNC.NTZ F2I.FTZ.TRUNC.NTZ", OP_ROUND_TO_INTEGER, 0, 1, 1},
    {"F2I.FLOOR.NTZ F2I.FTZ.FLOOR.NTZ", OP_ROUND_TO_INTEGER, TRAIT_LESS, 1, 1},
    {"F2I.CEIL.NTZ F2I.FTZ.CEIL.NTZ", OP_ROUND_TO_INTEGER, TRAIT_GREATER, 1, 1},
};

static void decode_floating_point(struct instruction *instruction, const char *mnemonic)
{
    struct operand *sources = instruction->sources;

    mnemonic += *mnemonic == 'U';
    if (listed("HFMA2 HFMA2.MMA", mnemonic) && is_zero_register(&sources[0]) && sources[0].negated &&
        is_zero_register(&sources[1]) && is_half(&sources[2]) && is_half(&sources[3])) {
        sources[0] = (struct operand){
            .kind = OPERAND_INTEGER, .number = half_bits(sources[2].real) << 16 | half_bits(sources[3].real)};
        instruction->source_count = 1;
        instruction->operation = OP_MOVE;
    }
    for (const struct opcode *form = real_forms; form < real_forms + G_N_ELEMENTS(real_forms); form++) {
        if (listed(form->names, mnemonic) && instruction->source_count >= form->fewest_sources &&
            instruction->source_count <= form->most_sources) {
            instruction->operation = form->operation;
            instruction->traits |= form->traits;
        }
    }
}

static void decode_unknown(struct instruction *instruction)
{
    unsigned first = instruction->results[0].index;

    /* A result of several registers is aligned to its size. */
    instruction->result_words = first % 4 == 0 ? 4 : first % 2 == 0 ? 2 : 1;
    for (unsigned i = 0; i < instruction->source_count; i++)
        if (instruction->sources[i].kind == OPERAND_ADDRESS)
            instruction->operation = OP_UNTRACED_ACCESS;
}

/* 0 if a suffix says that the registers hold more than the corner of a box, as for im2col. */
static unsigned tile_rank(char **parts)
{
    unsigned rank = 0;

    while (*++parts) {
        if (listed("1D 2D 3D 4D 5D", *parts))
            rank = **parts - '0';
        else if (!listed("MULTICAST ADD MIN MAX INC DEC AND OR XOR", *parts))
            return 0;
    }
    return rank;
}

static void refine(struct instruction *instruction, char **parts)
{
    switch (instruction->operation) {
    case OP_BRANCH:
        /* The path for a divergent warp does the same as the path for a convergent one. */
        if (has_suffix(parts, "DIV"))
            instruction->operation = OP_NOTHING;
        break;
    case OP_CALL:
        if (!has_suffix(parts, "REL") || instruction->sources[0].kind == OPERAND_REGISTER)
            instruction->operation = OP_EXTERNAL_CALL;
        break;
    case OP_TRAP:
        if (!has_suffix(parts, "TRAP"))
            instruction->operation = OP_NOTHING;
        break;
    case OP_BULK_COPY:
        if (!has_suffix(parts, "G"))
            instruction->operation = OP_NOTHING;
        else if (listed("G", parts[1]))
            instruction->traits |= TRAIT_STORES;
        break;
    case OP_TENSOR_COPY:
        instruction->tile_rank = tile_rank(parts);
        break;
    case OP_UNTRACED_ACCESS:
        instruction->result_words = listed("SULD", parts[0]) ? 4 : 2;
        break;
    default:
        break;
    }
}

void instruction_decode(struct instruction *instruction, const char *mnemonic, const struct operand *operands,
                        unsigned count)
{
    g_auto(GStrv) parts = g_strsplit(mnemonic, ".", -1);
    const struct opcode *opcode = find_opcode(parts[0]);

    instruction->operation = opcode ? opcode->operation : OP_OPAQUE;
    instruction->traits = opcode ? opcode->traits : 0;
    instruction->bytes = access_bytes(parts);
    instruction->result_words = result_words(parts);
    assign_operands(instruction, parts[0], operands, count);

    const struct operand *source = &instruction->sources[0];
    if (source->kind == OPERAND_SPECIAL &&
        (source->number == SPECIAL_CLOCK || source->number == SPECIAL_TIMER))
        instruction->traits |= TRAIT_WAITS;
    if (opcode && opcode->traits == TRAIT_WAITS && has_suffix(parts, "SYNCS"))
        instruction->traits = 0; /* it waits for a barrier, not for time to pass */
    if (!opcode) {
        decode_unknown(instruction);
    } else if (opcode->operation >= OP_LOAD_CONSTANT) {
        add_traits(&instruction->traits, parts, memory_suffixes, G_N_ELEMENTS(memory_suffixes));
        refine(instruction, parts);
    } else if (opcode->operation != OP_NOTHING) {
        bool understood =
            add_traits(&instruction->traits, parts, arithmetic_suffixes, G_N_ELEMENTS(arithmetic_suffixes)) &&
            instruction->source_count >= opcode->fewest_sources &&
            instruction->source_count <= opcode->most_sources;

        if (opcode->operation == OP_PACK_PREDICATES && parts[1] && !parts[2] && listed("B1 B2 B3", parts[1]))
            instruction->results[0].byte = parts[1][1] - '0';
        else if (opcode->operation == OP_OPAQUE)
            decode_floating_point(instruction, mnemonic);
        else if (!understood && opcode->operation == OP_UNPACK_PREDICATES)
            instruction->sources[1].kind = OPERAND_OTHER;
        else if (!understood)
            instruction->operation = OP_OPAQUE;
    }
}
