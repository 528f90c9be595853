/* A kernel's fault surfaces in some later call. This names the kernels that may have caused it. */
#ifndef ANALYZER_CHECKS_FAULTS_H
#define ANALYZER_CHECKS_FAULTS_H

#include "analyzer/checks/checker.h"

void faults_init(struct fault_state *faults);
void faults_clear(struct fault_state *faults);

/*
 * A launch is given memory that it cannot reach, as `reason` says: "points to freed memory". A fault
 * will confirm `finding`, which is NULL for a repeat.
 */
void note_unreachable_memory(struct checker *checker, const struct placed_access *use, const char *reason,
                             struct finding *finding);

/* False if the call's result is no fault. */
bool check_fault(struct checker *checker, const struct step *step);

/* Reports it once the call has returned: other threads launch meanwhile. `step` is NULL at the end. */
void settle_fault(struct checker *checker, const struct step *step);

#endif
