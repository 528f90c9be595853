/* A trace that a command works on, and its place in the progress line. */
#ifndef ANALYZER_CLI_INPUT_H
#define ANALYZER_CLI_INPUT_H

#include "analyzer/checks/analysis.h"
#include "analyzer/cli/progress.h"
#include "analyzer/model/loaded_trace.h"

struct input {
    struct loaded_trace *loaded;
    struct activity *activity;
};

/* Says why if it fails. */
bool input_open(struct input *input, const char *path, const struct folders *folders);
void input_close(struct input *input);

/* For the progress line: a pass through the calls follows, or the search for source lines. */
void input_announce(const struct input *input, const char *verb);
void input_announce_symbols(const struct input *input);

struct analysis *input_analyze(const struct input *input);

/* Asks for the footprint of every launch that did not fail. `visit` may be NULL, as may its footprint. */
void input_read_all_kernels(const struct input *input,
                            void (*visit)(void *data, const struct call *launch, const struct footprint *),
                            void *data);

#endif
