#include "analyzer/symbols/elf_file.h"

#include "analyzer/symbols/address_ranges.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <linux/magic.h>
#include <pthread.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

struct elf_file {
    Elf *elf;
    GArray *functions; /* ranges; NULL until the first look-up */
    size_t name_section;
};

bool is_kernel_interface(const char *path)
{
    struct statfs system;

    return statfs(path, &system) == 0 && (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC ||
                                          system.f_type == DEBUGFS_MAGIC || system.f_type == TRACEFS_MAGIC);
}

static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

struct elf_file *elf_file_open(const char *path)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    /* The path comes from a trace, and opening a device or a pipe could block or have effects. */
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || is_kernel_interface(path))
        return NULL;

    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return NULL;
    pthread_once(&once, start_libelf);

    struct elf_file *file = g_new0(struct elf_file, 1);
    file->elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    if (elf_kind(file->elf) != ELF_K_ELF || elf_cntl(file->elf, ELF_C_FDDONE) != 0)
        g_clear_pointer(&file, elf_file_close);
    close(descriptor);
    return file;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    g_clear_pointer(&file->functions, g_array_unref);
    elf_end(file->elf);
    g_free(file);
}

Elf *elf_file_handle(const struct elf_file *file)
{
    return file->elf;
}

struct build_id elf_file_build_id(const struct elf_file *file)
{
    const void *bytes = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &bytes);

    return (struct build_id){bytes, MAX(size, 0)};
}

bool elf_file_has_build_id(const struct elf_file *file, struct build_id build_id)
{
    struct build_id own = elf_file_build_id(file);

    return own.size == build_id.size && (!own.size || memcmp(own.bytes, build_id.bytes, own.size) == 0);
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
