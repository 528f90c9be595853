/* Memory, streams and events of one device or context, used under another. */
#include "analyzer/checks/check.h"
#include "analyzer/findings/fault_blame.h"
#include "analyzer/findings/invalid_argument.h"
#include "analyzer/findings/messages.h"
#include "analyzer/model/memory/accesses.h"
#include "analyzer/model/memory/overlap.h"
#include "analyzer/model/objects/handles.h"

#include <cuda.h>

struct mismatch {
    const char *noun;
    const struct lifetime *lifetime;
    const struct context *used_in;
    const struct region *region; /* if it is memory */
};

static bool crosses_devices(struct mismatch mismatch)
{
    return mismatch.lifetime->context->device != mismatch.used_in->device;
}

static char *fix_for(struct checker *checker, const struct step *step, struct mismatch mismatch,
                     struct remedy *remedy)
{
    const struct context *home = mismatch.lifetime->context;

    if (home->is_primary && crosses_devices(mismatch)) {
        *remedy = (struct remedy){REMEDY_BEFORE,
                                  {in_terms_of(checker, &step->site, "cudaSetDevice", "cuCtxSetCurrent")}};
        return g_strdup_printf(
            "call %s in thread %u first, and use streams and events of device %d only; the "
            "current device is per thread",
            remedy->steps[0], step->site.thread, home->device);
    }
    *remedy = (struct remedy){REMEDY_BEFORE, {"cuCtxPushCurrent"}};
    return g_strdup_printf("make it in context %u, or use it between cuCtxPushCurrent(context %u) and "
                           "cuCtxPopCurrent, with that context's streams",
                           mismatch.used_in->number, home->number);
}

/* The caller says why. */
static struct finding *report_mismatch(struct checker *checker, const struct step *step,
                                       struct mismatch mismatch, enum severity severity)
{
    enum rule_id rule = crosses_devices(mismatch) ? RULE_DEVICE_MISMATCH : RULE_CONTEXT_MISMATCH;
    bool by_default = step_has(step, TRACE_CALL_DEFAULT_DEVICE);
    struct finding *finding = findings_add(
        &checker->findings, (struct occurrence){rule, severity, &step->site, &mismatch.lifetime->made,
                                                by_default ? CAUSE_THREAD : NO_CAUSE, step->site.thread});

    if (!finding)
        return NULL;

    char *home = context_place(mismatch.lifetime->context), *here = context_place(mismatch.used_in);
    finding->message = g_strdup_printf("%s of %s is used in %s%s", mismatch.noun, home, here,
                                       by_default ? ", by a thread that never chose a device" : "");
    finding->fix = fix_for(checker, step, mismatch, &finding->remedy);
    finding_add_site(finding, "use", &step->site, NULL, here);
    finding_add_site(finding, "made", &mismatch.lifetime->made, NULL, home);
    finding_set_memory(finding, mismatch.region);
    return finding;
}

static bool is_foreign(const struct lifetime *lifetime, const struct context *context)
{
    return context && lifetime->context && root_of(lifetime->context) != root_of((struct context *)context) &&
           state_of(lifetime) == ALIVE;
}

static const struct context *context_of_work(const struct step *step)
{
    return step->stream ? step->stream->lifetime.context : step->context;
}

static bool is_foreign_memory(const struct region *region, const struct context *context)
{
    return region && region->kind == TRACE_MEMORY_DEVICE && is_foreign(&region->lifetime, context);
}

/* Where the recorder did not see the function looked up, it is from the only other context, if there is one.
 */
static struct context *home_of_function(const struct model *model, const struct step *step)
{
    const struct trace_context *stated = trace_context(model->trace, step->call->launch.function_context);
    struct context *other = NULL;

    if (stated)
        return find_context(model, stated->handle);
    for (unsigned i = 0; i < model->all_contexts->len; i++) {
        struct context *context = model->all_contexts->pdata[i];

        if (context->parent || !is_foreign(&(struct lifetime){.context = context}, context_of_work(step)))
            continue;
        if (other)
            return NULL;
        other = context;
    }
    return other;
}

