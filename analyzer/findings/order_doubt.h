/* Words for what may have ordered two conflicting operations. */
#ifndef ANALYZER_FINDINGS_ORDER_DOUBT_H
#define ANALYZER_FINDINGS_ORDER_DOUBT_H

#include "analyzer/findings/checker.h"
#include "analyzer/model/order/adhoc_sync.h"

/* Then a conflict is a note of the rule undecided-conflict. */
static inline bool leaves_undecided(struct order order)
{
    return order.is_likely && order.cause != BY_UNPROMISED_WAIT;
}

/* The most that a conflict with this order can be. */
static inline enum severity severity_for(struct order order)
{
    return order.verdict == UNORDERED ? SEVERITY_ERROR : order.is_likely ? SEVERITY_NOTE : SEVERITY_WARNING;
}

/* Names the cause, if there is one, and lowers the finding's severity to match. */
void doubt_for_order(struct checker *checker, struct finding *finding, struct order order);

#endif
