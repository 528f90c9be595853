/* Queued work that nobody has seen finish, listed for a report. */
#ifndef ANALYZER_FINDINGS_UNFINISHED_H
#define ANALYZER_FINDINGS_UNFINISHED_H

#include "analyzer/findings/checker.h"
#include "analyzer/model/order/host_functions.h"
#include "analyzer/model/order/progress.h"

struct work {
    struct site site;
    tick tick;
    const struct stream_label *stream;    /* may be NULL */
    const struct operation *operation;    /* NULL for what only holds its stream back */
    const struct host_function *function; /* if it is one */
    const char *detail;                   /* may be NULL */
    unsigned rank;                        /* the caller's to set */
    bool stands_alone;                    /* likewise: no other work of its line is counted in with it */
    enum standing standing;
};

static inline bool may_be_running(const struct work *work)
{
    return work->standing != WORK_FINISHED && work->standing != WORK_NOT_STARTED;
}

/*
 * Of struct work, in no order, and valid until the model's next step: what must finish before `clock`,
 * or all if that is NULL. Work that a call such as cudaFree has waited for counts as finished. Work
 * that only markers show to have finished is listed, and its standing says so.
 */
GArray *unfinished_work(const struct model *model, const struct clock *clock);

/* "in a graph on stream 2 (non-blocking)", or NULL. */
char *work_place(const struct work *work);

/* Adds the first few lines of `work` to `sites`, each once and with a count. Gives how much is left out. */
uint64_t list_work(GArray *sites, const char *role, const GArray *work);

#endif
