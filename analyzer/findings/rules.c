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
    [KIND_LOST_OVERLAP] = "lost-overlap",
};

const struct rule rules[RULE_COUNT] = {
    [RULE_STREAM_RACE] = {KIND_UNSYNCHRONIZED_KERNEL, "stream-race"},
    [RULE_UNRECORDED_EVENT] = {KIND_UNSYNCHRONIZED_KERNEL, "unrecorded-event"},
    [RULE_CROSS_THREAD_RACE] = {KIND_CROSS_THREAD, "stream-race"},
    [RULE_TIMING_ONLY] = {KIND_CROSS_THREAD, "timing-only"},
    [RULE_NO_CONTEXT] = {KIND_CROSS_THREAD, "no-context"},
    [RULE_CAPTURE_BROKEN] = {KIND_CROSS_THREAD, "capture-broken"},
    [RULE_CONTEXT_MISMATCH] = {KIND_WRONG_DEVICE, "context-mismatch"},
    [RULE_DEVICE_MISMATCH] = {KIND_WRONG_DEVICE, "device-mismatch"},
    [RULE_DEFAULT_DEVICE] = {KIND_WRONG_DEVICE, "default-device"},
    [RULE_PAGEABLE_COPY] = {KIND_UNPINNED_ASYNC, "pageable-copy"},
    [RULE_PARTLY_PINNED_COPY] = {KIND_UNPINNED_ASYNC, "partly-pinned-copy"},
    [RULE_UNREGISTERED_COPY] = {KIND_UNPINNED_ASYNC, "unregistered-copy"},
    [RULE_HOST_READ] = {KIND_HOST_ACCESS, "host-read"},
    [RULE_HOST_WRITE] = {KIND_HOST_ACCESS, "host-write"},
    [RULE_USE_AFTER_FREE] = {KIND_LIFETIME, "use-after-free"},
    [RULE_DOUBLE_FREE] = {KIND_LIFETIME, "double-free"},
    [RULE_USE_AFTER_DESTROY] = {KIND_LIFETIME, "use-after-destroy"},
    [RULE_USE_AFTER_RESET] = {KIND_LIFETIME, "use-after-reset"},
    [RULE_FREE_WHILE_IN_USE] = {KIND_LIFETIME, "free-while-in-use"},
    [RULE_USE_BEFORE_ALLOCATION] = {KIND_LIFETIME, "use-before-allocation"},
    [RULE_FAILED_CALL] = {KIND_API_MISUSE, "failed-call"},
    [RULE_COPY_DIRECTION] = {KIND_API_MISUSE, "copy-direction"},
    [RULE_DEVICE_FAULT] = {KIND_API_MISUSE, "device-fault"},
    [RULE_EXPECTED_FAILURE] = {KIND_API_MISUSE, "expected-failure"},
    [RULE_LEGACY_STREAM_BARRIER] = {KIND_LOST_OVERLAP, "legacy-stream-barrier"},
    [RULE_HIDDEN_WAIT] = {KIND_LOST_OVERLAP, "hidden-wait"},
};

bool rule_goes_by(enum rule_id rule, const char *word)
{
    return strcmp(word, rules[rule].name) == 0 || strcmp(word, kind_names[rules[rule].kind]) == 0;
}
