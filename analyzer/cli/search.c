#include "analyzer/cli/search.h"

#include "analyzer/cli/command.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

/* By device and inode, since links give a trace or a folder several paths. */
static bool is_new(GHashTable *seen, const struct stat *file)
{
    return g_hash_table_add(seen,
                            g_strdup_printf("%ju %ju", (uintmax_t)file->st_dev, (uintmax_t)file->st_ino));
}

static bool leads_upwards(const char *path, const char *folder)
{
    g_autofree char *target = realpath(path, NULL), *start = realpath(folder, NULL);
    g_autofree char *prefix = target ? g_build_path("/", target, "/", NULL) : NULL;

    return prefix && start && g_str_has_prefix(start, prefix);
}

static bool search_folder(const char *folder, GPtrArray *paths, GHashTable *seen);

static bool search_entry(const char *folder, const char *name, GPtrArray *paths, GHashTable *seen)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct stat file;
    bool exists = stat(path, &file) == 0;
    int error = errno;

    if (exists && S_ISDIR(file.st_mode))
        return leads_upwards(path, folder) || !is_new(seen, &file) || search_folder(path, paths, seen);
    if (g_str_has_suffix(name, ".ctrace") && (!exists || is_new(seen, &file)))
        g_ptr_array_add(paths, g_strdup(path));
    /* It may be another machine's folder of traces. A name with a suffix is taken for a file's. */
    if (!exists && !strchr(name, '.') && g_file_test(path, G_FILE_TEST_IS_SYMLINK)) {
        say("%s: cannot follow this link to look for traces: %s", path, g_strerror(error));
        return false;
    }
    return true;
}

static bool search_folder(const char *folder, GPtrArray *paths, GHashTable *seen)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    bool complete = true;

    if (count < 0) {
        say("%s: %s", folder, g_strerror(errno));
        return false;
    }
    for (int i = 0; i < count; i++) {
        if (!g_str_equal(entries[i]->d_name, ".") && !g_str_equal(entries[i]->d_name, ".."))
            complete &= search_entry(folder, entries[i]->d_name, paths, seen);
        free(entries[i]);
    }
    free(entries);
    return complete;
}

bool find_traces(const char *folder, GPtrArray *paths)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    return search_folder(folder, paths, seen);
}

bool add_operand(const char *operand, GPtrArray *paths)
{
    guint before = paths->len;

    if (!g_file_test(operand, G_FILE_TEST_IS_DIR)) {
        g_ptr_array_add(paths, g_strdup(operand));
        return true;
    }
    if (!find_traces(operand, paths))
        return false;
    if (paths->len == before)
        say("%s: no *.ctrace files in this folder", operand);
    return paths->len > before;
}
