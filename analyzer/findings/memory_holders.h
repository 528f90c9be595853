/* Who holds a device's memory, or the pinned memory, by line. */
#ifndef ANALYZER_FINDINGS_MEMORY_HOLDERS_H
#define ANALYZER_FINDINGS_MEMORY_HOLDERS_H

#include "analyzer/findings/checker.h"

struct holdings {
    uint64_t total;    /* that the process has from CUDA */
    uint64_t cached;   /* of that: between tensors, in a framework's allocations */
    uint64_t unlisted; /* held by smaller lines, or by tensors that no work has used */
};

/* Adds the lines that hold most to `finding`. Device -1 stands for pinned memory. */
struct holdings list_holders(struct checker *checker, int device, struct finding *finding);

#endif
