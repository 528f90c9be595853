/* A process that is forked after cuInit cannot use CUDA. If it tries, its trace shows that cuInit. */
#ifndef PRELOAD_WRITER_FORK_H
#define PRELOAD_WRITER_FORK_H

#include "preload/cuda/call.h"

/* `init` is a cuInit that has succeeded. */
void fork_note_init(const struct trace_call *init);

/* Whether an ancestor made one before it forked. */
bool fork_came_after_init(void);

/* Whether this call of such a child shows that it means to use CUDA. */
bool fork_is_attempt(const struct call *call, int result);

void fork_record_inherited_init(void);

#endif
