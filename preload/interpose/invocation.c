#include "preload/interpose/invocation.h"

#include "preload/cuda/callbacks/callbacks.h"
#include "preload/cuda/callbacks/relay.h"
#include "preload/cuda/capture.h"
#include "preload/cuda/code/images.h"
#include "preload/cuda/libraries.h"
#include "preload/exact/exact.h"
#include "preload/hooks/table.h"
#include "preload/interpose/lookup.h"
#include "preload/interpose/runtime.h"
#include "preload/library/nccl/replay.h"
#include "preload/markers/markers.h"
#include "preload/util/settings.h"
#include "preload/writer/record.h"
#include "preload/writer/workspace.h"

#include <errno.h>
#include <string.h>

/* Any hooked function: integers travel the same way whether or not a prototype lists them. */
typedef int entry_point(uint64_t, ...);

struct invocation {
    struct call call;
    void *target;
    uint64_t words[MOST_ARGUMENTS];
    int program_errno;
    bool was_busy;
};

static void begin(struct invocation *invocation, const struct thunk_frame *frame,
                  const struct binding *binding)
{
    invocation->target = binding->target;
    invocation->program_errno = errno;
    invocation->was_busy = self.busy;
    memcpy(invocation->words, frame->registers, sizeof frame->registers);
    memset(invocation->words + REGISTER_ARGUMENTS, 0, sizeof invocation->words - sizeof frame->registers);
    for (size_t i = REGISTER_ARGUMENTS; binding->hook->roles[i]; i++)
        invocation->words[i] = frame_argument(frame, i);
    call_init(&invocation->call, binding->hook, invocation->words, frame_caller(frame));
    invocation->call.looked_up = binding->gate != NULL;
    self.busy = true;
}

static void end(const struct invocation *invocation)
{
    self.busy = invocation->was_busy;
    errno = invocation->program_errno;
}

/* Surplus arguments do no harm: the caller owns and removes them. */
static int pass_on(struct invocation *invocation)
{
    const uint64_t *w = invocation->words;

    errno = invocation->program_errno;
    int result = ((entry_point *)invocation->target)(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8],
                                                     w[9], w[10], w[11], w[12], w[13], w[14], w[15]);
    invocation->program_errno = errno;
    return result;
}

static void leave_driver(struct call *call, int result)
{
    bool only_failures = call->encoder->recording == RECORD_FAILURES;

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
    if (result && call->record)
        capture_note_failure(call->encoder->op, result);
}

static int pass_to_driver(struct invocation *invocation)
{
    int result;

    markers_enter(&invocation->call);
    if (!exact_enter(&invocation->call, &result))
        result = pass_on(invocation);
    leave_driver(&invocation->call, result);
    return result;
}

static int call_driver(struct invocation *invocation)
{
    struct call *call = &invocation->call;

    runtime_start_callbacks();
    runtime_drop_stale_scope();
    self.runtime.reached_driver = true;
    exact_prepare(call);
    replay_before(call);
    if (call->encoder->recording != RECORD_FAILURES || call->encoder->may_load_kernels)
        record_entry(call);
    return pass_to_driver(invocation);
}

static int call_runtime(struct invocation *invocation)
{
    struct hook *hook = invocation->call.hook;

    callbacks_limit(CALLBACKS_RARE_CALLS);
    runtime_enter(&invocation->call, true);
    self.busy = false;

    int result = pass_on(invocation);
    self.busy = true;
    runtime_leave(&invocation->call, result);
    if (result || !ring_is_open())
        return result;
    libraries_describe_runtime(invocation->target);
    if (runtime_is_plain(hook) && !hook->roles[FEW_ARGUMENTS])
        store_relaxed(&hook->plain_target, invocation->target);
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

struct thunk_outcome invoke(const struct thunk_frame *frame, const struct binding *binding)
{
    struct invocation invocation;

    begin(&invocation, frame, binding);

    struct thunk_outcome outcome = handle(&invocation);
    end(&invocation);
    return outcome;
}

/* Leaves the call as record_entry would have. The thread is busy only for this call. */
static void begin_repeat(struct invocation *invocation, const struct thunk_frame *frame,
                         const struct binding *binding, struct trace_call *record)
{
    struct trace_launch *launch = (void *)self.workspace->launch;

    begin(invocation, frame, binding);
    invocation->was_busy = false;
    set_argument(&invocation->call, STREAM, launch->stream);
    invocation->call.lane = &self.workspace->calls;
    invocation->call.record = record;
    invocation->call.payload = launch;
}

struct thunk_outcome invoke_repeat(const struct thunk_frame *frame, const struct binding *binding,
                                   struct trace_call *record)
{
    struct invocation invocation;

    begin_repeat(&invocation, frame, binding, record);

    struct thunk_outcome outcome = {.result = pass_to_driver(&invocation)};
    end(&invocation);
    return outcome;
}

int finish_repeat(const struct thunk_frame *frame, const struct binding *binding, struct trace_call *record,
                  int result)
{
    struct invocation invocation;

    begin_repeat(&invocation, frame, binding, record);
    leave_driver(&invocation.call, result);
    end(&invocation);
    return result;
}

int finish_call(const struct thunk_frame *frame, const struct binding *binding, int result)
{
    struct invocation invocation;

    begin(&invocation, frame, binding);
    if (binding->hook->layer == LAYER_RUNTIME)
        runtime_leave(&invocation.call, result);
    else
        leave_driver(&invocation.call, result);
    end(&invocation);
    return result;
}
