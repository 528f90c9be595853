/* The rows of calls.def. */
#ifndef PRELOAD_HOOKS_TABLE_H
#define PRELOAD_HOOKS_TABLE_H

#include "preload/cuda/call.h"

/* The newest CUDA whose entry points the table has been checked against. */
#define NEWEST_KNOWN_CUDA 13050

enum hook_index {
#define HOOK(symbol, ...) HOOK_##symbol,
#include "preload/hooks/calls.def"
#undef HOOK
    HOOK_COUNT
};

extern struct hook hooks[HOOK_COUNT];

struct hook *hook_named(const char *symbol);

/* Whether the hook is some version or stream form of `base`, as cuGetProcAddress spells it. */
bool hook_has_base_name(const struct hook *hook, const char *base);

/* A hook for an entry point that the table lacks, or NULL without memory. */
struct hook *hook_for_unknown(const char *name);

#endif
