/* Counts a process's calls and work, by who made them and what they were. */
#ifndef ANALYZER_VIEWS_SUMMARY_COUNTS_H
#define ANALYZER_VIEWS_SUMMARY_COUNTS_H

#include "analyzer/model/model.h"
#include "analyzer/views/summary/tallies.h"

struct counts {
    struct tallies threads, streams, calls, kernels, copies, memsets, collectives;
    GHashTable *last_calls;
    uint64_t untimed_calls;
};

struct counts counts_new(void);
void counts_clear(struct counts *counts);

/* For the observer's callbacks of these names. */
void counts_made(struct counts *counts, const struct model *model, const struct step *step);
void counts_entered(struct counts *counts, const struct model *model, const struct step *step);
void counts_operation(struct counts *counts, struct model *model, const struct step *step);

#endif
