/* Why a frame has no source line, and how to get one. */
#ifndef ANALYZER_SYMBOLS_HINTS_H
#define ANALYZER_SYMBOLS_HINTS_H

#include "analyzer/symbols/binary.h"

struct missing_line {
    enum binary_state state;
    bool has_function;
    bool trace_is_packed;
    bool folders_were_given;
};

/* The rest of a sentence that starts with the module's path. */
const char *hint_for(struct missing_line missing);

#endif
