/*
 * Work that writes a flag tells whoever polls it that the work before is done. What an operation writes is
 * looked at only when an answer of adhoc_sync.c depends on that.
 */
#ifndef ANALYZER_MODEL_ORDER_FLAG_WRITES_H
#define ANALYZER_MODEL_ORDER_FLAG_WRITES_H

#include "analyzer/model/objects/state.h"

/* The recorder had no room to describe it, so it may signal or wait. */
bool is_dropped_kernel(const struct model *model, const struct operation *operation);

bool reaches_host(const struct operation *operation);

/* For every new operation, with its conflicts: one of those may itself be a flag that the other side polls.
 */
void note_flag_writes(struct model *model, struct operation *operation, const GArray *conflicts);

/* The CPU has read what `operation` writes, or may do so unseen. */
void note_watched(const struct operation *operation);

/* Someone waits for what `operation` writes, and may rely on all that comes before it. */
void note_signalled(const struct operation *operation);

/* Whether another party was told, by a signal or a flag kernel, that the work at `mark` is done. */
bool was_announced(struct model *model, struct operation_mark mark);

/* The call after `mark` that writes a word of host memory, which may be a flag; or NULL. */
const struct site *flag_after(struct model *model, struct operation_mark mark);

/* The same, if the CPU has read that word or could have read it unseen. */
const struct site *watched_flag_after(struct model *model, struct operation_mark mark);

/* Looks through `first` and what its stream has queued since, for may_release_poller. */
void look_for_release(struct model *model, const struct operation *first);

/* Whether the work at `mark`, or later work, may set a flag that a kernel polls where no conflict shows it.
 */
static inline bool may_release_poller(struct operation_mark mark)
{
    return mark.tick <= mark.timeline->flags.released;
}

#endif
