/* Hears from each process of a run that uses CUDA, to name those that left no trace: see trace/roll_call.h.
 */
#ifndef ANALYZER_CLI_ROLL_CALL_H
#define ANALYZER_CLI_ROLL_CALL_H

#include "analyzer/report/report.h"

struct roll_call;

/* Listens from now on, and adds to the program's environment how to answer. If it cannot, says so: NULL. */
struct roll_call *roll_call_start(char ***environment);

/* Stops, and adds a gap for each process whose trace is not in `folder`. True if there is one. */
bool roll_call_finish(struct roll_call *call, const char *folder, struct report *report);

#endif
