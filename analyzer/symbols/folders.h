/* The folders in which the user says that a trace's binaries are. Once added, threads may share them. */
#ifndef ANALYZER_SYMBOLS_FOLDERS_H
#define ANALYZER_SYMBOLS_FOLDERS_H

#include "analyzer/symbols/elf_file.h"

#include <glib.h>

enum folder_kind {
    FOLDER_SYSROOT, /* a copy of the traced machine's root */
    FOLDER_DEBUG,   /* binaries and debug files, in any layout */
};

/* NULL stands for none. */
struct folders;

void folders_add(struct folders **folders, enum folder_kind kind, const char *path);
void folders_free(struct folders *folders);

/* These give paths to try, best first, for g_ptr_array_unref(). The files may be any or none. */

/* A path of the traced machine in each sysroot, then on this machine. */
GPtrArray *folders_at_path(const struct folders *folders, const char *path);

/* The places that .build-id trees have for this build. */
GPtrArray *folders_in_build_id_trees(const struct folders *folders, struct build_id build_id);

/* Every file of this build in the folders of one kind. The first call reads them through. */
GPtrArray *folders_search(const struct folders *folders, enum folder_kind kind, struct build_id build_id);

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

#endif
