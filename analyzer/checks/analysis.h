/* Judges one trace. */
#ifndef ANALYZER_CHECKS_ANALYSIS_H
#define ANALYZER_CHECKS_ANALYSIS_H

#include "analyzer/findings/results.h"
#include "analyzer/model/loaded_trace.h"

/*
 * The disassembler is slow to start, so the kernels that this many calls need are collected for one run, and
 * then the calls are judged again. After that, kernels are read as they are needed.
 */
enum {
    SCOUTED_CALLS = 100000
};

/* Reads the trace from its start to its end, and its first part again if that calls for kernels to be read.
 */
struct analysis *analyze(struct loaded_trace *loaded);

#endif
