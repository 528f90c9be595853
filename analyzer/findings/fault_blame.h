/* How likely one launch is to have caused a fault, and why. */
#ifndef ANALYZER_FINDINGS_FAULT_BLAME_H
#define ANALYZER_FINDINGS_FAULT_BLAME_H

#include "analyzer/findings/checker.h"

enum likelihood {
    CLEARED, /* its code was read, and cannot fault in this way */
    UNREMARKABLE,
    CONCEIVABLE, /* a bad value that may be no pointer at all */
    PLAUSIBLE,   /* a null pointer, which many kernels take for "none" */
    LIKELY,      /* a bad pointer */
    VERY_LIKELY, /* its code goes outside an allocation */
    NEAR_CERTAIN /* its code uses a pointer to no memory of its own */
};

struct suspicion {
    enum likelihood likelihood;
    char *reason; /* "argument 1 is null", or NULL; the caller's to free */
};

/*
 * `fault` is the result code. `operation` is NULL for a launch that failed, and so was never queued.
 * Freed memory and that of another device are left to the checks that see the launch being queued.
 */
struct suspicion suspicion_of(struct checker *checker, int fault, const struct call *launch,
                              const struct operation *operation);

/* The last launch from one line that was given memory which it cannot reach. */
struct bad_launch {
    tick tick;
    int parameter;
    const char *reason;
    bool is_proven;
    struct finding *finding; /* may be NULL */
};

/*
 * A launch is given memory that it cannot reach, as `reason` says: "points to freed memory". A fault
 * will confirm `finding`, which is NULL for a repeat.
 */
void note_unreachable_memory(struct checker *checker, const struct placed_access *use, const char *reason,
                             struct finding *finding);

/* NULL if there is none from the line of `launch`. */
const struct bad_launch *last_bad_launch(const struct checker *checker, const struct site *launch);

#endif
