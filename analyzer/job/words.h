/* The words for ranks, communicators and collectives. The caller frees each. */
#ifndef ANALYZER_JOB_WORDS_H
#define ANALYZER_JOB_WORDS_H

#include "analyzer/job/state.h"

static inline GArray *members_new(void)
{
    return g_array_new(false, false, sizeof(struct member));
}

/* "ranks 0-2, 5", as the launcher numbers them; as the communicator does, if that tells them apart better. */
char *ranks_phrase(const struct job *job, const struct communicator *communicator, const GArray *members);
char *rank_phrase(const struct job *job, const struct communicator *communicator,
                  const struct member *member);

/* Those that no trace holds, as the communicator numbers them; NULL if there are none. */
char *unseen_ranks_phrase(const struct communicator *communicator);

/* "communicator 3fa2c1" */
char *communicator_phrase(const struct communicator *communicator);

/* "all-reduce of 4096 float32 by sum" */
char *arguments_phrase(const struct collective_arguments *arguments);

/* "all-reduce 7 on communicator 3fa2c1" */
char *call_phrase(const struct communicator *communicator, unsigned kind, uint64_t sequence);

/* Takes the text, and gives it back with a capital. */
char *capitalized(char *text);

#endif
