/* Makes a self-contained packed trace, for `pack` and `run`. */
#ifndef ANALYZER_CLI_PACKING_H
#define ANALYZER_CLI_PACKING_H

#include "analyzer/read/trace.h"

/*
 * `path` appears whole or not at all, and may be the trace's own. `scrub` leaves out the host name
 * and local folders. Says why if it fails.
 */
bool pack_trace(struct trace *trace, const char *path, bool scrub);

#endif
