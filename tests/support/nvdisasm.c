#include "tests/support/nvdisasm.h"

#include "tests/support/files.h"
#include "tests/support/test.h"

#include <glib/gstdio.h>

const char *nvdisasm_path(void)
{
    static char *path;

    if (!path) {
        ck_assert(g_spawn_command_line_sync("scripts/find-nvdisasm", &path, NULL, NULL, NULL));
        ck_assert_msg(*g_strchomp(path), "no nvdisasm: run scripts/setup");
    }
    return path;
}

const char *with_nvdisasm(void)
{
    return g_strconcat("CUDATRACE_NVDISASM=", nvdisasm_path(), NULL);
}

const char *with_nvdisasm_script(const char *body)
{
    g_autofree char *path = g_build_filename(scratch_folder(), "nvdisasm", NULL);
    g_autofree char *script = g_strdup_printf("#!/bin/sh\nreal='%s'\n%s\n", nvdisasm_path(), body);

    ck_assert(g_file_set_contents(path, script, -1, NULL) && g_chmod(path, 0700) == 0);
    return g_strconcat("CUDATRACE_NVDISASM=", path, NULL);
}
