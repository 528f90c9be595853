#include "preload/interpose/bindings.h"

#include "preload/interpose/thunks.h"
#include "preload/ring/ring.h"

struct binding bindings[BOUND_THUNK_COUNT];
static unsigned question_count, binding_count = QUESTION_THUNK_COUNT;

static void *thunk_at(unsigned index)
{
    return (void *)(index < QUESTION_THUNK_COUNT ? question_thunks[index] : bound_thunks[index]);
}

/* With `hook` NULL, any will do. */
static void *search(const struct hook *hook, const void *target)
{
    unsigned count = load_relaxed(&binding_count);

    for (unsigned i = 0; i < count && i < BOUND_THUNK_COUNT; i++)
        if (load_acquire(&bindings[i].target) == target && (!hook || bindings[i].hook == hook))
            return thunk_at(i);
    return NULL;
}

void *find_thunk(const void *target)
{
    return search(NULL, target);
}

static const char *gate_for(const struct hook *hook)
{
    if (hook->layer == LAYER_LIBRARY || hook->layer == LAYER_UNKNOWN)
        return wide_gate;
    return hook->layer == LAYER_DRIVER && hook->encoder->op == TRACE_OP_LAUNCH ? launch_gate : bound_gate;
}

/* A framework asks for its device ten times a launch, and only a thread's first question tells anything. */
static unsigned claim_index(const struct hook *hook)
{
    bool is_question = hook->layer == LAYER_DRIVER && hook->encoder->recording == RECORD_NOTHING;
    unsigned index =
        is_question ? __atomic_fetch_add(&question_count, 1, __ATOMIC_RELAXED) : QUESTION_THUNK_COUNT;

    return index < QUESTION_THUNK_COUNT ? index : __atomic_fetch_add(&binding_count, 1, __ATOMIC_RELAXED);
}

/* Two threads may bind the same pair at once; that only wastes a thunk. */
void *bind_thunk(struct hook *hook, void *target)
{
    void *thunk = search(hook, target);

    if (thunk)
        return thunk;

    unsigned index = claim_index(hook);
    if (index >= BOUND_THUNK_COUNT) {
        if (ring_is_open())
            ring_stop("too many distinct CUDA entry points");
        return target;
    }
    bindings[index].gate = gate_for(hook);
    bindings[index].hook = hook;
    store_release(&bindings[index].target, target);
    return thunk_at(index);
}
