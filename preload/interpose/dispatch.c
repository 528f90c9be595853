/* Picks the way that a hooked call takes. Those that a framework makes for each kernel have shortcuts. */
#include "preload/interpose/invocation.h"
#include "preload/interpose/thunks.h"

#include "preload/cuda/capture.h"
#include "preload/cuda/function_contexts.h"
#include "preload/exact/exact.h"
#include "preload/hooks/encoders.h"
#include "preload/hooks/launch.h"
#include "preload/hooks/table.h"
#include "preload/interpose/runtime.h"
#include "preload/library/hook.h"
#include "preload/markers/markers.h"
#include "preload/util/routine.h"
#include "preload/writer/record.h"
#include "preload/writer/workspace.h"

#include <cuda.h>
#include <string.h>

typedef int after_call(const struct thunk_frame *frame, const struct passage *passage, int result);

/* For up to eight arguments, or the eleven of cuLaunchKernel. A seventh is always followed by a readable
 * word. */
static struct thunk_outcome pass_through(const struct thunk_frame *frame, struct binding binding,
                                         struct passage *passage, after_call *after)
{
    if (binding.hook->roles[FEW_ARGUMENTS])
        memcpy(passage->stack_arguments, frame->stack_arguments, sizeof passage->stack_arguments);
    else if (binding.hook->roles[REGISTER_ARGUMENTS])
        memcpy(passage->stack_arguments, frame->stack_arguments,
               (FEW_ARGUMENTS - REGISTER_ARGUMENTS) * sizeof(uint64_t));
    passage->after = after;
    passage->binding = binding;
    return (struct thunk_outcome){THROUGH_PASSAGE, binding.target};
}

HOT_PATH static int after_runtime_call(const struct thunk_frame *frame, const struct passage *passage,
                                       int result)
{
    return likely(runtime_leave_plain(result)) ? 0 : finish_call(frame, &passage->binding, result);
}

HOT_PATH static int after_unrecorded_call(const struct thunk_frame *frame, const struct passage *passage,
                                          int result)
{
    self.busy = false;
    return likely(!result) ? 0 : finish_call(frame, &passage->binding, result);
}

HOT_PATH static int after_launch(const struct thunk_frame *frame, const struct passage *passage, int result)
{
    if (unlikely(result) || unlikely(self.routine_epoch != routine_epoch()))
        return finish_repeat(frame, &passage->binding, passage->record, result);
    record_repeat_success(passage->record);
    self.busy = false;
    return 0;
}

SELDOM static bool resume_routine(void)
{
    uint64_t epoch = routine_epoch();
    bool is_plain = epoch && workspace_is_current() && exact_ignores_launches() && !capture_is_open();

    self.routine_epoch = is_plain ? epoch : NO_ROUTINE;
    return is_plain;
}

/* Then the steps for a first call are done, and only markers may want to see a launch. */
static bool is_in_routine(void)
{
    return (likely(self.routine_epoch == routine_epoch()) || resume_routine()) &&
           likely(!runtime_is_seen_by_callback());
}

HOT_CALL struct thunk_outcome enter_launch(const struct thunk_frame *frame, const struct binding *binding,
                                           struct passage *passage)
{
    if (unlikely(self.busy))
        return (struct thunk_outcome){.jump_to = binding->target};
    if (!is_in_routine())
        return invoke(frame, binding);

    int *errno_place = own_errno(), program_errno = *errno_place;
    self.busy = true;

    struct repeat repeat = launch_record_repeat(binding->hook, frame);
    bool is_unmarked = likely(repeat.record) && markers_pass_over(binding->hook, repeat);
    *errno_place = program_errno;
    if (likely(is_unmarked)) {
        passage->record = repeat.record;
        return pass_through(frame, *binding, passage, after_launch);
    }
    if (repeat.record)
        return invoke_repeat(frame, binding, repeat.record);
    self.busy = false;
    return invoke(frame, binding);
}

