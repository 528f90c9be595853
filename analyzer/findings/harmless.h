/* What libraries and frameworks do to themselves, harmlessly and beyond the user's reach. It is a note. */
#ifndef ANALYZER_FINDINGS_HARMLESS_H
#define ANALYZER_FINDINGS_HARMLESS_H

#include "analyzer/findings/checker.h"

/* Why this call's breach of the rule is harmless, or NULL. `memory` is what it is about, or NULL. */
const char *harmless_reason(struct checker *checker, enum rule_id rule, const struct call *call,
                            const struct site *site, const struct region *memory);

/* For a note that is otherwise complete. Does nothing if `reason` is NULL. */
void finding_set_harmless(struct finding *finding, const char *reason);

#endif
