/* Checks what was inferred from kernels' machine code against what exact mode measured. */
#ifndef ANALYZER_CLI_COMPARISON_H
#define ANALYZER_CLI_COMPARISON_H

#include "analyzer/cli/input.h"

/* Prints the contradictions and the counts. True if there is no contradiction. */
bool compare_footprints(const struct input *input);

#endif
