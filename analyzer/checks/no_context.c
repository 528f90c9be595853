/* A driver call on a thread that has no current context. */
#include "analyzer/checks/by_thread.h"
#include "analyzer/findings/messages.h"

#include <cuda.h>

/* Not an error yet: setting a context after this failure, and trying again, is a common idiom. */
struct contextless_call {
    struct site site;
    struct lifetime object; /* what the call was given, or else a context that it could have used */
};

static struct lifetime object_of(struct checker *checker, const struct step *step)
{
    const struct model *model = checker->model;
    enum trace_op op = step_op(step);
    const struct region *region = NULL;

    if (step->event)
        return step->event->lifetime;
    if (step->stream)
        return step->stream->lifetime;
    for (int operand = TRACE_TARGET; operand <= TRACE_SOURCE && !region; operand++)
        if (op == TRACE_OP_COPY || op == TRACE_OP_MEMSET)
            region = regions_at(&checker->model->regions, step->call->copy.address[operand]);
    if (op == TRACE_OP_FREE)
        region = regions_at(&checker->model->regions, step->call->memory.address);
    if (region)
        return region->lifetime;
    for (unsigned i = model->all_contexts->len; i--;) {
        struct context *context = model->all_contexts->pdata[i];

        if (context->lifetime.state == ALIVE)
            return (struct lifetime){.context = context, .made = context->lifetime.made};
    }
    return (struct lifetime){0};
}

static bool explain_failure(void *state, const struct step *step)
{
    if (step->call->head.result != CUDA_ERROR_INVALID_CONTEXT || step->call->head.context || !step->site.api)
        return false;

    struct contextless_call call = {step->site, object_of(((struct by_thread *)state)->checker, step)};
    by_thread_put(state, step, &call, sizeof call);
    return true;
}

static void report(struct checker *checker, void *item)
{
    const struct contextless_call *call = item;
    const struct context *context = call->object.context;
    struct finding *finding = findings_add(
        &checker->findings, (struct occurrence){RULE_NO_CONTEXT, SEVERITY_ERROR, &call->site, NULL,
                                                CAUSE_THREAD_WITHOUT_CONTEXT, call->site.thread});

    if (!finding)
        return;
    finding->message = g_strdup_printf("%s is called on a thread that has no current context",
                                       call_name(checker, &call->site));
    finding->why =
        g_strdup("it failed with CUDA_ERROR_INVALID_CONTEXT: the current context is per thread, and the "
                 "driver API, unlike the runtime, does not give a new thread one");
    finding->fix =
        context
            ? g_strdup_printf("call cuCtxSetCurrent(context %u) in thread %u first, or put the calls between "
                              "cuCtxPushCurrent and cuCtxPopCurrent",
                              context->number, call->site.thread)
            : g_strdup("call cuDevicePrimaryCtxRetain and cuCtxSetCurrent first");
    finding->remedy = (struct remedy){REMEDY_BEFORE, {"cuCtxSetCurrent"}};
    finding_add_site(finding, "call", &call->site, NULL, context_place(NULL));
    finding_add_site(finding, "made", &call->object.made, NULL, context_place(context));
}

static bool sets_up_context(enum trace_op op)
{
    return op == TRACE_OP_INIT || op == TRACE_OP_SET_DEVICE || op == TRACE_OP_PRIMARY_RETAIN ||
           op == TRACE_OP_CONTEXT_CREATE || op == TRACE_OP_CONTEXT_SELECT || op == TRACE_OP_MODULE_LOAD;
}

static void settle(void *data, const struct step *step)
{
    struct by_thread *state = data;
    struct contextless_call *call = by_thread_get(state, step);

    if (!call || (op_is(step_op(step), OP_RECORDERS_OWN) && step_op(step) != TRACE_OP_THREAD_EXIT))
        return;

    bool is_retry = step->site.api == call->site.api && step->context;
    if (!is_retry && sets_up_context(step_op(step)))
        return;
    if (!is_retry)
        report(state->checker, call);
    by_thread_remove(state, step);
}

static void finish(void *state)
{
    by_thread_finish(state, report);
}

const struct check no_context_check = {by_thread_start, .observer.call = settle,
                                       .explain_failure = explain_failure, .finish = finish};
