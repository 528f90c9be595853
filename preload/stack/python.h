/* The calling thread's Python frames. They cannot change while it is in a call, so no GIL is needed. */
#ifndef PRELOAD_STACK_PYTHON_H
#define PRELOAD_STACK_PYTHON_H

#include "preload/stack/interpreter.h"
#include "preload/util/cache.h"

enum {
    MOST_PYTHON_FRAMES = 64
};

/* Both need a supported interpreter. */
uint64_t python_stack_hash(const struct interpreter *python);

/* Fills `frames` with up to MOST_PYTHON_FRAMES trace frames, innermost first, and returns how many. */
size_t python_stack_define(const struct interpreter *python, struct cache *known, uint64_t *frames);

#endif
