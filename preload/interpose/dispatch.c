/* Picks the way that a hooked call takes. Those that a framework makes for each kernel have shortcuts. */
#include "preload/interpose/invocation.h"
#include "preload/interpose/thunks.h"

#include "preload/cuda/capture.h"
#include "preload/exact/exact.h"
#include "preload/hooks/encoders.h"
#include "preload/hooks/launch.h"
#include "preload/hooks/table.h"
#include "preload/interpose/runtime.h"
#include "preload/library/hook.h"
#include "preload/markers/markers.h"
#include "preload/writer/record.h"
#include "preload/writer/workspace.h"

#include <cuda.h>

/* For up to eight arguments, or the eleven of cuLaunchKernel. A seventh is always followed by a readable
 * word. */
static inline int call_target(const struct thunk_frame *frame, const struct binding *binding)
{
    const uint64_t *r = frame->registers, *s = frame->stack_arguments;
    entry_point *target = binding->target;

    if (binding->hook->roles[FEW_ARGUMENTS])
        return target(r[0], r[1], r[2], r[3], r[4], r[5], s[0], s[1], s[2], s[3], s[4]);
    if (binding->hook->roles[REGISTER_ARGUMENTS])
        return target(r[0], r[1], r[2], r[3], r[4], r[5], s[0], s[1]);
    return target(r[0], r[1], r[2], r[3], r[4], r[5]);
}

static struct thunk_outcome runtime_shortcut(const struct thunk_frame *frame, const struct binding *binding)
{
    if (unlikely(binding->target != load_relaxed(&binding->hook->plain_target)))
        return invoke(frame, binding);
    runtime_enter_plain(binding->hook, frame_caller(frame));

    int result = call_target(frame, binding);
    if (unlikely(!runtime_leave_plain(result)))
        finish_runtime_call(frame, binding, result);
    return (struct thunk_outcome){.result = result};
}

/* Nothing else in the recorder needs to see the call, and its first-time steps are done. */
static bool thread_is_in_routine(void)
{
    return likely(workspace_is_current()) && likely(exact_ignores_launches()) &&
           likely(!runtime_is_seen_by_callback());
}

/* For a call that leaves no trace unless it fails. */
static struct thunk_outcome unrecorded_shortcut(const struct thunk_frame *frame,
                                                const struct binding *binding)
{
    self.busy = true;

    int result = call_target(frame, binding);
    if (unlikely(result))
        finish_unrecorded_call(frame, binding, result);
    self.busy = false;
    return (struct thunk_outcome){.result = result};
}

static int pass_repeat_on(const struct thunk_frame *frame, const struct binding *binding,
                          struct repeat repeat)
{
    int result = call_target(frame, binding);

    if (unlikely(result || !ring_is_open() || capture_is_open()))
        finish_repeat(frame, binding, repeat, result);
    else
        record_repeat_success(repeat.record);
    return result;
}

HOT_PATH __attribute__((noinline)) struct thunk_outcome enter_launch(const struct thunk_frame *frame,
                                                                     const struct binding *binding)
{
    if (unlikely(self.busy))
        return (struct thunk_outcome){.jump_to = binding->target};
    if (unlikely(!thread_is_in_routine()))
        return invoke(frame, binding);

    int *errno_place = self.workspace->errno_place, program_errno = *errno_place;
    self.busy = true;

    struct repeat repeat = launch_record_repeat(binding->hook, frame);
    bool is_routine = likely(repeat.record) && markers_pass_over(binding->hook, &repeat);
    *errno_place = program_errno;

    struct thunk_outcome outcome = {0};
    if (likely(is_routine))
        outcome.result = pass_repeat_on(frame, binding, repeat);
    else if (repeat.record)
        outcome.result = invoke_repeat(frame, binding, repeat);
    else
        outcome = invoke(frame, binding);
    self.busy = false;
    return outcome;
}

static struct thunk_outcome dispatch(const struct thunk_frame *frame, const struct binding *binding)
{
    const struct hook *hook = binding->hook;
    struct thunk_outcome passed_on = {.jump_to = binding->target};

    /* A profiler may give up CUPTI from a callback, inside a call of the driver. */
    if (unlikely(self.busy) && hook->layer != LAYER_PROFILER)
        return passed_on;
    if (likely(hook->layer == LAYER_RUNTIME))
        return unlikely(self.runtime.caller.pc) ? passed_on : runtime_shortcut(frame, binding);
    if (likely(hook->encoder->op == TRACE_OP_LAUNCH))
        return enter_launch(frame, binding);
    if (hook->encoder == &encode_other && hook->layer == LAYER_DRIVER && !hook->roles[FEW_ARGUMENTS] &&
        thread_is_in_routine())
        return unrecorded_shortcut(frame, binding);
    if (hook->encoder->recording != RECORD_NOTHING)
        return invoke(frame, binding);
    hook->encoder->enter(NULL);
    return passed_on;
}

HOT_PATH struct thunk_outcome enter_exported(const struct thunk_frame *frame, unsigned hook_index)
{
    struct hook *hook = &hooks[hook_index];
    struct binding binding = {.target = forward_target(&hook->forward, hook->name, frame->return_address),
                              hook};

    /* Only a weak reference gets here without the library. The code means the same in both APIs. */
    if (unlikely(!binding.target))
        return (struct thunk_outcome){.result = CUDA_ERROR_NOT_INITIALIZED};
    return dispatch(frame, &binding);
}

HOT_PATH struct thunk_outcome enter_bound(const struct thunk_frame *frame, const struct binding *binding)
{
    return dispatch(frame, binding);
}

struct thunk_outcome enter_wide(const struct thunk_frame *frame, const struct binding *binding)
{
    if (binding->hook->layer == LAYER_LIBRARY)
        return (struct thunk_outcome){.jump_to = library_wrapper_for(binding->hook, binding->target)};
    return self.busy ? (struct thunk_outcome){.jump_to = binding->target} : invoke(frame, binding);
}
