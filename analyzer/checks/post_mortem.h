/* Follows what each thread is waiting for, in case that is where the trace ends. */
#ifndef ANALYZER_CHECKS_POST_MORTEM_H
#define ANALYZER_CHECKS_POST_MORTEM_H

#include "analyzer/checks/checker.h"

/* NULL if the process exited cleanly. */
struct waiters *waiters_new(const struct trace *trace);
void waiters_note_call(struct waiters *waiters, const struct model *model, const struct step *step);

/* Frees `waiters`. */
struct post_mortem *waiters_finish(struct waiters *waiters, const struct model *model);
void post_mortem_free(struct post_mortem *post_mortem);

#endif
