/* Collects findings so that one root cause is one finding. */
#ifndef ANALYZER_FINDINGS_FINDINGS_H
#define ANALYZER_FINDINGS_FINDINGS_H

#include "analyzer/base/hash.h"
#include "analyzer/base/recent.h"
#include "analyzer/findings/results.h"

struct findings {
    GPtrArray *list;
    GHashTable *by_sites;
    struct recent by_cause; /* each short-lived thread or allocation can be a cause */
};

/* What a finding comes from. Later ones with the same cause follow the first, and the report folds them. */
enum cause_kind {
    NO_CAUSE,
    CAUSE_REGION,
    CAUSE_ENDING_CALL,
    CAUSE_THREAD,
    CAUSE_THREAD_WITHOUT_CONTEXT,
    CAUSE_MISSING_WAIT, /* of one timeline for another. `site` is the later operation, `other` the earlier */
};

struct occurrence {
    enum rule_id rule;
    enum severity severity;
    const struct site *site, *other; /* `other` may be NULL */
    enum cause_kind cause_kind;
    uint64_t cause;
};

static inline uint64_t cause_of_pair(const void *first, const void *second)
{
    return hash_pair((uintptr_t)first, (uintptr_t)second);
}

void findings_init(struct findings *findings);
/* Returns the list, which owns the findings. */
GPtrArray *findings_finish(struct findings *findings);

/* An empty finding to fill in, or NULL if this only added to the count of an earlier one. */
struct finding *findings_add(struct findings *findings, struct occurrence occurrence);

/* To fill in now, while the model can describe it, and to add or free once its verdict is known. */
struct finding *finding_draft(struct occurrence occurrence);
/* As findings_add, with the contents of `draft`, which it frees. */
void findings_add_draft(struct findings *findings, struct occurrence occurrence, struct finding *draft);
void finding_free(void *finding);

/* Makes it a warning at most, and says what is unknown. */
void G_GNUC_PRINTF(2, 3) finding_downgrade(struct finding *finding, const char *format, ...);

/* Of struct finding_site, whose strings it owns. */
GArray *finding_sites_new(void);

/* Takes `detail` and `place`. A site with no thread is left out. */
void finding_add_site(struct finding *finding, const char *role, const struct site *site, char *detail,
                      char *place);

#endif
