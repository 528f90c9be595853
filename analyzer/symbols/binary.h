/* A module of the traced process as this machine has it, with its separate debug file if any. */
#ifndef ANALYZER_SYMBOLS_BINARY_H
#define ANALYZER_SYMBOLS_BINARY_H

#include "analyzer/symbols/debug_info.h"
#include "analyzer/symbols/folders.h"
#include "trace/definitions.h"

struct binary;

enum binary_state {
    BINARY_FOUND,
    BINARY_MISSING,
    BINARY_REBUILT, /* its path holds another build */
};

/* Never NULL: a binary that was not found knows no address. */
struct binary *binary_open(const struct trace_module *module, const struct folders *folders);
void binary_close(struct binary *binary);

enum binary_state binary_state(const struct binary *binary);

/* At least one struct location, innermost inlined function first, for g_array_unref(). */
GArray *binary_locate(struct binary *binary, uint64_t address);

#endif
