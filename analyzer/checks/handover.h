/* Order that the trace cannot show: flags in memory, other processes and other APIs. */
#ifndef ANALYZER_CHECKS_HANDOVER_H
#define ANALYZER_CHECKS_HANDOVER_H

#include "analyzer/findings/checker.h"

/* Takes note if the conflict is itself a flag that one side polls. */
void note_handover(const struct conflict *conflict);

/* Whether something may order the two operations unseen, so that their conflict proves nothing. */
bool may_be_handed_over(struct checker *checker, const struct conflict *conflict);

/* The recorder had no room to describe it, so it may signal or wait. */
bool is_dropped_kernel(const struct checker *checker, const struct operation *operation);

struct poller {
    const struct timeline *timeline; /* NULL if there is none */
    struct moment launch;
};

/* An unfinished kernel that waits for a flag, at any distance and on any stream before `held` but not
 * `other`. */
struct poller poller_before(struct checker *checker, const struct operation *held,
                            const struct operation *other);

/* Whether a call that is not modelled may have waited for `earlier`. */
bool spans_unmodelled_call(const struct checker *checker, const struct operation *earlier);

#endif
