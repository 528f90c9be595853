#include "preload/library/nccl/entry.h"

#include "preload/cuda/capture.h"
#include "preload/writer/record.h"
#include "preload/writer/workspace.h"

#include <errno.h>

enum {
    NCCL_INVALID_ARGUMENT = 4,
    NCCL_INVALID_USAGE = 5
};

static THREAD_LOCAL bool is_inside, group_has_calls;
static THREAD_LOCAL unsigned group_depth;

bool nccl_enter(struct nccl_call *call, struct library_hook *hook, struct caller caller)
{
    library_enter(&call->scope, hook, caller);
    call->is_outermost = call->scope.real && !is_inside && !self.busy;
    call->is_recorded = call->ends_group = call->is_withdrawn = false;
    call->setup.record.sequence = 0;
    if (!call->is_outermost)
        return false;
    is_inside = self.busy = true;
    /* Creating a communicator may well be a process's first use of CUDA. */
    call->is_recorded = record_is_on();
    if (!call->is_recorded)
        nccl_pass_on(call);
    return call->is_recorded;
}

void nccl_pass_on(struct nccl_call *call)
{
    if (call->ends_group)
        batches_submit();
    self.busy = false;
    errno = call->scope.program_errno;
}

bool nccl_returned(struct nccl_call *call, int status)
{
    if (!call->is_recorded)
        return false;
    call->scope.program_errno = errno;
    self.busy = true;
    if (call->ends_group) {
        call->is_withdrawn |= status == NCCL_INVALID_ARGUMENT || status == NCCL_INVALID_USAGE;
        batches_finish(status, call->is_withdrawn);
        collective_record_return(call->scope.hook, status, call->is_withdrawn);
    }
    return true;
}

void nccl_leave(const struct nccl_call *call)
{
    if (call->is_recorded)
        errno = call->scope.program_errno;
    if (call->is_outermost)
        is_inside = self.busy = false;
}

static struct collective begin(struct nccl_call *call, struct communicator *communicator,
                               struct trace_collective record)
{
    record.flags |= group_depth ? TRACE_COLLECTIVE_GROUPED : 0;
    group_has_calls = group_depth;
    call->ends_group = !group_depth;
    return (struct collective){record, communicator, call->scope.hook,
                               site_at(&self.workspace->sites, call->scope.caller, NULL)->stack.id};
}

void nccl_record(struct nccl_call *call, struct communicator *communicator, struct trace_collective record)
{
    call->setup = begin(call, communicator, record);
    collective_record(&call->setup, call->scope.caller);
}

void nccl_record_transfer(struct nccl_call *call, void *handle, struct trace_collective record)
{
    struct communicator *communicator = communicator_ready(&call->scope, handle);
    struct collective collective = begin(call, communicator, record);

    if (capture_of_stream(record.stream).is_active)
        collective.record.flags |= TRACE_COLLECTIVE_CAPTURED;
    if (!communicator) {
        collective_record(&collective, call->scope.caller);
        return;
    }
    batches_retire(communicator);
    batches_add(&collective, call->scope.caller);
}

bool nccl_is_in_group(void)
{
    return group_depth;
}

static void end_group(struct nccl_call *call, bool is_simulated)
{
    if (group_depth && !--group_depth && group_has_calls) {
        nccl_record(call, NULL, (struct trace_collective){.kind = TRACE_GROUP_END});
        call->is_withdrawn = is_simulated;
    }
}

NCCL_HOOK(ncclGroupStart, (void), (), group_depth++, )
NCCL_HOOK(ncclGroupEnd, (void), (), end_group(&call, false),
          if (call.ends_group) communicators_collect(&call.scope, !status))
NCCL_HOOK(ncclGroupSimulateEnd, (void *estimate), (estimate), end_group(&call, true),
          if (call.ends_group) communicators_collect(&call.scope, false))
