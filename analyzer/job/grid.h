/* Lays out the picture of ranks against collectives. */
#ifndef ANALYZER_JOB_GRID_H
#define ANALYZER_JOB_GRID_H

#include "analyzer/job/channels.h"

/* Around call `marked`. `odd` lists the struct member to point out. */
struct collective_grid *grid_new(const struct job *job, const struct channel *channel, uint64_t marked,
                                 const GArray *odd);
void grid_free(struct collective_grid *grid);

#endif
