#include "cubin.h"

#include <elf.h>
#include <fatbinary_section.h>
#include <stdlib.h>
#include <string.h>

#define FATBIN_MAGIC       0xBA55ED50U
#define KERNEL_INFO_PREFIX ".nv.info."

enum {
    PREFERRED_ARCHITECTURE = 90
};
enum {
    STO_CUDA_MANAGED = 0x04,
    STO_CUDA_ENTRY = 0x10,
    STT_CUDA_OBJECT = 13
};
enum {
    EIFMT_SVAL = 4,
    EIATTR_KPARAM_INFO = 0x17,
    EIATTR_KPARAM_INFO_V2 = 0x45
};

struct fatbin_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
};

struct fatbin_member {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
    uint32_t unused[3], architecture;
};

struct attribute {
    uint8_t format, name;
    uint16_t size; // of what follows, with EIFMT_SVAL
};

struct parameter_info {
    uint32_t index;
    uint16_t ordinal, offset;
    uint32_t packed_size;
};

static bool is_elf(const char *bytes)
{
    return memcmp(bytes, ELFMAG, SELFMAG) == 0;
}

static const char *find_elf_in_fatbin(const char *fatbin)
{
    struct fatbin_header header;
    memcpy(&header, fatbin, sizeof header);
    const char *elf = NULL;
    for (size_t offset = 0; offset < header.size;) {
        struct fatbin_member member;
        memcpy(&member, fatbin + header.header_size + offset, sizeof member);
        const char *payload = fatbin + header.header_size + offset + member.header_size;
        if (is_elf(payload) && (!elf || member.architecture == PREFERRED_ARCHITECTURE))
            elf = payload;
        offset += member.header_size + member.size;
    }
    return elf;
}

static CUresult find_elf(const char **elf, const void *image)
{
    uint32_t magic;
    memcpy(&magic, image, sizeof magic);
    if (magic == FATBINC_MAGIC)
        return find_elf(elf, ((const __fatBinC_Wrapper_t *)image)->data);
    if (magic != FATBIN_MAGIC && !is_elf(image))
        return CUDA_ERROR_INVALID_IMAGE;
    *elf = magic == FATBIN_MAGIC ? find_elf_in_fatbin(image) : image;
    return *elf ? CUDA_SUCCESS : CUDA_ERROR_NO_BINARY_FOR_GPU;
}

// The header tables come last in a cubin.
static size_t elf_size(const char *elf)
{
    Elf64_Ehdr header;
    memcpy(&header, elf, sizeof header);
    size_t sections_end = header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr);
    size_t segments_end = header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr);
    return sections_end > segments_end ? sections_end : segments_end;
}

static const Elf64_Ehdr *header_of(const struct cubin *cubin)
{
    return (const Elf64_Ehdr *)cubin->bytes;
}

static const Elf64_Shdr *section_at(const struct cubin *cubin, size_t index)
{
    return (const Elf64_Shdr *)(cubin->bytes + header_of(cubin)->e_shoff) + index;
}

static const char *contents_of(const struct cubin *cubin, size_t section_index)
{
    return cubin->bytes + section_at(cubin, section_index)->sh_offset;
}

static const Elf64_Shdr *find_section(const struct cubin *cubin, const char *prefix, const char *rest)
{
    const char *names = contents_of(cubin, header_of(cubin)->e_shstrndx);
    for (size_t i = 0; i < header_of(cubin)->e_shnum; i++) {
        const char *name = names + section_at(cubin, i)->sh_name;
        if (strncmp(name, prefix, strlen(prefix)) == 0 && strcmp(name + strlen(prefix), rest) == 0)
            return section_at(cubin, i);
    }
    return NULL;
}

static void add_parameter(struct cubin_symbol *kernel, const struct attribute *attribute)
{
    const struct parameter_info *info = (const struct parameter_info *)(attribute + 1);
    // nvcc uses the second form for kernels with over 4 KiB of arguments.
    size_t size =
        attribute->name == EIATTR_KPARAM_INFO ? info->packed_size >> 18 : info->packed_size & 0xffff;
    kernel->parameters[info->ordinal] = (struct cubin_parameter){info->offset, size};
    kernel->parameter_count++;
    if (kernel->size < info->offset + size)
        kernel->size = info->offset + size;
}

