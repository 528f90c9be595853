#include "analyzer/symbols/binary.h"

#include "analyzer/symbols/origin.h"

#include <elfutils/libdwelf.h>
#include <string.h>
#include <zlib.h>

struct binary {
    enum binary_state state;
    GPtrArray *files;              /* struct elf_file of the recorded build, in the order found */
    GPtrArray *supplements;        /* struct elf_file */
    struct debug_info *debug_info; /* or NULL */
};

struct search {
    struct binary *binary;
    const struct folders *folders;
    struct build_id build_id;
    const GElf_Word *checksum; /* that a file must have too, or NULL */
    bool saw_other_build;
};

static Dwarf *open_dwarf(const struct elf_file *file)
{
    return dwarf_begin_elf(elf_file_handle(file), DWARF_C_READ, NULL);
}

/* dwz moves what several debug files share into another one, which has a build id of its own. */
static Dwarf *open_supplement(const struct search *search, const char *beside, const char *name,
                              struct build_id build_id)
{
    g_autofree char *folder = g_path_get_dirname(beside);
    g_autoptr(GPtrArray) paths = folders_at_path(search->folders, name);
    Dwarf *supplement = NULL;

    g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_extend_and_steal(paths, folders_in_build_id_trees(search->folders, build_id));
    g_ptr_array_extend_and_steal(paths, folders_search(search->folders, FOLDER_DEBUG, build_id));
    for (guint i = 0; i < paths->len && !supplement; i++) {
        struct elf_file *file = elf_file_open(paths->pdata[i]);

        if (file && elf_file_has_build_id(file, build_id) && (supplement = open_dwarf(file)))
            g_ptr_array_add(search->binary->supplements, file);
        else
            elf_file_close(file);
    }
    return supplement;
}

static struct debug_info *open_debug_info(const struct search *search, const struct elf_file *file,
                                          const char *path)
{
    Dwarf *dwarf = open_dwarf(file);
    const char *name;
    const void *bytes;

    if (!dwarf)
        return NULL;

    ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &bytes);
    if (size <= 0)
        return debug_info_open(dwarf, NULL);

    Dwarf *supplement = open_supplement(search, path, name, (struct build_id){bytes, size});
    if (supplement)
        return debug_info_open(dwarf, supplement);
    /* libdw would look for it by itself, and open whatever has that name. */
    dwarf_end(dwarf);
    return NULL;
}

static bool has_checksum(const struct elf_file *file, GElf_Word checksum)
{
    size_t size;
    const char *bytes = elf_rawfile(elf_file_handle(file), &size);

    return bytes && crc32_z(0, (const Bytef *)bytes, size) == checksum;
}

/* Without a build id nothing shows that two files are alike, so the first at the recorded path must do. */
static bool wants_more(const struct search *search)
{
    return !search->binary->debug_info &&
           (search->build_id.size || search->checksum || !search->binary->files->len);
}

/* Takes over `paths`. */
static void try_paths(struct search *search, GPtrArray *paths)
{
    for (guint i = 0; i < paths->len && wants_more(search); i++) {
        struct elf_file *file = elf_file_open(paths->pdata[i]);

        if (!file)
            continue;
        if (elf_file_has_build_id(file, search->build_id) &&
            (!search->checksum || has_checksum(file, *search->checksum))) {
            g_ptr_array_add(search->binary->files, file);
            search->binary->debug_info = open_debug_info(search, file, paths->pdata[i]);
        } else {
            search->saw_other_build = true;
            elf_file_close(file);
        }
    }
    g_ptr_array_unref(paths);
}

static void try_debug_link(struct search search, const char *recorded_path)
{
    static const struct {
        const char *root, *subfolder;
    } places[] = {{"", ""}, {"", ".debug"}, {SYSTEM_DEBUG_FOLDER, ""}};
    g_autofree char *folder = g_path_get_dirname(recorded_path);
    GElf_Word checksum;
    const char *name = dwelf_elf_gnu_debuglink(elf_file_handle(search.binary->files->pdata[0]), &checksum);

    if (!name)
        return;
    search.checksum = search.build_id.size ? NULL : &checksum;
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_build_filename(places[i].root, folder, places[i].subfolder, name, NULL);

        try_paths(&search, folders_at_path(search.folders, path));
    }
}

struct binary *binary_open(const struct trace_module *module, const struct folders *folders)
{
    struct binary *binary = g_new0(struct binary, 1);
    struct search search = {binary, folders, .build_id = {module->build_id, module->build_id_size}};

    binary->files = g_ptr_array_new_with_free_func((GDestroyNotify)elf_file_close);
    binary->supplements = g_ptr_array_new_with_free_func((GDestroyNotify)elf_file_close);
    try_paths(&search, folders_at_path(folders, module->path));
    try_paths(&search, folders_in_build_id_trees(folders, search.build_id));
    if (binary->files->len)
        try_debug_link(search, module->path);
    if (wants_more(&search))
        try_paths(&search, folders_search(folders, FOLDER_DEBUG, search.build_id));
    /* A whole root is slow to read, and no container image holds the driver. */
    if (!binary->files->len && !module_is_library(module->path))
        try_paths(&search, folders_search(folders, FOLDER_SYSROOT, search.build_id));
    if (!binary->files->len)
        binary->state = search.saw_other_build ? BINARY_REBUILT : BINARY_MISSING;
    return binary;
}

void binary_close(struct binary *binary)
{
    debug_info_close(binary->debug_info);
    g_ptr_array_unref(binary->supplements);
    g_ptr_array_unref(binary->files);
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
    const char *name = NULL;

    for (guint i = binary->files->len; i-- && !name;)
        name = elf_file_function_at(binary->files->pdata[i], address);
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
