/* Makes a self-contained packed trace, for `pack` and `run`. */
#ifndef ANALYZER_CLI_PACKING_H
#define ANALYZER_CLI_PACKING_H

#include "analyzer/cli/input.h"

/*
 * Call it after the analysis, whose footprints it stores. `path` appears whole or not at all, and may be
 * the trace's own. `scrub` leaves out the host name, local folders and machine code. Says why if it fails.
 */
bool pack_trace(const struct input *input, const char *path, bool scrub);

#endif