/* `function` is room for a lifetime that the model does not keep. */
static struct mismatch find_refused(struct checker *checker, const struct step *step,
                                    struct lifetime *function)
{
    const struct context *context = context_of_work(step);
    enum trace_op op = step_op(step);

    if (op == TRACE_OP_EVENT_RECORD && step->event && is_foreign(&step->event->lifetime, context))
        return (struct mismatch){"an event", &step->event->lifetime, context, NULL};
    if (op == TRACE_OP_EVENT_ELAPSED && step->event) {
        const struct event *start = find_event(checker->model, step->call->handles.object);

        if (start && is_foreign(&start->lifetime, step->event->lifetime.context))
            return (struct mismatch){"an event", &start->lifetime, step->event->lifetime.context, NULL};
    }
    if (step->stream && is_foreign(&step->stream->lifetime, step->context))
        return (struct mismatch){"a stream", &step->stream->lifetime, step->context, NULL};
    /* The driver has described the kernel, so its handle is good somewhere. */
    if (op == TRACE_OP_LAUNCH && step->stream && step->call->launch.kernel &&
        step->call->head.result != CUDA_ERROR_INVALID_VALUE) {
        function->context = home_of_function(checker->model, step);
        if (is_foreign(function, context)) {
            function->made = function->context->lifetime.made;
            return (struct mismatch){"a function", function, context, NULL};
        }
    }
    for (enum trace_operand operand = TRACE_TARGET; operand <= last_operand(step->call); operand++) {
        const struct region *region = regions_at(&checker->model->regions, step->call->copy.address[operand]);

        if ((op == TRACE_OP_COPY || op == TRACE_OP_MEMSET) && is_foreign_memory(region, context))
            return (struct mismatch){"memory", &region->lifetime, context, region};
    }
    return (struct mismatch){0};
}

static bool explain_failure(void *state, const struct step *step)
{
    struct checker *checker = state;
    int result = step->call->head.result;

    if (result != CUDA_ERROR_INVALID_VALUE && result != CUDA_ERROR_INVALID_HANDLE &&
        result != CUDA_ERROR_INVALID_CONTEXT)
        return false;

    g_autofree char *likelier_reason = reason_in_arguments(checker, step).why;
    if (likelier_reason)
        return false;

    struct lifetime function = {0};
    struct mismatch mismatch = find_refused(checker, step, &function);
    struct finding *finding =
        mismatch.lifetime ? report_mismatch(checker, step, mismatch, SEVERITY_ERROR) : NULL;
    if (finding)
        finding->why = g_strdup_printf("CUDA does not allow that: %s failed with %s",
                                       call_name(checker, &step->site), step_result_name(checker, step));
    return mismatch.lifetime;
}

static void note_mismatch(struct checker *checker, const struct step *step, struct mismatch mismatch)
{
    struct finding *finding = report_mismatch(checker, step, mismatch, SEVERITY_NOTE);

    if (finding)
        finding->why =
            g_strdup("this works, but a synchronize in one context does not wait for the other's work");
}

static void check_kernel_reach(struct checker *checker, const struct step *step, struct operation *operation,
                               struct mismatch mismatch)
{
    const struct placed_access *use = access_to(checker->model, operation, mismatch.region);
    bool proven = use && use->access.certainty != POSSIBLE;
    struct finding *finding =
        use ? report_mismatch(checker, step, mismatch, proven ? SEVERITY_ERROR : SEVERITY_WARNING) : NULL;

    if (use)
        note_unreachable_memory(checker, use, "points to another device, without peer access", finding);
    if (!finding)
        return;
    finding->evidence = evidence_name(use->access.evidence);
    finding->why =
        g_strdup_printf("a kernel faults on another device's memory unless peer access is enabled%s",
                        proven ? "" : "; unproven: the kernel might not use the pointer");
}

