/* Source lines and inlined functions, from DWARF. */
#ifndef ANALYZER_SYMBOLS_DEBUG_INFO_H
#define ANALYZER_SYMBOLS_DEBUG_INFO_H

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct debug_info;

struct location {
    char *function; /* mangled where it can be; NULL if unknown, as is the file */
    char *file;
    uint32_t line;
};

/* Takes over both; `supplement` is what dwz moved out of `dwarf`, or NULL. NULL if it describes no code. */
struct debug_info *debug_info_open(Dwarf *dwarf, Dwarf *supplement);
void debug_info_close(struct debug_info *info);

/* Appends a struct location for each level of inlining, innermost first; none if it is unknown. */
void debug_info_locate(struct debug_info *info, uint64_t address, GArray *locations);

#endif
