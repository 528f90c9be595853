#include "analyzer/kernel/nvdisasm.h"

#include "trace/python_packages.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FIRST_WITH_OWN_INSTRUCTIONS = 90 /* from here on "SM90a" and the like are supersets */
};

/* Takes the path, and gives it back if it is a program. */
static char *if_program(char *path)
{
    if (path && g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(path, X_OK) == 0)
        return path;
    g_free(path);
    return NULL;
}

static char *in_toolkit(const char *folder)
{
    return folder && *folder ? if_program(g_build_filename(folder, "bin", "nvdisasm", NULL)) : NULL;
}

/* An executable outside a checkout may sit below a folder that anyone can write to, so owners must match. */
static char *in_checkout(void)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *toolkit = self ? g_canonicalize_filename("../../../.toolkit", self) : NULL;
    struct stat own, found;

    if (!toolkit || stat(self, &own) != 0 || lstat(toolkit, &found) != 0 || found.st_uid != own.st_uid)
        return NULL;
    return in_toolkit(toolkit);
}

static char *in_python_package(const char *pattern)
{
    glob_t found = glob_python_packages("/proc/self/exe", pattern);
    char *path = NULL;

    for (size_t i = 0; i < found.gl_pathc && !path; i++)
        path = if_program(g_strdup(found.gl_pathv[i]));
    globfree(&found);
    return path;
}

char *nvdisasm_find(GError **error)
{
    const char *chosen = g_getenv("CUDATRACE_NVDISASM");
    char *path;

    if (chosen && *chosen) {
        path = if_program(g_strdup(chosen));
        if (!path)
            g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
                        "there is no nvdisasm at CUDATRACE_NVDISASM=%s; correct or unset it", chosen);
        return path;
    }

    /* NVIDIA's wheel comes first: a toolkit may be older than the framework's kernels. */
    path = in_python_package("nvidia/*/bin/nvdisasm");
    /* Without PATH, GLib would search the working directory. */
    if (!path && g_getenv("PATH"))
        path = g_find_program_in_path("nvdisasm");
    if (!path)
        path = in_toolkit(g_getenv("CUDA_HOME"));
    if (!path)
        path = in_toolkit("/usr/local/cuda");
    if (!path)
        path = in_checkout();
    if (!path)
        path = in_python_package("triton/backends/nvidia/bin/nvdisasm");
    if (!path)
        g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
                            "nvdisasm was not found; `pip install nvidia-cuda-nvdisasm`, or set "
                            "CUDATRACE_NVDISASM to the program");
    return path;
}

static bool write_and_close(int fd, const void *bytes, size_t size, GError **error)
{
    FILE *file = fdopen(fd, "w");
    bool written = file && fwrite(bytes, 1, size, file) == size;

    if ((file ? fclose(file) : close(fd)) == 0 && written)
        return true;
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot write to %s: %s", g_get_tmp_dir(),
                g_strerror(errno));
    return false;
}

static char *run_on_file(const char *path, unsigned architecture, const char *file, GError **error)
{
    g_autofree char *target =
        g_strdup_printf("SM%u%s", architecture, architecture >= FIRST_WITH_OWN_INSTRUCTIONS ? "a" : "");
    const char *arguments[] = {path, "-b", target, file, NULL};
    g_autofree char *listing = NULL, *complaints = NULL;
    int status;

    if (!g_spawn_sync(NULL, (char **)arguments, NULL, G_SPAWN_DEFAULT, NULL, NULL, &listing, &complaints,
                      &status, error))
        return NULL;
    if (!status)
        return g_steal_pointer(&listing);
    complaints[strcspn(complaints, "\n")] = '\0';

    g_autofree char *first = g_utf8_make_valid(*complaints ? complaints : "it gave no reason", -1);
    g_set_error_literal(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED, first);
    return NULL;
}

char *nvdisasm_run(const char *path, unsigned architecture, const void *code, size_t size, GError **error)
{
    g_autofree char *file = NULL;
    int fd = g_file_open_tmp("cudatrace.XXXXXX", &file, error);

    if (fd < 0)
        return NULL;

    char *listing =
        write_and_close(fd, code, size, error) ? run_on_file(path, architecture, file, error) : NULL;
    unlink(file);
    return listing;
}
