/*
 * CUPTI takes one subscriber. When that is the program, the recorder's callback stands in front of the
 * program's: it takes note of modules, and passes on exactly what the program has asked for.
 */
#ifndef PRELOAD_CUDA_CALLBACKS_RELAY_H
#define PRELOAD_CUDA_CALLBACKS_RELAY_H

#include "preload/cuda/callbacks/callbacks.h"

/* Before the program subscribes: puts the recorder's callback in. `entry` is any function of that CUPTI. */
void relay_interpose(struct call *call, const struct callback_handlers *handlers, const void *entry);

/* After it has tried to. */
void relay_subscribed(const struct call *call, int result);

/* After it has turned callbacks on or off: one, a domain, or all. */
void relay_enabled(const struct call *call);

/* After it has unsubscribed. */
void relay_ended(void);

bool relay_is_active(void);

#endif