static bool read_parameters(const struct cubin *cubin, struct cubin_symbol *kernel)
{
    const Elf64_Shdr *section = find_section(cubin, KERNEL_INFO_PREFIX, kernel->name);
    if (!section)
        return false;
    kernel->parameters =
        calloc(section->sh_size / sizeof(struct parameter_info) + 1, sizeof *kernel->parameters);
    if (!kernel->parameters)
        return false;
    for (size_t offset = 0; offset < section->sh_size;) {
        const struct attribute *attribute =
            (const struct attribute *)(cubin->bytes + section->sh_offset + offset);
        if (attribute->name == EIATTR_KPARAM_INFO || attribute->name == EIATTR_KPARAM_INFO_V2)
            add_parameter(kernel, attribute);
        offset += sizeof *attribute + (attribute->format == EIFMT_SVAL ? attribute->size : 0);
    }
    return true;
}

static void read_variable(const struct cubin *cubin, struct cubin_symbol *variable, const Elf64_Sym *symbol)
{
    variable->kind = symbol->st_other & STO_CUDA_MANAGED ? CUBIN_MANAGED_VARIABLE : CUBIN_VARIABLE;
    variable->size = symbol->st_size;
    if (section_at(cubin, symbol->st_shndx)->sh_type != SHT_NOBITS)
        variable->initial_value = contents_of(cubin, symbol->st_shndx) + symbol->st_value;
}

static bool read_symbols(struct cubin *cubin)
{
    const Elf64_Shdr *table = find_section(cubin, ".symtab", "");
    if (!table)
        return false;
    size_t count = table->sh_size / sizeof(Elf64_Sym);
    cubin->symbols = calloc(count + 1, sizeof *cubin->symbols);
    if (!cubin->symbols)
        return false;
    for (size_t i = 0; i < count; i++) {
        const Elf64_Sym *symbol = (const Elf64_Sym *)(cubin->bytes + table->sh_offset) + i;
        int type = ELF64_ST_TYPE(symbol->st_info);
        bool is_kernel = type == STT_FUNC && (symbol->st_other & STO_CUDA_ENTRY);
        bool is_variable = type == STT_OBJECT || type == STT_CUDA_OBJECT;
        if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE || !(is_kernel || is_variable))
            continue;
        struct cubin_symbol *added = &cubin->symbols[cubin->symbol_count++];
        added->name = contents_of(cubin, table->sh_link) + symbol->st_name;
        if (is_variable)
            read_variable(cubin, added, symbol);
        else if (!read_parameters(cubin, added))
            return false;
    }
    return true;
}

CUresult cubin_read(struct cubin *cubin, const void *image)
{
    const char *elf = NULL;
    CUresult status = image ? find_elf(&elf, image) : CUDA_ERROR_INVALID_VALUE;
    if (status != CUDA_SUCCESS)
        return status;
    *cubin = (struct cubin){.size = elf_size(elf)};
    cubin->bytes = malloc(cubin->size);
    if (!cubin->bytes)
        return CUDA_ERROR_OUT_OF_MEMORY;
    memcpy(cubin->bytes, elf, cubin->size);
    if (header_of(cubin)->e_machine == EM_CUDA && read_symbols(cubin))
        return CUDA_SUCCESS;
    cubin_free(cubin);
    return CUDA_ERROR_INVALID_IMAGE;
}

void cubin_free(struct cubin *cubin)
{
    for (size_t i = 0; i < cubin->symbol_count; i++)
        free(cubin->symbols[i].parameters);
    free(cubin->symbols);
    free(cubin->bytes);
}

const struct cubin_symbol *cubin_find(const struct cubin *cubin, const char *name)
{
    for (size_t i = 0; name && i < cubin->symbol_count; i++)
        if (strcmp(cubin->symbols[i].name, name) == 0)
            return &cubin->symbols[i];
    return NULL;
}
