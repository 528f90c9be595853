/* Sums up where a rank stands, for the wait-for graph of its job. */
#ifndef ANALYZER_CHECKS_COLLECTIVES_STANDSTILL_H
#define ANALYZER_CHECKS_COLLECTIVES_STANDSTILL_H

#include "analyzer/checks/collectives/threads.h"

/* As of the call `at`, which has had no effect yet; or of the trace's end, if that is NULL. */
struct standstill *take_standstill(const struct model *model, const struct batches *batches,
                                   const struct threads *threads, const struct call *at);

#endif
