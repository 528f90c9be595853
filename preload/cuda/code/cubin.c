#include "preload/cuda/code/cubin.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#define CODE_PREFIX ".text."
#define INFO_PREFIX ".nv.info."

enum {
    FIRST_ABI_WITH_SHIFTED_ARCHITECTURE = 8,
    EIFMT_SVAL = 4,
    EIATTR_PARAM_CBANK = 0x0a,
    EIATTR_SYSCALL_OFFSETS = 0x46,
    MOST_COPIED_VARIABLES = 1 << 20
};

struct attribute {
    uint8_t format, name;
    uint16_t size; /* of what follows, with EIFMT_SVAL */
};

struct parameter_bank {
    uint32_t symbol;
    uint16_t base, size;
};

struct cubin {
    const unsigned char *bytes;
    size_t size;
    Elf64_Ehdr header;
    size_t section_count;
    Elf64_Shdr names;
};

static bool holds(const struct cubin *cubin, uint64_t offset, uint64_t size)
{
    return offset <= cubin->size && size <= cubin->size - offset;
}

/* Copied, since the image need not be aligned. */
static Elf64_Shdr section_header(const struct cubin *cubin, size_t index)
{
    Elf64_Shdr section;

    memcpy(&section, cubin->bytes + cubin->header.e_shoff + index * sizeof section, sizeof section);
    return section;
}

static bool section_with_contents(const struct cubin *cubin, size_t index, Elf64_Shdr *section)
{
    if (index >= cubin->section_count)
        return false;
    *section = section_header(cubin, index);
    return section->sh_type != SHT_NOBITS && holds(cubin, section->sh_offset, section->sh_size);
}

static bool read_headers(struct cubin *cubin)
{
    Elf64_Ehdr *header = &cubin->header;

    if (!cubin->bytes || cubin->size < sizeof *header)
        return false;
    memcpy(header, cubin->bytes, sizeof *header);
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_machine != EM_CUDA || header->e_shentsize != sizeof(Elf64_Shdr) ||
        !holds(cubin, header->e_shoff, sizeof(Elf64_Shdr)))
        return false;

    /* Numbers too large for the file's header are in the first section's. */
    Elf64_Shdr first = section_header(cubin, 0);
    cubin->section_count = header->e_shnum ? header->e_shnum : first.sh_size;
    return cubin->section_count <= (cubin->size - header->e_shoff) / sizeof first &&
           section_with_contents(cubin, header->e_shstrndx == SHN_XINDEX ? first.sh_link : header->e_shstrndx,
                                 &cubin->names);
}

/* The rest of the section's name, or NULL if it starts otherwise. */
static const char *name_after(const struct cubin *cubin, const Elf64_Shdr *section, const char *prefix)
{
    if (section->sh_name >= cubin->names.sh_size)
        return NULL;

    const char *name = (const char *)cubin->bytes + cubin->names.sh_offset + section->sh_name;
    if (!memchr(name, '\0', cubin->names.sh_size - section->sh_name) ||
        strncmp(name, prefix, strlen(prefix)) != 0)
        return NULL;
    return name + strlen(prefix);
}

static uint16_t architecture_of(const Elf64_Ehdr *header)
{
    bool shifted = header->e_ident[EI_ABIVERSION] >= FIRST_ABI_WITH_SHIFTED_ARCHITECTURE;

    return (header->e_flags >> (shifted ? 8 : 0)) & 0xff;
}

/* A kernel without parameters does not state it. */
static uint16_t usual_parameter_base(unsigned architecture)
{
    if (architecture >= 100)
        return 0x380;
    return architecture >= 90 ? 0x210 : 0x160;
}

