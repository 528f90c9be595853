/* The frames at both ends of a stack that the user never wrote. Stacks are arrays of struct frame. */
#ifndef ANALYZER_SYMBOLS_TRIM_FRAMES_H
#define ANALYZER_SYMBOLS_TRIM_FRAMES_H

#include "analyzer/symbols/symbols.h"

/* How many innermost frames lie between the user's line and the driver. */
size_t count_leading_to_trim(const GArray *stack);

/* How many outermost frames only start the process or the thread. */
size_t count_trailing_to_trim(const GArray *stack);

/* The outermost runtime call among the first `count` frames, for g_free(); NULL if there is none. */
char *trimmed_runtime_call(const GArray *stack, size_t count);

#endif