static void check_memory(struct checker *checker, const struct step *step, struct operation *operation)
{
    const struct context *context = operation->stream.context;
    bool is_between_devices = operation_kind(operation) == TRACE_OP_COPY &&
                              (operation->call.copy.flags & TRACE_COPY_PEER ||
                               (operation->call.copy.found[TRACE_TARGET] == TRACE_MEMORY_DEVICE &&
                                operation->call.copy.found[TRACE_SOURCE] == TRACE_MEMORY_DEVICE));

    for (unsigned i = 0; i < operation->touch_count && !is_between_devices; i++) {
        const struct region *region = operation->touches[i].region;
        struct mismatch mismatch = {"memory", &region->lifetime, context, region};

        if (!is_foreign_memory(region, context) ||
            g_hash_table_contains(root_of(operation->stream.context)->peers, region->lifetime.context))
            continue;
        if (operation_kind(operation) == TRACE_OP_LAUNCH && crosses_devices(mismatch))
            check_kernel_reach(checker, step, operation, mismatch);
        else
            note_mismatch(checker, step, mismatch);
    }
}

static bool was_made_by_choice(const struct lifetime *lifetime, const struct step *step)
{
    return lifetime->maker_chose_device && lifetime->context && lifetime->made.thread != step->site.thread &&
           state_of(lifetime) == ALIVE;
}

static void report_default_device(struct checker *checker, const struct step *step,
                                  const struct lifetime *lifetime, const struct region *region)
{
    bool several = device_count(checker->model) > 1;
    struct finding *finding =
        findings_add(&checker->findings,
                     (struct occurrence){RULE_DEFAULT_DEVICE, several ? SEVERITY_WARNING : SEVERITY_NOTE,
                                         &step->site, &lifetime->made, CAUSE_THREAD, step->site.thread});

    if (!finding)
        return;
    finding->message = g_strdup_printf(
        "thread %u never chose a device, and uses %s that thread %u made on device %d", step->site.thread,
        region ? "memory" : "a stream", lifetime->made.thread, lifetime->context->device);
    finding->why = g_strdup_printf("the current device is per thread, and a new thread starts on device 0%s",
                                   several ? "; that is right only while the other thread chooses device 0"
                                           : "; with one GPU that is right by luck");
    finding->fix =
        g_strdup_printf("call cudaSetDevice at the start of thread %u, with the device that thread %u chose",
                        step->site.thread, lifetime->made.thread);
    finding->remedy = (struct remedy){REMEDY_THREAD_START, {"cudaSetDevice"}};
    finding_add_site(finding, "use", &step->site, NULL, context_place(step->context));
    finding_add_site(finding, "made", &lifetime->made, NULL, context_place(lifetime->context));
    finding_set_memory(finding, region);
}

static void check_default_device(struct checker *checker, const struct step *step,
                                 struct operation *operation)
{
    if (was_made_by_choice(&step->stream->lifetime, step)) {
        report_default_device(checker, step, &step->stream->lifetime, NULL);
        return;
    }
    for (unsigned i = 0; i < operation->touch_count; i++) {
        const struct region *region = operation->touches[i].region;

        if (region->kind == TRACE_MEMORY_DEVICE && was_made_by_choice(&region->lifetime, step) &&
            (device_count(checker->model) < 2 || access_to(checker->model, operation, region))) {
            report_default_device(checker, step, &region->lifetime, region);
            return;
        }
    }
}

static void check_operation(void *state, const struct step *step, struct operation *operation)
{
    struct checker *checker = state;

    if (!is_plain_work(operation))
        return;
    if (is_foreign(&step->stream->lifetime, step->context))
        note_mismatch(checker, step,
                      (struct mismatch){"a stream", &step->stream->lifetime, step->context, NULL});
    check_memory(checker, step, operation);
    if (step_has(step, TRACE_CALL_DEFAULT_DEVICE))
        check_default_device(checker, step, operation);
}

const struct check devices_check = {.observer.operation = check_operation,
                                    .explain_failure = explain_failure};
