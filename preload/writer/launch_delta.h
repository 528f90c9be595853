/* Shortens a launch to the words in which it differs from an earlier one; see struct trace_patched. */
#ifndef PRELOAD_WRITER_LAUNCH_DELTA_H
#define PRELOAD_WRITER_LAUNCH_DELTA_H

#include "preload/arch/x86_64/cpu.h"
#include "preload/util/cache.h"
#include "trace/library.h"

/* The bytes after a launch that patterns_match overwrites. */
#define LAUNCH_SLACK (COMPARED_WORDS * sizeof(aliased_word))

/* One thread's. */
struct patterns {
    /* The words that differ from the best pattern so far, and from the one being tried. */
    uint16_t places[2][TRACE_LAUNCH_MAX / sizeof(struct trace_patch) + COMPARED_WORDS];
    struct cache known; /* by the hash of a launch, and for each kernel the newest */
};

/* For the launches from one place in the program. Starts as zeros. */
struct pattern_choice {
    struct pattern *last, *expected;
    uint64_t credit; /* in differences: how long a poor fit is put up with */
    uint32_t searches;
};

struct match {
    const struct pattern *pattern; /* NULL if the launch is best recorded whole */
    size_t differences;
    const uint16_t *places; /* valid until the next match */
};

/* May define a pattern. `size` covers the arguments and is a multiple of 8. */
struct match patterns_match(struct patterns *patterns, struct pattern_choice *choice,
                            struct trace_launch *launch, size_t size);

static inline size_t match_size(struct match match)
{
    return sizeof(struct trace_patched) + match.differences * sizeof(struct trace_patch);
}

void match_write(struct match match, const struct trace_launch *launch, struct trace_patched *payload);

#endif
