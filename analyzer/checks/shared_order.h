/* For shared_memory.c: the interprocess events, and other links, before and after each shared operation. */
#ifndef ANALYZER_CHECKS_SHARED_ORDER_H
#define ANALYZER_CHECKS_SHARED_ORDER_H

#include "analyzer/findings/shared_work.h"
#include "analyzer/model/objects/state.h"

struct shared_order;

/* It fills in `work`, whose events get their hashes when it is freed. */
struct shared_order *shared_order_new(const struct model *model, struct shared_work *work, uint64_t now);
void shared_order_free(struct shared_order *order);

/* Before a call's effect, and after a successful one's. */
void shared_order_begin_call(struct shared_order *order, const struct call *call);
void shared_order_end_call(struct shared_order *order, const struct step *step);

/* An event has been made, opened or exported. */
void shared_order_name_event(struct shared_order *order, const struct call *call);

/* A wait has returned. The operations that it has shown to be complete retire next, and then comes progress.
 */
void shared_order_end_wait(struct shared_order *order, const struct call *wait);
void shared_order_retire(struct shared_order *order, const struct operation *operation);
void shared_order_progress(struct shared_order *order);

/* The operation's place in the work's list, to which it is added if it is new; -1 if there is no room. */
int shared_order_add(struct shared_order *order, const struct operation *operation);

/* Another process may learn, by no event, that the work at `clock` is done. */
void shared_order_signal(struct shared_order *order, const struct clock *clock);

/* The operation may wait for another process, by no event. */
void shared_order_await(struct shared_order *order, const struct operation *operation);

#endif
