#include "tests/support/files.h"

#include <check.h>
#include <ftw.h>
#include <stdio.h>

enum {
    MOST_OPEN_FOLDERS = 16
};

static char *scratch_root;

/* Test binaries are in tests/ of the build folder. */
char *built_path(const char *relative)
{
    g_autofree char *binary = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *path = g_build_filename(binary, "..", "..", relative, NULL);

    return g_canonicalize_filename(path, NULL);
}

char *scratch_folder(void)
{
    char *folder = g_mkdtemp(g_build_filename(scratch_root, "XXXXXX", NULL));

    ck_assert_ptr_nonnull(folder);
    return folder;
}

GPtrArray *list_folder(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

    for (const char *name; entries && (name = g_dir_read_name(entries));)
        g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    return paths;
}

void scratch_create(void)
{
    scratch_root = g_dir_make_tmp("cudatrace-test-XXXXXX", NULL);
    ck_assert_ptr_nonnull(scratch_root);
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED, int type G_GNUC_UNUSED,
                        struct FTW *position G_GNUC_UNUSED)
{
    return remove(path);
}

void scratch_remove(void)
{
    nftw(scratch_root, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    g_free(scratch_root);
}