/* cuBLAS asks again at each launch of some kernels. */
static bool is_repeated_lookup(uint64_t kernel)
{
    int *errno_place = own_errno(), program_errno = *errno_place;

    self.busy = true;

    bool is_repeated = function_was_looked_up(kernel);
    self.busy = false;
    *errno_place = program_errno;
    return is_repeated;
}

static bool leaves_no_trace_unless_it_fails(const struct hook *hook, const struct thunk_frame *frame)
{
    if (hook == &hooks[HOOK_cuKernelGetFunction])
        return is_in_routine() && is_repeated_lookup(frame_argument(frame, 1));
    return hook->encoder == &encode_other && hook->layer == LAYER_DRIVER && !hook->roles[FEW_ARGUMENTS] &&
           is_in_routine();
}

HOT_CALL static struct thunk_outcome dispatch(const struct thunk_frame *frame, const struct binding *binding,
                                              struct passage *passage)
{
    const struct hook *hook = binding->hook;
    struct thunk_outcome passed_on = {.jump_to = binding->target};

    /* A profiler may give up CUPTI from a callback, inside a call of the driver. */
    if (unlikely(self.busy) && hook->layer != LAYER_PROFILER)
        return passed_on;
    if (hook->layer == LAYER_RUNTIME && self.runtime.caller.pc)
        return passed_on;
    if (leaves_no_trace_unless_it_fails(hook, frame)) {
        self.busy = true;
        return pass_through(frame, *binding, passage, after_unrecorded_call);
    }
    if (hook->layer == LAYER_DRIVER && hook->encoder->op == TRACE_OP_LAUNCH)
        return enter_launch(frame, binding, passage);
    if (hook->layer == LAYER_RUNTIME || hook->encoder->recording != RECORD_NOTHING)
        return invoke(frame, binding);
    hook->encoder->enter(NULL);
    return passed_on;
}

static bool is_plain_runtime_call(struct binding binding)
{
    return likely(binding.target == load_relaxed(&binding.hook->plain_target)) && likely(!self.busy) &&
           likely(!self.runtime.caller.pc);
}

static struct thunk_outcome runtime_shortcut(const struct thunk_frame *frame, struct binding binding,
                                             struct passage *passage)
{
    runtime_enter_plain(binding.hook, frame_caller(frame));
    return pass_through(frame, binding, passage, after_runtime_call);
}

__attribute__((noinline)) static struct thunk_outcome
dispatch_exported(const struct thunk_frame *frame, struct hook *hook, struct passage *passage)
{
    struct binding binding = {.target = forward_target(&hook->forward, hook->name, frame->return_address),
                              hook};

    /* Only a weak reference gets here without the library. The code means the same in both APIs. */
    if (unlikely(!binding.target))
        return (struct thunk_outcome){.result = CUDA_ERROR_NOT_INITIALIZED};
    return enter_bound(frame, &binding, passage);
}

HOT_PATH struct thunk_outcome enter_exported(const struct thunk_frame *frame, unsigned hook_index,
                                             struct passage *passage)
{
    struct hook *hook = &hooks[hook_index];
    struct binding binding = {.target = forward_if_known(&hook->forward, frame->return_address), hook};

    if (likely(binding.target) && is_plain_runtime_call(binding))
        return runtime_shortcut(frame, binding, passage);
    return dispatch_exported(frame, hook, passage);
}

HOT_PATH struct thunk_outcome enter_bound(const struct thunk_frame *frame, const struct binding *binding,
                                          struct passage *passage)
{
    return unlikely(is_plain_runtime_call(*binding)) ? runtime_shortcut(frame, *binding, passage)
                                                     : dispatch(frame, binding, passage);
}

HOT_PATH struct thunk_outcome enter_wide(const struct thunk_frame *frame, const struct binding *binding)
{
    if (likely(binding->hook->layer == LAYER_LIBRARY))
        return (struct thunk_outcome){.jump_to = library_wrapper_for(binding->hook, binding->target)};
    return self.busy ? (struct thunk_outcome){.jump_to = binding->target} : invoke(frame, binding);
}
