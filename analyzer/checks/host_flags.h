/* Work that writes host memory can tell a polling thread that the work before it is done. */
#ifndef ANALYZER_CHECKS_HOST_FLAGS_H
#define ANALYZER_CHECKS_HOST_FLAGS_H

#include "analyzer/findings/checker.h"

bool reaches_host(const struct operation *operation);

/* For every new operation. What it writes is looked at only when a verdict depends on that. */
void note_host_writer(struct checker *checker, const struct operation *operation);

/* The CPU has read what `operation` writes, or may do so unseen. */
void note_watched(const struct operation *operation);

/* Someone waits for what `operation` writes, and may rely on all that comes before it. */
void note_signalled(const struct operation *operation);

/* Whether another party was told, by a signal or a flag kernel, that the work at `mark` is done. */
bool was_announced(struct checker *checker, struct operation_mark mark);

/* The call after `mark` that writes a word of host memory, which may be a flag; or NULL. */
const struct site *flag_after(struct checker *checker, struct operation_mark mark);

/* The same, if the CPU has read that word or could have read it unseen. */
const struct site *watched_flag_after(struct checker *checker, struct operation_mark mark);

void doubt_for_poll(struct checker *checker, struct finding *finding, const struct site *writer);

#endif
