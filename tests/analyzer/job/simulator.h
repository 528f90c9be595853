/* Runs the ranks of a small job by the simplest rules: a call finishes once it heads a stream on every side.
 */
#ifndef TESTS_ANALYZER_JOB_SIMULATOR_H
#define TESTS_ANALYZER_JOB_SIMULATOR_H

#include "tests/analyzer/job/ranks.h"

enum {
    SIMULATED_RANKS = 5,
    SIMULATED_STREAMS = 2,
    MOST_STEPS = 64
};

enum action {
    CALL_NCCL,
    WAIT_FOR_STREAM,
    SLEEP_FOR_EVER,
};

struct simulated_step {
    enum action action;
    unsigned stream;
    struct trace_collective call;
    bool is_finished; /* the call's kernel */
};

struct simulated_rank {
    struct simulated_step steps[MOST_STEPS];
    unsigned count, next;
    bool is_unpredictable; /* the rest of its program is unknown, so it may make any call */
};

struct simulation {
    struct simulated_rank ranks[SIMULATED_RANKS];
    unsigned size;
};

/* Advances ranks in a random order, `most_moves` times or until nothing can move. */
void simulate(struct simulation *job, GRand *random, unsigned most_moves);

bool is_blocked(const struct simulated_rank *rank);

/* These are about the calls that have been made. The last is for a job that cannot move. */
bool ranks_disagree(const struct simulation *job);
bool has_left_early(const struct simulation *job);
bool is_deadlocked(struct simulation job);

#endif
