/* What every wrapper of an NCCL function does around the real one. */
#ifndef PRELOAD_LIBRARY_NCCL_ENTRY_H
#define PRELOAD_LIBRARY_NCCL_ENTRY_H

#include "preload/library/nccl/batches.h"

struct nccl_call {
    bool is_outermost; /* NCCL calls some of its own entry points */
    bool is_recorded;
    bool ends_group; /* or is outside any: NCCL acts, and the return is recorded */
    bool is_withdrawn;
    struct collective setup; /* a creation or a split; else its number is 0 */
    struct library_scope scope;
};

/* `before` and `after` are statements that run only if the call is recorded, and see `call` and `status`. */
// NOLINTBEGIN(bugprone-macro-parentheses): `arguments` has its own
#define NCCL_HOOK(name, parameters, arguments, before, after)                                                \
    LIBRARY_HOOK(int, name, parameters)                                                                      \
    {                                                                                                        \
        struct nccl_call call;                                                                               \
                                                                                                             \
        if (nccl_enter(&call, &hook_##name, OWN_CALLER())) {                                                 \
            before;                                                                                          \
            nccl_pass_on(&call);                                                                             \
        }                                                                                                    \
        int status =                                                                                         \
            call.scope.real ? ((__typeof__(&hooked_##name))call.scope.real)arguments : LIBRARY_IS_MISSING;   \
        if (nccl_returned(&call, status)) {                                                                  \
            after;                                                                                           \
        }                                                                                                    \
        nccl_leave(&call);                                                                                   \
        return status;                                                                                       \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* The thread is marked busy from the first to the second, and from the third to the fourth. */
bool nccl_enter(struct nccl_call *call, struct library_hook *hook, struct caller caller);
void nccl_pass_on(struct nccl_call *call);
bool nccl_returned(struct nccl_call *call, int status);
void nccl_leave(const struct nccl_call *call);

/* Records a call that moves data. */
void nccl_record_transfer(struct nccl_call *call, void *handle, struct trace_collective record);

/* Records one that does not. `communicator` may be NULL. */
void nccl_record(struct nccl_call *call, struct communicator *communicator, struct trace_collective record);

bool nccl_is_in_group(void);

static inline bool nccl_has_failed(int status)
{
    return status && status != TRACE_NCCL_IN_PROGRESS;
}

#endif
