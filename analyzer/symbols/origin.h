/* Tells the user's own code from CUDA's, the system's and a framework's. */
#ifndef ANALYZER_SYMBOLS_ORIGIN_H
#define ANALYZER_SYMBOLS_ORIGIN_H

#include "analyzer/symbols/symbols.h"

/* What stands for the folder of a library's file in a scrubbed trace. */
#define ORIGIN_TOOLKIT_MARKER "<toolkit>/"
#define ORIGIN_SYSTEM_MARKER  "<system>/"

const char *path_file_name(const char *path);

/* What follows site-packages/ or dist-packages/, or NULL. */
const char *path_in_packages(const char *path);

bool module_is_nvidias(const char *path);
bool module_is_library(const char *path);
bool source_is_library(const char *path);
bool frame_is_library(const struct frame *frame);

/* These take a list that ends with NULL. A NULL text matches nothing. */
bool has_any_prefix(const char *text, const char *const *prefixes);
bool file_name_has_any_prefix(const char *path, const char *const *prefixes);

#endif
