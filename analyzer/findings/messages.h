/* The words for what the model holds. Strings that are not const are the caller's to free. */
#ifndef ANALYZER_FINDINGS_MESSAGES_H
#define ANALYZER_FINDINGS_MESSAGES_H

#include "analyzer/findings/checker.h"

extern const char *const stream_kind_names[];

char *size_phrase(uint64_t bytes);
/* "stream 2", "the legacy default stream" */
char *stream_name(const struct stream_label *stream);
/* "stream 2 (non-blocking)" */
char *stream_place(const struct stream_label *stream);
/* "context 1 on device 0", or "no context" */
char *context_place(const struct context *context);
/* "kernel", "copy", "memset" */
const char *operation_noun(const struct operation *operation);
/* "reads", "may write" */
const char *access_verb(const struct placed_access *placed);
const char *evidence_name(enum evidence evidence);
/* "argument 1", or NULL */
char *parameter_detail(const struct access *access);

const char *call_name(struct checker *checker, const struct site *site);
const char *step_result_name(struct checker *checker, const struct step *step);
/* Whichever name belongs to the API that `site` used. */
const char *in_terms_of(struct checker *checker, const struct site *site, const char *runtime,
                        const char *driver);

/* A sentence to append to a doubt, or "" in exact mode. */
const char *exact_mode_advice(const struct checker *checker);

void finding_add_step(struct finding *finding, const char *role, const struct step *step);
void finding_add_access(const struct checker *checker, struct finding *finding,
                        const struct placed_access *placed);
void finding_set_memory(struct finding *finding, const struct region *region);
void finding_set_tensor(struct finding *finding, const struct tensor *tensor);

#endif
