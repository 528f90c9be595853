#include "analyzer/symbols/folders.h"

#include <dirent.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MOST_LINKS = 40 /* in one path, as Linux has it */
};

struct folder {
    enum folder_kind kind;
    char *path;
    pthread_mutex_t lock;
    GHashTable *index; /* a build id's digits -> GPtrArray of paths; NULL until it is needed */
    struct folder *next;
};

struct folders {
    struct folder *first, **end;
};

static struct folder *first_of(const struct folders *folders)
{
    return folders ? folders->first : NULL;
}

void folders_add(struct folders **folders, enum folder_kind kind, const char *path)
{
    struct folder *folder = g_new(struct folder, 1);

    if (!*folders) {
        *folders = g_new(struct folders, 1);
        (*folders)->end = &(*folders)->first;
    }
    *folder = (struct folder){kind, g_strdup(path), .lock = PTHREAD_MUTEX_INITIALIZER};
    *(*folders)->end = folder;
    (*folders)->end = &folder->next;
}

void folders_free(struct folders *folders)
{
    for (struct folder *folder = first_of(folders), *next; folder; folder = next) {
        next = folder->next;
        g_clear_pointer(&folder->index, g_hash_table_unref);
        g_free(folder->path);
        g_free(folder);
    }
    g_free(folders);
}

/* As after chroot: absolute links start at the root, and ".." stops there. NULL for a loop of links. */
static char *resolve_in_root(const char *root, const char *path)
{
    g_autoptr(GString) resolved = g_string_new(root);
    g_autoptr(GString) rest = g_string_new(path);
    size_t root_length = resolved->len;

    for (unsigned links = 0; rest->len;) {
        size_t length = strcspn(rest->str, "/"), before = resolved->len;
        g_autofree char *name = g_strndup(rest->str, length);

        g_string_erase(rest, 0, (gssize)MIN(length + 1, rest->len));
        if (g_str_equal(name, "..") && before > root_length)
            g_string_truncate(resolved, strrchr(resolved->str, '/') - resolved->str);
        if (!length || g_str_equal(name, ".") || g_str_equal(name, ".."))
            continue;
        g_string_append_printf(resolved, "/%s", name);

        g_autofree char *target = g_file_read_link(resolved->str, NULL);
        if (!target)
            continue;
        if (++links > MOST_LINKS)
            return NULL;
        g_string_truncate(resolved, *target == '/' ? root_length : before);
        g_string_prepend(g_string_prepend_c(rest, '/'), target);
    }
    return g_strdup(resolved->str);
}

static GPtrArray *new_paths(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

GPtrArray *folders_at_path(const struct folders *folders, const char *path)
{
    GPtrArray *paths = new_paths();

    if (strlen(path) >= PATH_MAX)
        return paths;
    for (const struct folder *folder = first_of(folders); folder; folder = folder->next) {
        char *inside = folder->kind == FOLDER_SYSROOT ? resolve_in_root(folder->path, path) : NULL;

        if (inside)
            g_ptr_array_add(paths, inside);
    }
    g_ptr_array_add(paths, g_strdup(path));
    return paths;
}

static char *digits_of(struct build_id build_id)
{
    GString *digits = g_string_new(NULL);

    for (size_t i = 0; i < build_id.size; i++)
        g_string_append_printf(digits, "%02x", build_id.bytes[i]);
    return g_string_free(digits, FALSE);
}

GPtrArray *folders_in_build_id_trees(const struct folders *folders, struct build_id build_id)
{
    static const char *const suffixes[] = {".debug", ""};
    g_autofree char *digits = digits_of(build_id);
    GPtrArray *paths = new_paths();

    for (size_t i = 0; build_id.size && i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *name = g_strdup_printf(".build-id/%.2s/%s%s", digits, digits + 2, suffixes[i]);
        g_autofree char *installed = g_build_filename(SYSTEM_DEBUG_FOLDER, name, NULL);

        for (const struct folder *folder = first_of(folders); folder; folder = folder->next)
            g_ptr_array_add(paths, g_build_filename(folder->path, name, NULL));
        g_ptr_array_extend_and_steal(paths, folders_at_path(folders, installed));
    }
    return paths;
}

static void index_file(GHashTable *index, const char *path)
{
    struct elf_file *file = elf_file_open(path);

    if (!file)
        return;

    g_autofree char *digits = digits_of(elf_file_build_id(file));
    GPtrArray *paths = g_hash_table_lookup(index, digits);
    if (!paths) {
        paths = new_paths();
        g_hash_table_insert(index, g_steal_pointer(&digits), paths);
    }
    g_ptr_array_add(paths, g_strdup(path));
    elf_file_close(file);
}

/* Sorted, so that the same file wins each time. Links to folders are left out, as they may form loops. */
static void index_tree(const struct folder *folder, const char *parent)
{
    struct dirent **entries = NULL;
    int count = is_kernel_interface(parent) ? 0 : scandir(parent, &entries, NULL, alphasort);

    for (int i = 0; i < count; i++) {
        g_autofree struct dirent *entry = entries[i];
        g_autofree char *path = g_build_filename(parent, entry->d_name, NULL);
        struct stat status;

        if (g_str_equal(entry->d_name, ".") || g_str_equal(entry->d_name, "..") || lstat(path, &status) != 0)
            continue;
        if (S_ISDIR(status.st_mode))
            index_tree(folder, path);
        else if (!S_ISLNK(status.st_mode) || folder->kind == FOLDER_DEBUG)
            index_file(folder->index, path);
    }
    free(entries);
}

static GHashTable *index_of(struct folder *folder)
{
    pthread_mutex_lock(&folder->lock);
    if (!folder->index) {
        folder->index =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
        index_tree(folder, folder->path);
    }
    pthread_mutex_unlock(&folder->lock);
    return folder->index;
}

GPtrArray *folders_search(const struct folders *folders, enum folder_kind kind, struct build_id build_id)
{
    g_autofree char *digits = digits_of(build_id);
    GPtrArray *paths = new_paths();

    for (struct folder *folder = first_of(folders); build_id.size && folder; folder = folder->next) {
        const GPtrArray *found = folder->kind == kind ? g_hash_table_lookup(index_of(folder), digits) : NULL;

        for (guint i = 0; found && i < found->len; i++)
            g_ptr_array_add(paths, g_strdup(found->pdata[i]));
    }
    return paths;
}
