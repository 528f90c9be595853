#include "analyzer/symbols/elf_file.h"

#include "analyzer/symbols/ranges.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

struct elf_file {
    int descriptor;
    Elf *elf;
    GArray *functions; /* ranges; NULL until the first look-up */
    size_t name_section;
};

struct elf_file *elf_file_open(const char *path)
{
    /* The path comes from a trace, and opening a device or a pipe could block or have effects. */
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || elf_version(EV_CURRENT) == EV_NONE)
        return NULL;

    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return NULL;

    struct elf_file *file = g_new0(struct elf_file, 1);
    file->descriptor = descriptor;
    file->elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    if (elf_kind(file->elf) != ELF_K_ELF)
        g_clear_pointer(&file, elf_file_close);
    return file;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    g_clear_pointer(&file->functions, g_array_unref);
    elf_end(file->elf);
    close(file->descriptor);
    g_free(file);
}

Elf *elf_file_handle(const struct elf_file *file)
{
    return file->elf;
}

bool elf_file_has_build_id(const struct elf_file *file, const uint8_t *build_id, size_t size)
{
    const void *own;
    ssize_t own_size = dwelf_elf_gnu_build_id(file->elf, &own);

    if (own_size <= 0)
        return size == 0;
    return (size_t)own_size == size && memcmp(own, build_id, size) == 0;
}

static Elf_Scn *find_section(Elf *elf, GElf_Word type, GElf_Shdr *header)
{
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section))
        if (gelf_getshdr(section, header) && header->sh_type == type)
            return section;
    return NULL;
}

static void index_functions(struct elf_file *file)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Scn *section = find_section(file->elf, SHT_SYMTAB, &header);

    file->functions = ranges_new();
    if (!section)
        section = find_section(file->elf, SHT_DYNSYM, &header);
    if (!section)
        return;
    file->name_section = header.sh_link;

    Elf_Data *data = elf_getdata(section, NULL);
    for (int i = 0; i < INT_MAX && gelf_getsym(data, i, &symbol); i++)
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF)
            ranges_add(file->functions, symbol.st_value, symbol.st_value + symbol.st_size, symbol.st_name);
    ranges_sort(file->functions);
}

const char *elf_file_function_at(struct elf_file *file, uint64_t address)
{
    if (!file->functions)
        index_functions(file);

    const struct range *function = ranges_find(file->functions, address);
    return function ? elf_strptr(file->elf, file->name_section, function->owner) : NULL;
}
