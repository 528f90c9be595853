/* The batches of NCCL calls that are not known to have finished, and the kernels that carry them out. */
#ifndef ANALYZER_CHECKS_COLLECTIVES_BATCHES_H
#define ANALYZER_CHECKS_COLLECTIVES_BATCHES_H

#include "analyzer/findings/process_summary.h"
#include "analyzer/model/objects/state.h"

enum batch_stage {
    BATCH_IN_GROUP,
    BATCH_REPLAYED, /* by a graph launch that has not returned */
    BATCH_SUBMITTED,
    BATCH_LAUNCHED,
    BATCH_OVER, /* without a kernel */
};

struct batch_call {
    struct unfinished_call call;
    struct channel_log *log;
};

/* Counts references. */
struct batch {
    uint32_t serial, thread;
    enum batch_stage stage;
    GArray *calls; /* struct batch_call: those that other ranks must match */

    /* Once it is launched. */
    unsigned context;
    struct past *past;
    struct clock_entry first, last; /* of its kernels */
    uint32_t place;                 /* scratch: in a standstill */
};

struct batches {
    GPtrArray *list; /* oldest first */
    struct table by_serial;
    unsigned sweep_at;
};

void batches_init(struct batches *batches);
void batches_clear(struct batches *batches);

/* A list that holds references. */
GPtrArray *batch_list_new(void);

/* Also adds it to `holder`. */
struct batch *batches_open(struct batches *batches, uint32_t serial, uint32_t thread, GPtrArray *holder);
void batch_add_kernel(struct batch *batch, const struct operation *kernel);

/* Markers tell only how things stood at the very end, so a look at an earlier moment must do without them. */
bool batch_has_finished(const struct batch *batch, bool by_markers);

/* Drops those that have finished, and notes that in their logs. */
void batches_sweep(struct batches *batches, bool by_markers);

/* Whether work at `clock` comes after the whole batch. */
static inline bool batch_is_before(const struct batch *batch, const struct clock *clock)
{
    return batch->stage == BATCH_LAUNCHED && clock_knows(clock, batch->last.timeline) >= batch->last.tick;
}

#endif
