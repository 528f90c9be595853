/* Writes each distinct definition once, and gives it an id. */
#ifndef PRELOAD_STATE_DEFINE_H
#define PRELOAD_STATE_DEFINE_H

#include "trace/definitions.h"

/*
 * The record is `fixed`, which starts with a trace_definition, followed by `tail`. Ids count from 1
 * for each type. Returns 0 if it cannot be written. Takes a lock, so callers keep a cache.
 */
uint32_t define(enum trace_record_type type, const void *fixed, size_t fixed_size, const void *tail,
                size_t tail_size);

/* A zeroed definition that the caller keeps up to date where it lies, or NULL. */
void *define_in_place(enum trace_record_type type, size_t size);

/*
 * A forked child goes on using ids that its parent has cached, so copies of some definitions are kept
 * for it: all at first, and from this call on only the entry points' names.
 */
void define_keep_only_apis(void);

/* Before a process opens its trace, and after: forgets any ancestor's file, then writes the kept copies. */
void define_reset(void);
void define_inherited(void);

void define_library(enum trace_library_kind kind, uint32_t version, const char *path);

#endif
