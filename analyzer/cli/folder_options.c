#include "analyzer/cli/folder_options.h"

#include <dirent.h>
#include <errno.h>

void require_folder(const struct command *command, const char *option, const char *path)
{
    DIR *folder = opendir(path);

    if (!folder)
        usage_error(command, "%s: cannot read the folder '%s': %s", option, path, g_strerror(errno));
    closedir(folder);
}

void add_folder_option(struct folders **folders, const struct command *command, int option, const char *path)
{
    bool is_sysroot = option == OPTION_SYSROOT;

    require_folder(command, is_sysroot ? "--sysroot" : "--debug-dir", path);
    folders_add(folders, is_sysroot ? FOLDER_SYSROOT : FOLDER_DEBUG, path);
}
