/* Shortens a launch to the words in which it differs from an earlier one; see struct trace_patched. */
#ifndef PRELOAD_WRITER_LAUNCH_DELTA_H
#define PRELOAD_WRITER_LAUNCH_DELTA_H

#include "preload/util/cache.h"
#include "trace/library.h"

/* One thread's. */
struct patterns {
    struct pattern *last_used;
    struct cache known; /* by the hash of a launch, and for each kernel the newest and the last used */
    /* The words that differ from the best pattern so far, and from the one being tried. */
    uint16_t places[2][TRACE_LAUNCH_MAX / sizeof(struct trace_patch)];
};

struct match {
    const struct pattern *pattern; /* NULL if the launch is best recorded whole */
    size_t differences;
    const uint16_t *places; /* valid until the next match */
};

/* May define a pattern. `size` covers the arguments and is a multiple of 8. */
struct match patterns_match(struct patterns *patterns, const struct trace_launch *launch, size_t size);

static inline size_t match_size(struct match match)
{
    return sizeof(struct trace_patched) + match.differences * sizeof(struct trace_patch);
}

void match_write(struct match match, const struct trace_launch *launch, struct trace_patched *payload);

#endif
