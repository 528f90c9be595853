#include "analyzer/findings/rules.h"

#include <string.h>

const char *const severity_names[SEVERITY_COUNT] = {"note", "warning", "error"};

const char *const kind_names[KIND_COUNT] = {
    [KIND_UNSYNCHRONIZED_KERNEL] = "unsynchronized-kernel",
    [KIND_CROSS_THREAD] = "cross-thread",
    [KIND_WRONG_DEVICE] = "wrong-device",
    [KIND_UNPINNED_ASYNC] = "unpinned-async",
    [KIND_HOST_ACCESS] = "host-access",
    [KIND_LIFETIME] = "lifetime",
    [KIND_API_MISUSE] = "api-misuse",
    [KIND_COLLECTIVE] = "collective",
    [KIND_LOST_OVERLAP] = "lost-overlap",
};

const struct rule rules[RULE_COUNT] = {
#define RULE(id, kind, name) {KIND_##kind, name},
#include "analyzer/findings/rules.def"
#undef RULE
};

bool rule_goes_by(enum rule_id rule, const char *word)
{
    return strcmp(word, rules[rule].name) == 0 || strcmp(word, kind_names[rules[rule].kind]) == 0;
}
