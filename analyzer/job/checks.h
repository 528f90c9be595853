/* The checks of a job, each in the file of its name. */
#ifndef ANALYZER_JOB_CHECKS_H
#define ANALYZER_JOB_CHECKS_H

#include "analyzer/job/wait_graph.h"

void check_missing_ranks(struct job *job);
void check_process_races(struct job *job);

/* Ranks that disagree on a call. What follows on that channel is not judged. */
void check_mismatch(struct job *job, const struct channel *channel);

/* A call that a rank has left for good without making. */
void check_unmatched(struct job *job, const struct channel *channel);

/* Marks the nodes that wait for a deadlock as explained. */
void check_deadlocks(struct job *job, struct wait_graph *graph);

/* Ranks that others have long been waiting for. */
void check_stalls(struct job *job, struct wait_graph *graph);

#endif
