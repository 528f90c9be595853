/* What every check is given: the model to read, and where to put what it finds. */
#ifndef ANALYZER_FINDINGS_CHECKER_H
#define ANALYZER_FINDINGS_CHECKER_H

#include "analyzer/findings/findings.h"
#include "analyzer/model/objects/state.h"

struct checker {
    struct model *model;
    struct symbols *symbols;
    struct findings findings;
    struct post_mortem *post_mortem;
    struct process_summary *summary;
    GHashTable *bad_launches; /* see fault_blame.h */
};

/* Then the call may be a library's, and gets the same benefit of the doubt. */
static inline bool stack_was_dropped(const struct checker *checker, const struct site *site)
{
    return !site->stack && trace_facts(checker->model->trace)->header.flags & TRACE_FILE_STACKS_DROPPED;
}

#endif
