#include "analyzer/cli/search.h"

#include "analyzer/cli/command.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

static bool is_folder(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool find_traces(const char *folder, GPtrArray *paths)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    bool complete = true;

    if (count < 0) {
        say("%s: %s", folder, g_strerror(errno));
        return false;
    }
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        g_autofree char *path = g_build_filename(folder, name, NULL);

        if (!is_folder(path)) {
            if (g_str_has_suffix(name, ".ctrace"))
                g_ptr_array_add(paths, g_steal_pointer(&path));
        } else if (!g_str_equal(name, ".") && !g_str_equal(name, "..")) {
            complete &= find_traces(path, paths);
        }
        free(entries[i]);
    }
    free(entries);
    return complete;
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
