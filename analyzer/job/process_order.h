/* Whether work on shared memory in one process comes before work in another of the same host. */
#ifndef ANALYZER_JOB_PROCESS_ORDER_H
#define ANALYZER_JOB_PROCESS_ORDER_H

#include "analyzer/findings/shared_work.h"
#include "analyzer/model/order/adhoc_sync.h"

struct process_order;

/* `works` holds each process's struct shared_work, and outlives the result. */
struct process_order *process_order_new(const GPtrArray *works);
void process_order_free(struct process_order *order);

/* Calls from this time on come after the operation, since some process had seen it finish. */
uint64_t process_order_end(const struct process_order *order, const struct shared_work *work,
                           const struct shared_operation *operation);

/* For an operation of `work`, and one of another process that was queued later, but before that end. */
enum order_verdict process_order_of(const struct process_order *order, const struct shared_work *work,
                                    const struct shared_operation *earlier,
                                    const struct shared_operation *later);

#endif
