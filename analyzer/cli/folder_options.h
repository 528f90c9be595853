/* --sysroot and --debug-dir, for the commands that show or store stacks. */
#ifndef ANALYZER_CLI_FOLDER_OPTIONS_H
#define ANALYZER_CLI_FOLDER_OPTIONS_H

#include "analyzer/cli/command.h"
#include "analyzer/symbols/folders.h"

enum folder_option {
    OPTION_SYSROOT = 256,
    OPTION_DEBUG_DIR,
    FOLDER_OPTIONS_END
};

/* clang-format off */
#define FOLDER_OPTIONS                                          \
    {"sysroot", required_argument, NULL, OPTION_SYSROOT},       \
    {"debug-dir", required_argument, NULL, OPTION_DEBUG_DIR}

#define FOLDER_HELP                                                                                 \
    "  --sysroot DIR         find binaries in DIR, a copy of the traced machine's root\n"           \
    "  --debug-dir DIR       find binaries and debug files anywhere in DIR, by build id\n"
/* clang-format on */

/* Takes one of FOLDER_OPTIONS. Exits if `path` is no folder that can be read. */
void add_folder_option(struct folders **folders, const struct command *command, int option, const char *path);

/* Exits unless the folder can be read. */
void require_folder(const struct command *command, const char *option, const char *path);

#endif
