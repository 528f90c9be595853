#include "tests/analyzer/kernel/sass_cubin.h"

#include "analyzer/kernel/nvdisasm.h"
#include "tests/support/files.h"
#include "tests/support/nvdisasm.h"
#include "tests/support/test.h"

#include <elf.h>

static char *disassemble(unsigned architecture, const GByteArray *code)
{
    GError *error = NULL;
    char *listing = nvdisasm_run(nvdisasm_path(), architecture, code->data, code->len, &error);

    ck_assert_msg(listing, "%s", error->message);
    return listing;
}

static const char *line_at(const char *listing, size_t address)
{
    g_autofree char *label = g_strdup_printf("/*%04zx*/", address);
    const char *line = strstr(listing, label);

    return line ? line : listing + strlen(listing);
}

static unsigned parameter_base(unsigned architecture)
{
    return architecture >= 100 ? 0x380 : architecture >= 90 ? 0x210 : 0x160;
}

GHashTable *programs_in(const char *source, unsigned architecture)
{
    g_autofree char *relative = g_strdup_printf("tests/kernels/%s.%u.cubin", source, architecture);
    g_autofree char *path = built_path(relative), *image = NULL;
    g_autoptr(GByteArray) code = g_byte_array_new();
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    GHashTable *programs =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)program_free);

    ck_assert_msg(g_file_get_contents(path, &image, NULL, NULL), "cannot read %s", path);

    const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;
    Elf64_Shdr *sections = (Elf64_Shdr *)(image + header->e_shoff);
    const char *names = image + sections[header->e_shstrndx].sh_offset;
    for (Elf64_Shdr *section = sections; section < sections + header->e_shnum; section++)
        if (g_str_has_prefix(names + section->sh_name, ".text.")) {
            g_byte_array_append(code, (const guint8 *)image + section->sh_offset, section->sh_size);
            g_ptr_array_add(kernels, section);
        }

    g_autofree char *listing = disassemble(architecture, code);
    const char *start = listing;
    for (size_t i = 0, address = 0; i < kernels->len; i++) {
        const Elf64_Shdr *section = kernels->pdata[i];
        const char *end = line_at(start, address += section->sh_size);

        g_hash_table_insert(programs, g_strdup(names + section->sh_name + strlen(".text.")),
                            program_parse(start, end - start, architecture, parameter_base(architecture)));
        start = end;
    }
    return programs;
}

struct trace_kernel *kernel_with(const struct trace_parameter *parameters, unsigned count)
{
    struct trace_kernel *kernel = g_malloc0(sizeof *kernel + count * sizeof *parameters);

    kernel->parameter_count = count;
    memcpy(kernel->parameters, parameters, count * sizeof *parameters);
    return kernel;
}
