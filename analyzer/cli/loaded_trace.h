/* An open trace, with the two things that are slow to learn about it and so are shared by all steps. */
#ifndef ANALYZER_CLI_LOADED_TRACE_H
#define ANALYZER_CLI_LOADED_TRACE_H

#include "analyzer/checks/analysis.h"
#include "analyzer/cli/progress.h"

struct subject {
    struct trace *trace;
    struct symbols *symbols;
    struct kernel_reader *kernels;
    struct activity *activity;
};

/* Says why if it fails. */
bool subject_open(struct subject *subject, const char *path, const struct folders *folders);
void subject_close(struct subject *subject);

/* For the progress line: a pass through the calls follows, or the search for source lines. */
void subject_announce(const struct subject *subject, const char *verb);
void subject_announce_symbols(const struct subject *subject);

struct analysis *subject_analyze(const struct subject *subject);

/* Asks for the footprint of every launch that did not fail. `visit` may be NULL, as may its footprint. */
void subject_read_all_kernels(const struct subject *subject,
                              void (*visit)(void *data, const struct call *launch, const struct footprint *),
                              void *data);

#endif
