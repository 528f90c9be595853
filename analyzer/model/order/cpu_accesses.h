/* What a guard saw the CPU do: which unfinished work it conflicts with, and whether it is polling. */
#ifndef ANALYZER_MODEL_ORDER_CPU_ACCESSES_H
#define ANALYZER_MODEL_ORDER_CPU_ACCESSES_H

#include "analyzer/model/objects/state.h"

/* For every call after the horizon, once the observer has seen it. */
void track_cpu_accesses(struct model *model, const struct step *step);

/* Whether the thread's last access was a turn of a loop that waits for a byte to change. */
bool is_polling_memory(const struct thread *thread);

/* Whether the step leaves such a loop open. */
bool continues_polling(const struct step *step);

#endif
