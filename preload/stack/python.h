/* The calling thread's Python frames. They cannot change while it is in a call, so no GIL is needed. */
#ifndef PRELOAD_STACK_PYTHON_H
#define PRELOAD_STACK_PYTHON_H

#include "preload/stack/interpreter.h"
#include "preload/util/cache.h"

enum {
    MOST_PYTHON_FRAMES = 64
};

/* Zeros if the thread has no frames. */
struct python_stack {
    uint64_t hash;
    unsigned depth; /* without shims */
};

/* All of these need a supported interpreter. */
struct python_stack python_stack_now(const struct interpreter *python);

/* True only if python_stack_now would give the same again, and quicker than that. */
bool python_stack_is(struct interpreter *python, struct python_stack stack);

/* Fills `frames` with up to MOST_PYTHON_FRAMES trace frames, innermost first, and returns how many. */
size_t python_stack_define(const struct interpreter *python, struct cache *known, uint64_t *frames);

#endif
