#include "preload/interpose/runtime.h"

#include "preload/cuda/code/images.h"
#include "preload/exact/kernels/sanitizer.h"
#include "preload/hooks/table.h"
#include "preload/writer/fork.h"
#include "preload/writer/record.h"
#include "preload/writer/workspace.h"

#include <driver_types.h>
#include <errno.h>

void runtime_enter_plain(struct hook *hook, struct caller caller)
{
    self.runtime = (struct runtime_scope){hook, caller, .direction = cudaMemcpyDefault};
}

void runtime_enter(const struct call *call, bool by_symbol)
{
    runtime_enter_plain(call->hook, by_symbol ? call->caller : (struct caller){0});
    self.runtime.coverage = callbacks_coverage();
    if (has(call, DIRECTION))
        self.runtime.direction = (int)argument(call, DIRECTION);
    if (call->hook == &hooks[HOOK_cudaSetDevice])
        thread_set_flag(&self.chose_device);
}

bool runtime_is_plain(const struct hook *hook)
{
    return hook->encoder->op != TRACE_OP_COPY && hook->encoder->op != TRACE_OP_SET_DEVICE;
}

bool runtime_leave_plain(int result)
{
    if (unlikely(result || self.runtime.failure))
        return false;
    self.runtime = (struct runtime_scope){0};
    return true;
}

/* A callback comes from the real runtime, which cannot do these without the driver. */
static bool has_bypassed_hooks(const struct call *call)
{
    enum trace_op op = call->encoder->op;

    return !self.runtime.caller.pc && !self.runtime.reached_driver &&
           (op == TRACE_OP_STREAM_CREATE || op == TRACE_OP_CONTEXT_SYNC ||
            (call->hook == &hooks[HOOK_cudaMalloc] && argument(call, BYTES)));
}

void runtime_leave(struct call *call, int result)
{
    if (!result && has_bypassed_hooks(call) && record_is_on())
        ring_set_flag(TRACE_FILE_BYPASSED);
    if (!result && self.runtime.failure && ring_is_open()) {
        self.runtime.failure->flags |= TRACE_CALL_HANDLED;
        if (self.runtime.failure == &self.workspace->shared.call)
            ring_amend(&self.workspace->shared);
    }
    if (result ? !self.runtime.driver_failed : call->hook == &hooks[HOOK_cudaSetDevice])
        record_whole(call, result);
    self.runtime = (struct runtime_scope){0};
}

bool runtime_is_seen_by_callback(void)
{
    return (self.runtime.hook != NULL) & !self.runtime.caller.pc;
}

void runtime_drop_stale_scope(void)
{
    if (unlikely(runtime_is_seen_by_callback()) && self.runtime.coverage != (int)callbacks_coverage())
        self.runtime = (struct runtime_scope){0};
}

/* Not inlined, so that it has a frame of its own to start unwinding from. */
__attribute__((noinline)) static void handle_callback(struct hook *hook, uint64_t *words, const int *result)
{
    struct call call;

    call_init(&call, hook, words, OWN_CALLER());
    if (!result)
        runtime_enter(&call, false);
    else if (self.runtime.hook == hook)
        runtime_leave(&call, *result);
}

static void on_runtime_call(struct hook *hook, uint64_t *words, const int *result)
{
    bool seen_by_symbol_hook = self.runtime.caller.pc;
    int saved_errno = errno;

    if (self.busy || seen_by_symbol_hook)
        return;
    self.busy = true;
    handle_callback(hook, words, result);
    self.busy = false;
    errno = saved_errno;
}

const struct callback_handlers callback_handlers = {.hook_named = hook_named,
                                                    .runtime_call = on_runtime_call,
                                                    .module_loaded = images_add,
                                                    .module_unloading = images_remove,
                                                    .stopping = images_orphan,
                                                    .is_forked_too_late = fork_came_after_init};

void runtime_start_callbacks(void)
{
    callbacks_start(&callback_handlers, &sanitizer_back_end);
}
