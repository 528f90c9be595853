/* What the recorder keeps for each thread. */
#ifndef PRELOAD_STATE_THREAD_H
#define PRELOAD_STATE_THREAD_H

#include "preload/arch/x86_64/frame.h"
#include "preload/util/base.h"

#include <errno.h>

/* The runtime call that the thread is inside. */
struct runtime_scope {
    struct hook *hook;
    struct caller caller;       /* only if a symbol hook saw it; else pc is 0 */
    int coverage;               /* an enum callback_coverage, at entry */
    int direction;              /* a cudaMemcpyKind */
    bool reached_driver;        /* through a hook */
    bool driver_failed;         /* the last driver call in it did */
    struct trace_call *failure; /* its record, while that is still in this thread's chunk */
};

struct thread {
    bool busy; /* in the recorder or the driver: hooks only pass calls on */
    bool chose_device;
    bool runtime_is_starting; /* it has just retained a primary context */
    uint32_t id;
    uint64_t routine_epoch; /* in which its launches may take the shortcut */
    int *errno_place;
    struct workspace *workspace;
    struct ranges *ranges; /* NULL until it opens one */
    struct runtime_scope runtime;
    struct library_scope *library; /* the innermost library call that it is in, or NULL */

    void *context;      /* the last that the driver named as current */
    bool knows_context; /* it has chosen none since */
    int context_device;
    uint32_t context_epoch;
    uint16_t context_id;
};

extern THREAD_LOCAL struct thread self;

/* Apart from the rest, since thunks.S reads it. */
extern THREAD_LOCAL bool asked_for_device;

/* Spares a call of libc. */
static inline int *own_errno(void)
{
    return likely(self.errno_place) ? self.errno_place : (self.errno_place = &errno);
}

/* For `chose_device` and `asked_for_device`, which show in every later record. */
void thread_set_flag(bool *flag);

/* Where the program made the call. Inside a hooked runtime call, that is past the runtime's frames. */
static inline struct caller program_caller(struct caller direct)
{
    return self.runtime.caller.pc ? self.runtime.caller : direct;
}

#endif
