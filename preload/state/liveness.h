/* Works out which of the calls in the state lane still describe a live object. */
#ifndef PRELOAD_STATE_LIVENESS_H
#define PRELOAD_STATE_LIVENESS_H

#include "trace/calls.h"
#include "trace/definitions.h"

#include <stdbool.h>

struct change {
    struct trace_call *call; /* it succeeded, and its operation changes state */
    bool lives;
    bool disables_a_node; /* of the graph that it defines */
    uint64_t key, time;
};

/* Whether calls of this operation belong in the state lane. */
bool op_changes_state(enum trace_op op);

/* Before any call names the context. */
void liveness_note_context(uint16_t id, const struct trace_context *context);

/* Takes every change up to some stamp, and sets `lives`. Reorders them. Callers serialize. */
void liveness_judge(struct change *changes, size_t count);

#endif
