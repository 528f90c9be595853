/* Runs a scenario of probes/ under the recorder, against the stand-in, and reads its trace. */
#ifndef TESTS_RECORDER_RECORDING_H
#define TESTS_RECORDER_RECORDING_H

#include "analyzer/read/trace.h"
#include "tests/support/process.h"

struct probe {
    const char *program; /* "shared" or "static", after its runtime, or "bare", without CUDA */
    const char *scenario;
    const char *variable; /* one more "NAME=value", or NULL */
};

struct recording {
    struct outcome outcome;
    char *folder;        /* the probe's working folder */
    struct trace *trace; /* the one in that folder, or NULL */
};

/* Asserts nothing about how the probe ended. */
struct recording try_recording(struct probe probe);

/* Asserts that it succeeded silently and left a sound trace. */
struct recording record(struct probe probe);

/* Asserts that the trace's calls are exactly those that the probe said it made. */
void assert_expected_calls(const struct recording *recording);

/* What follows `keyword` in each line that the probe printed with it. */
GPtrArray *printed_lines(const struct recording *recording, const char *keyword);

/* Reads on to the next call of `op`; NULL if there is none. */
const struct call *next_call_of(const struct recording *recording, enum trace_op op);

const struct trace_header *header_of(const struct recording *recording);

#endif
