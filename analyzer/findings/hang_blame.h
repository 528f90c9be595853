/* Which of the work that a thread waits for is at the head of the chain. */
#ifndef ANALYZER_FINDINGS_HANG_BLAME_H
#define ANALYZER_FINDINGS_HANG_BLAME_H

#include "analyzer/findings/unfinished.h"

/* Drops from a list of struct work what has finished, and puts what holds up the rest first. */
void sort_from_head(const struct model *model, GArray *work);

#endif
