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
    KIND_LOST_OVERLAP,
    KIND_COUNT
};

enum rule_id {
    RULE_STREAM_RACE,
    RULE_UNRECORDED_EVENT,
    RULE_CROSS_THREAD_RACE,
    RULE_TIMING_ONLY,
    RULE_NO_CONTEXT,
    RULE_CAPTURE_BROKEN,
    RULE_CONTEXT_MISMATCH,
    RULE_DEVICE_MISMATCH,
    RULE_DEFAULT_DEVICE,
    RULE_PAGEABLE_COPY,
    RULE_PARTLY_PINNED_COPY,
    RULE_UNREGISTERED_COPY,
    RULE_HOST_READ,
    RULE_HOST_WRITE,
    RULE_USE_AFTER_FREE,
    RULE_DOUBLE_FREE,
    RULE_USE_AFTER_DESTROY,
    RULE_USE_AFTER_RESET,
    RULE_FREE_WHILE_IN_USE,
    RULE_USE_BEFORE_ALLOCATION,
    RULE_FAILED_CALL,
    RULE_COPY_DIRECTION,
    RULE_DEVICE_FAULT,
    RULE_EXPECTED_FAILURE,
    RULE_LEGACY_STREAM_BARRIER,
    RULE_HIDDEN_WAIT,
    RULE_COUNT
};

/* Two rules of different kinds may share a name. */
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
