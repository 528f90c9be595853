/* Threads that slept through something and have not synchronized with another thread since. */
#ifndef ANALYZER_MODEL_ORDER_SLEEPERS_H
#define ANALYZER_MODEL_ORDER_SLEEPERS_H

#include "analyzer/model/objects/state.h"

/* The thread was asleep for the stamps in (after, until], and has heard nothing of them. */
struct sleep {
    uint64_t after, until;
    unsigned milliseconds;
};

static inline bool sleep_spans(const struct sleep *sleep, uint64_t stamp)
{
    return stamp > sleep->after && stamp <= sleep->until;
}

/* Each struct sleep, by its start. Reads an exact trace through, since a sleep is recorded after it ends. */
GArray *sleeps_collect(struct trace *trace);

/* Borrows `sleeps`. */
struct sleepers *sleepers_new(const GArray *sleeps);
void sleepers_free(struct sleepers *sleepers);

/* Whether any thread slept through `stamp`. Stamps come in order. */
bool sleepers_missed(struct sleepers *sleepers, uint64_t stamp);

/* Takes every call, in order. */
void sleepers_step(struct sleepers *sleepers, const struct call *call);

/* The thread's last sleep; NULL if it has heard from another thread, or waited for the GPU, since. */
const struct sleep *sleepers_sleep_of(const struct sleepers *sleepers, uint32_t thread);

#endif
