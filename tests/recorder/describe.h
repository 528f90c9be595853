/*
 * A call as one line, for comparing with what a probe expects. Fields that are 0 are left out.
 *
 *   [RUNTIME_API>][API] [async] [per-thread] [no-result] [gpu=N] OPERATION PAYLOAD [= RESULT | unfinished]
 *
 * An operand of a copy reads ADDRESS STATED/FOUND.
 */
#ifndef TESTS_RECORDER_DESCRIBE_H
#define TESTS_RECORDER_DESCRIBE_H

#include "analyzer/read/trace.h"

/* Each of `names` is a line "NAME START SIZE". */
char *describe_call(const struct trace *trace, const struct call *call, const GPtrArray *names);

#endif
