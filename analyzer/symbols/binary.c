#include "analyzer/symbols/binary.h"

#include "analyzer/symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

struct binary {
    enum binary_state state;
    struct elf_file *file, *debug_file; /* either may be NULL */
    struct debug_info *debug_info;
};

static size_t build_id_size(const struct trace_module *module)
{
    return MIN(module->build_id_size, sizeof module->build_id);
}

static struct elf_file *open_same_build(const char *path, const struct trace_module *module)
{
    struct elf_file *file = elf_file_open(path);

    if (file && !elf_file_has_build_id(file, module->build_id, build_id_size(module)))
        g_clear_pointer(&file, elf_file_close);
    return file;
}

static struct elf_file *open_by_build_id(const struct trace_module *module)
{
    g_autoptr(GString) path = g_string_new(SYSTEM_DEBUG_FOLDER "/.build-id/");

    for (size_t i = 0; i < build_id_size(module); i++)
        g_string_append_printf(path, "%02x%s", module->build_id[i], i == 0 ? "/" : "");
    g_string_append(path, ".debug");
    return build_id_size(module) ? open_same_build(path->str, module) : NULL;
}

static bool has_checksum(const struct elf_file *file, GElf_Word checksum)
{
    size_t size;
    const char *bytes = elf_rawfile(elf_file_handle(file), &size);

    return bytes && crc32_z(0, (const Bytef *)bytes, size) == checksum;
}

static struct elf_file *open_by_debug_link(const struct elf_file *file, const struct trace_module *module)
{
    static const struct {
        const char *root, *subfolder;
    } places[] = {{"", ""}, {"", ".debug"}, {SYSTEM_DEBUG_FOLDER, ""}};
    g_autofree char *folder = g_path_get_dirname(module->path);
    struct elf_file *found = NULL;
    GElf_Word checksum;
    const char *name = dwelf_elf_gnu_debuglink(elf_file_handle(file), &checksum);

    for (size_t i = 0; name && !found && i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_build_filename(places[i].root, folder, places[i].subfolder, name, NULL);

        found = strcmp(path, module->path) != 0 ? open_same_build(path, module) : NULL;
        if (found && !build_id_size(module) && !has_checksum(found, checksum))
            g_clear_pointer(&found, elf_file_close);
    }
    return found;
}

struct binary *binary_open(const struct trace_module *module)
{
    struct binary *binary = g_new0(struct binary, 1);

    binary->file = open_same_build(module->path, module);
    if (binary->file)
        binary->debug_info = debug_info_open(elf_file_handle(binary->file));
    if (binary->debug_info)
        return binary;

    binary->debug_file = open_by_build_id(module);
    if (!binary->debug_file && binary->file)
        binary->debug_file = open_by_debug_link(binary->file, module);
    if (binary->debug_file)
        binary->debug_info = debug_info_open(elf_file_handle(binary->debug_file));
    else if (!binary->file)
        binary->state = access(module->path, R_OK) == 0 ? BINARY_REBUILT : BINARY_MISSING;
    return binary;
}

void binary_close(struct binary *binary)
{
    debug_info_close(binary->debug_info);
    elf_file_close(binary->debug_file);
    elf_file_close(binary->file);
    g_free(binary);
}

enum binary_state binary_state(const struct binary *binary)
{
    return binary->state;
}

static void clear_location(void *element)
{
    struct location *location = element;

    g_free(location->function);
    g_free(location->file);
}

/* Without what follows a dot or an at sign: the compiler's ".cold" and ".isra.0", symbol versions. */
static char *symbol_at(struct binary *binary, uint64_t address)
{
    const char *name = binary->debug_file ? elf_file_function_at(binary->debug_file, address) : NULL;

    if (!name && binary->file)
        name = elf_file_function_at(binary->file, address);
    return name && *name ? g_strndup(name, 1 + strcspn(name + 1, ".@")) : NULL;
}

GArray *binary_locate(struct binary *binary, uint64_t address)
{
    GArray *locations = g_array_new(FALSE, TRUE, sizeof(struct location));

    g_array_set_clear_func(locations, clear_location);
    if (binary->debug_info)
        debug_info_locate(binary->debug_info, address, locations);
    if (!locations->len)
        g_array_set_size(locations, 1);

    /* GCC's debug information gives a local function no scope and no signature; its symbol does. */
    struct location *outermost = &g_array_index(locations, struct location, locations->len - 1);
    g_autofree char *symbol = symbol_at(binary, address);
    if (symbol && (!outermost->function ||
                   (g_str_has_prefix(symbol, "_Z") && !g_str_has_prefix(outermost->function, "_Z")))) {
        g_free(outermost->function);
        outermost->function = g_steal_pointer(&symbol);
    }
    return locations;
}
