/*
 * Compares the ranks' calls as their summaries come. A channel keeps each call once, from the first rank that
 * has it; of every other rank it keeps only where that first differs. So memory does not grow with the ranks.
 */
#ifndef ANALYZER_JOB_CHANNELS_H
#define ANALYZER_JOB_CHANNELS_H

#include "analyzer/job/state.h"

/* A rank's first call that differs from the channel's, and those after it. */
struct dissent {
    uint64_t sequence;
    unsigned count;
    struct collective calls[GRID_COLUMNS / 2];
};

/* What one rank did on a channel. */
struct party {
    uint32_t rank;
    bool receives;
    uint64_t first, last, finished; /* numbers of calls */
    struct dissent *dissent;        /* or NULL */
};

/* Goes once all of its ranks are found to have made the same calls. */
struct channel {
    struct channel_id id;
    GArray *parties;        /* struct party */
    GArray *segments;       /* the calls that are kept */
    uint64_t first_dissent; /* 0 if there is none */
};

/* A call, and the rank that made it. */
struct kept_call {
    const struct collective *collective; /* NULL if no trace has it */
    uint32_t rank;
};

void channels_init(struct job *job);
void channels_add(struct job *job, const struct channel_log *log);

/* Those that can be trusted, in an order that does not depend on the table. */
GPtrArray *channels_sorted(const struct job *job);

struct kept_call channel_call(const struct channel *channel, uint64_t sequence);

/* The number of the first call from `sequence` on that is kept; 0 if there is none. */
uint64_t channel_next_kept(const struct channel *channel, uint64_t sequence);

/* NULL if the party did not make that call, or it is not kept. Its site may be another rank's. */
const struct collective *party_call(const struct channel *channel, const struct party *party,
                                    uint64_t sequence);

bool arguments_agree(const struct collective_arguments *a, const struct collective_arguments *b);

/* A rank that has a part in a channel, and how far it has come. */
struct attendance {
    struct member member;
    const struct party *party; /* NULL if its trace has no call there */
    uint64_t last;
    bool is_known; /* otherwise it may have come further than `last` */
};

/* Of struct attendance, for each such rank with a trace. */
GArray *channel_attendance(const struct job *job, const struct channel *channel);

#endif
