/* The kinds and rules of findings. Scripts depend on their names. */
#ifndef ANALYZER_FINDINGS_RULES_H
#define ANALYZER_FINDINGS_RULES_H

#include <stdbool.h>

enum severity {
    SEVERITY_NOTE,
    SEVERITY_WARNING,
    SEVERITY_ERROR,
    SEVERITY_COUNT
};

enum kind {
    KIND_UNSYNCHRONIZED_KERNEL,
    KIND_CROSS_THREAD,
    KIND_WRONG_DEVICE,
    KIND_UNPINNED_ASYNC,
    KIND_HOST_ACCESS,
    KIND_LIFETIME,
    KIND_API_MISUSE,
    KIND_COLLECTIVE,
    KIND_LOST_OVERLAP,
    KIND_COUNT
};

enum rule_id {
#define RULE(id, kind, name) RULE_##id,
#include "analyzer/findings/rules.def"
#undef RULE
    RULE_COUNT
};

struct rule {
    enum kind kind;
    const char *name;
};

extern const char *const severity_names[SEVERITY_COUNT];
extern const char *const kind_names[KIND_COUNT];
extern const struct rule rules[RULE_COUNT];

/* Whether the word is the rule's name or its kind's. */
bool rule_goes_by(enum rule_id rule, const char *word);

#endif