static void read_attributes(const struct cubin *cubin, const Elf64_Shdr *info, struct machine_code *code)
{
    const unsigned char *bytes = cubin->bytes + info->sh_offset;
    struct attribute attribute;
    struct parameter_bank bank;

    for (size_t at = 0; at + sizeof attribute <= info->sh_size;) {
        memcpy(&attribute, bytes + at, sizeof attribute);
        at += sizeof attribute;
        if (attribute.format != EIFMT_SVAL || at + attribute.size > info->sh_size)
            continue;
        if (attribute.name == EIATTR_PARAM_CBANK && attribute.size >= sizeof bank) {
            memcpy(&bank, bytes + at, sizeof bank);
            code->parameter_base = bank.base;
        }
        if (attribute.name == EIATTR_SYSCALL_OFFSETS)
            code->system_calls += attribute.size / sizeof(uint32_t);
        at += attribute.size;
    }
}

/* Looks in each instruction's low 12 bits for PREEXIT, which griddepcontrol.launch_dependents becomes. */
static bool has_trigger(const unsigned char *bytes, size_t size)
{
    enum {
        PREEXIT = 0x82d
    };

    for (size_t at = 0; at + INSTRUCTION_BYTES <= size; at += INSTRUCTION_BYTES)
        if ((bytes[at] | (bytes[at + 1] & 0xf) << 8) == PREEXIT)
            return true;
    return false;
}

/* A function's attributes point to its code. */
static bool read_function(const struct cubin *cubin, size_t index, struct machine_code *code)
{
    Elf64_Shdr info, text;

    if (!section_with_contents(cubin, index, &info) || !name_after(cubin, &info, INFO_PREFIX) ||
        !section_with_contents(cubin, info.sh_info, &text) || !text.sh_size || text.sh_size > UINT32_MAX)
        return false;

    const char *name = name_after(cubin, &text, CODE_PREFIX);
    if (!name)
        return false;
    *code = (struct machine_code){.name_hash = cubin_name_hash(name),
                                  .name_offset = (const unsigned char *)name - cubin->bytes,
                                  .offset = text.sh_offset,
                                  .size = text.sh_size,
                                  .architecture = architecture_of(&cubin->header),
                                  .parameter_base = usual_parameter_base(architecture_of(&cubin->header))};
    read_attributes(cubin, &info, code);
    code->hash = cubin_code_hash(code, cubin->bytes + code->offset);
    code->triggers = has_trigger(cubin->bytes + code->offset, code->size);
    return true;
}

struct machine_code *cubin_list_code(const unsigned char *image, size_t size, size_t *count)
{
    struct cubin cubin = {.bytes = image, .size = size};
    struct machine_code *list = read_headers(&cubin) ? calloc(cubin.section_count + 1, sizeof *list) : NULL;

    *count = 0;
    if (!list)
        return NULL;
    for (size_t i = 0; i < cubin.section_count; i++)
        *count += read_function(&cubin, i, &list[*count]);

    struct machine_code *fitted = realloc(list, (*count + 1) * sizeof *list);
    return fitted ? fitted : list;
}

bool cubin_resists_copying(const unsigned char *image, size_t size, const struct machine_code *code)
{
    struct cubin cubin = {.bytes = image, .size = size};

    if (!read_headers(&cubin))
        return true;
    for (size_t i = 0; i < cubin.section_count; i++) {
        Elf64_Shdr section = section_header(&cubin, i), target;

        if ((section.sh_type == SHT_REL || section.sh_type == SHT_RELA) && section.sh_size &&
            section_with_contents(&cubin, section.sh_info, &target) && target.sh_offset == code->offset)
            return true;
        if (name_after(&cubin, &section, ".nv.global") && section.sh_size > MOST_COPIED_VARIABLES)
            return true;
    }
    return false;
}

uint64_t cubin_name_hash(const char *name)
{
    return hash_bytes(0, name, strlen(name));
}

uint64_t cubin_code_hash(const struct machine_code *code, const unsigned char *bytes)
{
    uint64_t hash =
        hash_bytes(hash_word(hash_word(0, code->architecture), code->parameter_base), bytes, code->size);

    return hash ? hash : 1;
}
