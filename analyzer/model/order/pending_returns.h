/* Calls that have begun and will act when they return: a heap, since every thread may be in one. */
#ifndef ANALYZER_MODEL_ORDER_PENDING_RETURNS_H
#define ANALYZER_MODEL_ORDER_PENDING_RETURNS_H

#include "analyzer/model/order/ordering.h"

/* A wait covers what was queued before it began, but proves that only from its return on. */
struct exit {
    struct call call;
    struct wait wait;
};

void exits_add(GPtrArray *exits, const struct exit *exit);

static inline bool exits_due_before(const GPtrArray *exits, uint64_t stamp)
{
    return exits->len && call_exit(&((const struct exit *)exits->pdata[0])->call) < stamp;
}

/* The soonest, to g_free. */
struct exit *exits_take(GPtrArray *exits);

#endif
