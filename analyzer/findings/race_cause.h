/* Why nothing orders two operations, and what would. */
#ifndef ANALYZER_FINDINGS_RACE_CAUSE_H
#define ANALYZER_FINDINGS_RACE_CAUSE_H

#include "analyzer/findings/checker.h"

/* Sets the finding's `why` and `fix`, and adds the call that was taken for a wait, if there is one. */
void explain_race(struct checker *checker, struct finding *finding, const struct operation *earlier,
                  const struct operation *later);

#endif
