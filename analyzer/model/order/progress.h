/*
 * What progress markers say of queued work: where the GPU stood when the recorder last looked. The program
 * never saw them, so they order nothing. They only narrow down reports on hangs and faults.
 */
#ifndef ANALYZER_MODEL_ORDER_PROGRESS_H
#define ANALYZER_MODEL_ORDER_PROGRESS_H

#include "analyzer/model/objects/state.h"

enum standing {
    WORK_FINISHED,
    WORK_UNKNOWN,
    WORK_SUSPECT, /* it, or other work since the same marker, holds up the next */
    WORK_RUNNING, /* all before it has finished, and it has not */
    WORK_NOT_STARTED,
};

/* NULL if the trace has no markers. Freed with g_free. */
struct progress *progress_new(const struct trace *trace);

/* Before and after the step's effect on order. */
void progress_enter(struct model *model, const struct step *step);
void progress_leave(struct model *model, const struct step *step);

/* The host has waited for it, or a marker behind it was reached. */
static inline bool has_finished(const struct timeline *timeline, tick tick)
{
    return was_awaited(timeline, tick) || tick <= timeline->progress.finished;
}

enum standing standing_at(const struct timeline *timeline, tick tick);

/* The same, but it also follows what the operation waits for in other streams. */
enum standing standing_of(const struct operation *operation);

#endif
