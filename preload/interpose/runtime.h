/*
 * The runtime API, whether a symbol hook or a callback saw it. A runtime call lends its name and
 * intent to the driver calls inside it, and gets a record of its own only for what they lack: a choice
 * of device, or a failure that the driver did not see.
 */
#ifndef PRELOAD_INTERPOSE_RUNTIME_H
#define PRELOAD_INTERPOSE_RUNTIME_H

#include "preload/cuda/callbacks/callbacks.h"

void runtime_enter(const struct call *call, bool by_symbol);
void runtime_leave(struct call *call, int result);

/* A shorter way by symbol, for a call that lends only its name. If leaving gives false, runtime_leave is due.
 */
bool runtime_is_plain(const struct hook *hook);
void runtime_enter_plain(struct hook *hook, struct caller caller);
bool runtime_leave_plain(int result);

/* Whether the thread is in a call that no symbol hook saw. */
bool runtime_is_seen_by_callback(void);

/* Forgets a call whose closing callback was switched off. */
void runtime_drop_stale_scope(void);

/* Subscribes to the runtime's calls, the first time. */
void runtime_start_callbacks(void);

/* Where callbacks lead, whichever interface brings them. */
extern const struct callback_handlers callback_handlers;

#endif
