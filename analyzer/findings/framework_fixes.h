/* Fixes in the words of the framework that made the call, whose user has no cudaStream_t to pass. */
#ifndef ANALYZER_FINDINGS_FRAMEWORK_FIXES_H
#define ANALYZER_FINDINGS_FRAMEWORK_FIXES_H

#include "analyzer/findings/finding.h"

/* Leaves the fix as it is where the user's own code called CUDA. */
void translate_fix(struct symbols *symbols, struct finding *finding);

#endif
