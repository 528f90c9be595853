/* What CUDA's "invalid argument" leaves out: which argument, and why. */
#ifndef ANALYZER_FINDINGS_INVALID_ARGUMENT_H
#define ANALYZER_FINDINGS_INVALID_ARGUMENT_H

#include "analyzer/findings/checker.h"

struct reason {
    char *why; /* the caller's to free; NULL if the trace shows no reason */
    const char *fix;
    const struct region *region;
    const struct site *cause;
};

/* A reason that the call's arguments prove. */
struct reason reason_in_arguments(struct checker *checker, const struct step *step);

/* What the result code usually means for this call. Always has a `why`. */
struct reason reason_in_result(const struct step *step);

/* As RULE_FAILED_CALL, or as a note of another rule. Takes the reason's `why`. */
void report_failure(struct checker *checker, const struct step *step, enum rule_id rule,
                    struct reason reason);

#endif
