/* How the job's checks add findings and gaps. */
#ifndef ANALYZER_JOB_VERDICT_H
#define ANALYZER_JOB_VERDICT_H

#include "analyzer/job/state.h"

void verdict_init(struct job_verdict *verdict);
void verdict_free(struct job_verdict *verdict);

/* An empty finding to fill in, or NULL if the rule has too many already. */
struct job_finding *job_finding_new(struct job *job, enum rule_id rule, enum severity severity);

/* Takes `detail` and `place`. A site with no thread is left out. */
void job_add_site(struct job_finding *found, unsigned process, const char *role, const struct site *site,
                  char *detail, char *place);

/* `members` is of struct member. */
void job_blame(struct job_finding *found, const GArray *members);

/* Takes `subject`. With `advice`, the check is incomplete. */
void job_add_gap(struct job *job, const char *topic, char *subject, const char *advice);

#endif
