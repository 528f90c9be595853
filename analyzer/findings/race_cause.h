/* The words for a race: what it is, why nothing orders its two operations, and what would. */
#ifndef ANALYZER_FINDINGS_RACE_CAUSE_H
#define ANALYZER_FINDINGS_RACE_CAUSE_H

#include "analyzer/findings/checker.h"
#include "analyzer/model/memory/overlap.h"

/* Fills in all but what may order the two: see order_doubt.h. Names the call that was taken for a wait, if
 * any. */
void describe_race(struct checker *checker, struct finding *finding, const struct conflict *conflict,
                   enum overlap overlap);

/* Sets `why` and `fix` for a tensor that died while `user` was unfinished. */
void explain_reuse(struct finding *finding, const struct operation *user, const struct tensor *tensor);

/* Whether the caching allocator has given the earlier access's memory to another tensor. */
bool is_on_reused_block(const struct conflict *conflict);

#endif
