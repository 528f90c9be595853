/* Conflicts between threads that only a sleep kept apart. */
#ifndef ANALYZER_CHECKS_SLEEP_SYNC_H
#define ANALYZER_CHECKS_SLEEP_SYNC_H

#include "analyzer/checks/checker.h"

/* NULL if there are no sleeps; the other functions then must not be called. */
struct timing *timing_new(const GArray *sleeps);
void timing_free(struct timing *timing);

void timing_note_call(struct checker *checker, const struct step *step);
void timing_note_completion(struct checker *checker, const struct call *wait, const struct clock *clock);
void check_timing(struct checker *checker, struct operation *operation);

#endif
