/* Launches that are stored as a pattern and patches. */
#ifndef ANALYZER_READ_LAUNCH_DELTA_H
#define ANALYZER_READ_LAUNCH_DELTA_H

#include "analyzer/read/definitions.h"
#include "trace/library.h"

union whole_launch {
    struct trace_launch launch;
    uint32_t words[TRACE_LAUNCH_MAX / sizeof(uint32_t)];
};

bool pattern_is_sound(const struct trace_pattern *pattern);
bool patches_fit(const struct trace_call *call);

/*
 * Makes a launch of `call`, whose arguments may then lie in `room`. It stays unmodelled if the patches do
 * not fit the pattern, or the pattern is missing, as one may be from a live trace.
 */
void restore_launch(const struct definitions *definitions, struct call *call, union whole_launch *room);

#endif
