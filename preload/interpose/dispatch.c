/* What happens around a hooked call. */
#include "preload/interpose/bindings.h"
#include "preload/interpose/lookup.h"
#include "preload/interpose/thunks.h"

#include "preload/cuda/callbacks/callbacks.h"
#include "preload/cuda/callbacks/relay.h"
#include "preload/cuda/code/images.h"
#include "preload/cuda/libraries.h"
#include "preload/exact/exact.h"
#include "preload/hooks/table.h"
#include "preload/interpose/runtime.h"
#include "preload/library/hook.h"
#include "preload/library/nccl/replay.h"
#include "preload/markers/markers.h"
#include "preload/ring/ring.h"
#include "preload/state/thread.h"
#include "preload/util/settings.h"
#include "preload/writer/record.h"

#include <cuda.h>
#include <errno.h>
#include <string.h>

typedef uint64_t word;
typedef int entry_point(word, word, word, word, word, word, word, word, word, word, word, word, word, word,
                        word, word);

struct invocation {
    struct call call;
    void *target;
    const word *words;
    int program_errno;
};

/* Surplus arguments do no harm: the caller owns and removes them. */
static int pass_on(struct invocation *invocation)
{
    const word *w = invocation->words;

    errno = invocation->program_errno;
    int result = ((entry_point *)invocation->target)(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8],
                                                     w[9], w[10], w[11], w[12], w[13], w[14], w[15]);
    invocation->program_errno = errno;
    return result;
}

static int call_driver(struct invocation *invocation)
{
    struct call *call = &invocation->call;
    bool only_failures = call->encoder->recording == RECORD_FAILURES;

    runtime_start_callbacks();
    runtime_drop_stale_scope();
    self.runtime.reached_driver = true;
    exact_prepare(call);
    replay_before(call);
    if (!only_failures || call->encoder->may_load_kernels)
        record_entry(call);
    markers_enter(call);

    int result;
    if (!exact_enter(call, &result))
        result = pass_on(invocation);
    markers_leave(call, result);
    if (!only_failures || (result && call->record))
        record_result(call, result);
    else if (result)
        record_whole(call, result);
    else
        record_withdraw(call);
    if (!result && call->encoder->follow && record_is_on())
        call->encoder->follow(call);
    exact_leave(call, result);
    return result;
}

static int call_runtime(struct invocation *invocation)
{
    callbacks_limit(CALLBACKS_RARE_CALLS);
    runtime_enter(&invocation->call, true);
    self.busy = false;

    int result = pass_on(invocation);
    self.busy = true;
    runtime_leave(&invocation->call, result);
    if (!result && ring_is_open())
        libraries_describe_runtime(invocation->target);
    return result;
}

static int call_resolver(struct invocation *invocation)
{
    runtime_start_callbacks();

    int result = pass_on(invocation);
    if (!result)
        wrap_resolved(&invocation->call, invocation->target);
    return result;
}

static int call_profiler(struct invocation *invocation)
{
    struct call *call = &invocation->call;

    callbacks_limit(CALLBACKS_OFF);
    if (has(call, FUNCTION) && settings_get()->cupti)
        relay_interpose(call, &callback_handlers, invocation->target);

    int result = pass_on(invocation);
    if (has(call, FUNCTION))
        relay_subscribed(call, result);
    else if (!result && has(call, OBJECT))
        relay_enabled(call);
    else if (!result &&
             (call->hook == &hooks[HOOK_cuptiUnsubscribe] || call->hook == &hooks[HOOK_cuptiFinalize]))
        relay_ended();
    if (callbacks_coverage() == CALLBACKS_OFF)
        images_set_relayed(relay_is_active());
    return result;
}

static struct thunk_outcome handle(struct invocation *invocation)
{
    switch (invocation->call.hook->layer) {
    case LAYER_DRIVER:
        return (struct thunk_outcome){.result = call_driver(invocation)};
    case LAYER_RUNTIME:
        return (struct thunk_outcome){.result = call_runtime(invocation)};
    case LAYER_RESOLVER:
        return (struct thunk_outcome){.result = call_resolver(invocation)};
    case LAYER_PROFILER:
        return (struct thunk_outcome){.result = call_profiler(invocation)};
    case LAYER_UNKNOWN:
        record_whole(&invocation->call, 0);
        break;
    case LAYER_LIBRARY:
        break;
    }
    return (struct thunk_outcome){.jump_to = invocation->target};
}

/* Not inlined, so that calls which only pass through do not pay for its frame. */
__attribute__((noinline)) static struct thunk_outcome intercept(const struct thunk_frame *frame,
                                                                struct binding binding, bool looked_up)
{
    struct invocation invocation;
    word words[MOST_ARGUMENTS];

    invocation.target = binding.target;
    invocation.program_errno = errno;
    invocation.words = words;
    memcpy(words, frame->registers, sizeof frame->registers);
    memset(words + REGISTER_ARGUMENTS, 0, sizeof words - sizeof frame->registers);
    for (size_t i = REGISTER_ARGUMENTS; binding.hook->roles[i]; i++)
        words[i] = frame->stack_arguments[i - REGISTER_ARGUMENTS];
    call_init(&invocation.call, binding.hook, words,
              (struct caller){frame->return_address, (uintptr_t)frame->stack_arguments, frame->caller_bp});
    invocation.call.looked_up = looked_up;

    bool was_busy = self.busy;
    self.busy = true;
    struct thunk_outcome outcome = handle(&invocation);
    self.busy = was_busy;
    errno = invocation.program_errno;
    return outcome;
}

static struct thunk_outcome dispatch(const struct thunk_frame *frame, struct binding binding, bool looked_up)
{
    bool nested_runtime_call = binding.hook->layer == LAYER_RUNTIME && self.runtime.caller.pc;

    /* A profiler may give up CUPTI from a callback, inside a call of the driver. */
    if ((self.busy && binding.hook->layer != LAYER_PROFILER) || nested_runtime_call)
        return (struct thunk_outcome){.jump_to = binding.target};
    if (binding.hook->encoder->recording != RECORD_NOTHING)
        return intercept(frame, binding, looked_up);
    binding.hook->encoder->enter(NULL);
    return (struct thunk_outcome){.jump_to = binding.target};
}

struct thunk_outcome enter_exported(const struct thunk_frame *frame, unsigned hook_index)
{
    struct hook *hook = &hooks[hook_index];
    struct binding binding = {hook, forward_target(&hook->forward, hook->name, frame->return_address)};

    /* Only a weak reference gets here without the library. The code means the same in both APIs. */
    if (unlikely(!binding.target))
        return (struct thunk_outcome){.result = CUDA_ERROR_NOT_INITIALIZED};
    return dispatch(frame, binding, false);
}

struct thunk_outcome enter_bound(const struct thunk_frame *frame, unsigned binding_index)
{
    struct binding binding = binding_at(binding_index);

    if (binding.hook->layer == LAYER_LIBRARY)
        return (struct thunk_outcome){.jump_to = library_wrapper_for(binding.hook, binding.target)};
    return dispatch(frame, binding, true);
}
