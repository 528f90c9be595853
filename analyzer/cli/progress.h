/* A line on a terminal that tells how long work is going. A thread polls for it, so the work pays nothing. */
#ifndef ANALYZER_CLI_PROGRESS_H
#define ANALYZER_CLI_PROGRESS_H

#include "analyzer/kernel/reader.h"

/* The work on one trace. Of several, the one that began first is shown. */
struct activity {
    const char *verb;
    const struct trace *trace; /* NULL for work that does not go through the calls */
    const struct kernel_reader *kernels;
};

/* Nothing is shown unless standard error is a terminal, nor in the first second. */
void progress_start(unsigned trace_count);
/* Clears the line, which must be gone before anything is written to standard output. May be repeated. */
void progress_stop(void);

struct activity *progress_add(const char *verb);
void progress_change(struct activity *activity, struct activity now);
/* Frees it, and counts its trace as done. */
void progress_remove(struct activity *activity);

/* Writes to standard error, clear of the line. */
void progress_print(const char *text);

#endif
