/* Memory, streams, events and contexts that are used after their end. */
#include "analyzer/checks/check.h"
#include "analyzer/findings/fault_blame.h"
#include "analyzer/findings/messages.h"
#include "analyzer/findings/order_doubt.h"
#include "analyzer/model/memory/access_history.h"
#include "analyzer/model/memory/accesses.h"
#include "analyzer/model/memory/overlap.h"

struct stale {
    const char *noun;
    const struct lifetime *lifetime;
    const struct region *region; /* if it is memory */
};

static enum rule_id rule_for(struct stale stale, bool frees_it)
{
    if (state_of(stale.lifetime) == RESET)
        return RULE_USE_AFTER_RESET;
    if (!stale.region)
        return RULE_USE_AFTER_DESTROY;
    return frees_it ? RULE_DOUBLE_FREE : RULE_USE_AFTER_FREE;
}

static const char *fix_for(enum rule_id rule)
{
    switch (rule) {
    case RULE_USE_AFTER_RESET:
        return "make it again after the reset, or reset only once nothing of the context is needed";
    case RULE_USE_AFTER_DESTROY:
        return "destroy it after its last use, and clear the handle when you do";
    case RULE_DOUBLE_FREE:
        return "free it once, and clear the pointer when you do";
    default:
        return "free it after its last use, or allocate again; clear the pointer when you free it";
    }
}

/* The caller adds the site of the use, then calls finish_stale. */
static struct finding *begin_stale(struct checker *checker, const struct site *site, struct stale stale,
                                   enum severity severity, bool frees_it)
{
    const struct site *end = end_of(stale.lifetime);
    enum rule_id rule = rule_for(stale, frees_it);
    bool by_region = stale.region && rule != RULE_USE_AFTER_RESET;
    struct finding *finding =
        findings_add(&checker->findings, (struct occurrence){rule, severity, site, end,
                                                             by_region ? CAUSE_REGION : CAUSE_ENDING_CALL,
                                                             by_region ? stale.region->serial : end->stack});

    if (!finding)
        return NULL;
    finding->message =
        g_strdup_printf("%s is given %s that %s %s", site->kernel ? "a kernel" : call_name(checker, site),
                        stale.noun, call_name(checker, end),
                        rule == RULE_USE_AFTER_RESET ? "took down with its context"
                        : by_region                  ? "has already freed"
                                                     : "has destroyed");
    finding->fix = g_strdup(fix_for(rule));
    finding->remedy.kind = rule == RULE_DOUBLE_FREE ? REMEDY_NONE : REMEDY_POSTPONE;
    finding_set_memory(finding, stale.region);
    return finding;
}

static void finish_stale(struct finding *finding, struct stale stale)
{
    finding_add_site(finding, stale.region && state_of(stale.lifetime) != RESET ? "freed" : "ended",
                     end_of(stale.lifetime), NULL, NULL);
    if (!stale.region)
        finding_add_site(finding, "made", &stale.lifetime->made, NULL, NULL);
}

/* A call that succeeds may have met a new object, made by a call that the recorder cannot see. */
static bool report_stale(struct checker *checker, const struct step *step, struct stale stale)
{
    const struct trace_call *head = &step->call->head;
    enum severity severity = call_succeeded(step->call) ? SEVERITY_WARNING : SEVERITY_ERROR;
    /* Destructors cannot know that their context has gone. They can know what the program freed itself. */
    bool is_teardown = step_has(step, TRACE_CALL_AT_EXIT) && state_of(stale.lifetime) == RESET;
    struct finding *finding = begin_stale(checker, &step->site, stale, is_teardown ? SEVERITY_NOTE : severity,
                                          step_op(step) == TRACE_OP_FREE);

    if (!finding)
        return true;
    if (!head->span)
        finding->why = g_strdup("the call never returned");
    else if (head->result)
        finding->why = g_strdup_printf("the call failed with %s", step_result_name(checker, step));
    else
        finding->why =
            g_strdup("the call succeeded, which CUDA does not promise for a stale handle or pointer");
    finding_add_site(finding, "use", &step->site, NULL, context_place(step->context));
    finish_stale(finding, stale);
    return true;
}

/* From CUDA 13.5 on, a green context's streams outlive it for this call alone. */
static bool destroys_detached_stream(const struct step *step)
{
    const struct lifetime *stream = &step->stream->lifetime;

    return step_op(step) == TRACE_OP_STREAM_DESTROY && call_succeeded(step->call) && stream->state == ALIVE &&
           stream->context->parent;
}

static bool check_handles(struct checker *checker, const struct step *step)
{
    if (step->stream && step->stream->label.number && state_of(&step->stream->lifetime) != ALIVE &&
        !destroys_detached_stream(step))
        return report_stale(checker, step, (struct stale){"a stream", &step->stream->lifetime, NULL});
    if (step->event && state_of(&step->event->lifetime) != ALIVE)
        return report_stale(checker, step, (struct stale){"an event", &step->event->lifetime, NULL});
    return false;
}

static struct stale stale_memory(const struct region *region)
{
    return (struct stale){"memory", &region->lifetime, region};
}

/* Host addresses are reused by malloc and mmap, unseen, so there only a failure counts. */
static bool check_operands(struct checker *checker, const struct step *step)
{
    const struct trace_copy *copy = &step->call->copy;

    for (enum trace_operand operand = TRACE_TARGET; operand <= last_operand(step->call); operand++) {
        const struct region *region = memory_at(checker->model, copy->address[operand]);
        bool unknown_to_driver = copy->found[operand] <= TRACE_MEMORY_PAGEABLE;

        if (!region || region_is_alive(region) || region->kind == TRACE_MEMORY_REGISTERED || !copy->width ||
            !unknown_to_driver)
            continue;
        if (!call_succeeded(step->call) || copy->stated[operand] == TRACE_SIDE_DEVICE)
            return report_stale(checker, step, stale_memory(region));
    }
    return false;
}

static void report_free_in_use(struct checker *checker, const struct step *step, const struct region *region,
                               const struct operation *user, enum severity severity, struct order order)
{
    enum rule_id rule = leaves_undecided(order) ? RULE_UNDECIDED_CONFLICT : RULE_FREE_WHILE_IN_USE;
    struct finding *finding = findings_add(
        &checker->findings, (struct occurrence){rule, severity, &step->site, .other = &user->site});
    if (!finding)
        return;

    g_autofree char *stream = stream_name(&user->stream);
    const char *name = call_name(checker, &step->site);
    finding->message =
        g_strdup_printf("%s releases memory that a %s may still be using", name, operation_noun(user));
    finding->why =
        g_strdup_printf("nothing waited for %s; %s %s", stream, name,
                        region->kind == TRACE_MEMORY_POOL ? "never waits for memory from a pool"
                                                          : "waits today, but CUDA does not promise that");
    finding->fix = g_strdup_printf("synchronize %s first", stream);
    finding->remedy = (struct remedy){REMEDY_WAIT, {"synchronize"}};
    finding_add_step(finding, "free", step);
    finding_add_site(finding, "use", &user->site, NULL, stream_place(&user->stream));
    finding_set_memory(finding, region);
    doubt_for_order(checker, finding, order);
}

/* Each stream's newest operation that really uses the memory stands for that stream. */
static void check_free_on(struct checker *checker, const struct step *step, const struct region *region,
                          struct operation *newest)
{
    for (const GList *at = &newest->link; at; at = at->prev) {
        struct operation *user = at->data;

        if (user->tick <= user->timeline->waited.tick &&
            (region->kind != TRACE_MEMORY_POOL || !user->timeline->waited_by_function))
            return;
        if (is_allocator_operation(user) || touched_region(user, region->start) != region)
            continue;
        if (region->kind != TRACE_MEMORY_POOL) {
            report_free_in_use(checker, step, region, user, SEVERITY_NOTE, (struct order){0});
            return;
        }

        const struct placed_access *use = access_to(checker->model, user, region);
        if (use) {
            struct order order = order_before_host(checker->model, user);
            enum severity most = use->access.certainty == POSSIBLE ? SEVERITY_WARNING : SEVERITY_ERROR;

            report_free_in_use(checker, step, region, user, MIN(most, severity_for(order)), order);
            if (most == SEVERITY_ERROR)
                return;
        }
    }
}

static void check_free_in_use(struct checker *checker, const struct step *step, const struct region *region)
{
    g_autoptr(GPtrArray) users = pending_users_of(region);

    for (unsigned i = 0; i < users->len; i++)
        check_free_on(checker, step, region, users->pdata[i]);
}

static bool check_free(struct checker *checker, const struct step *step)
{
    const struct region *region = regions_at(&checker->model->regions, step->call->memory.address);

    if (!region || region->start != step->call->memory.address)
        return false;
    if (!region_is_alive(region))
        return (step->call->head.result || region->kind == TRACE_MEMORY_POOL) &&
               report_stale(checker, step, stale_memory(region));
    if (call_succeeded(step->call) && !step->stream && !region->reopened)
        check_free_in_use(checker, step, region);
    return false;
}

static bool check_call(void *state, const struct step *step)
{
    struct checker *checker = state;
    enum trace_op op = step_op(step);

    if (check_handles(checker, step) ||
        ((op == TRACE_OP_COPY || op == TRACE_OP_MEMSET) && check_operands(checker, step)) ||
        (op == TRACE_OP_FREE && check_free(checker, step)))
        return true;
    if (step->call->head.result && step->context && !step->context->is_primary &&
        step->context->lifetime.state != ALIVE)
        return report_stale(checker, step,
                            (struct stale){"a current context", &step->context->lifetime, NULL});
    return false;
}

/* A stale value in an unused field is harmless, so the pointer alone is never an error. */
static void check_launch(void *state, const struct step *step, struct operation *operation)
{
    struct checker *checker = state;

    if (step_op(step) != TRACE_OP_LAUNCH)
        return;
    for (unsigned i = 0; i < operation->touch_count; i++) {
        const struct region *region = operation->touches[i].region;
        const struct placed_access *use =
            state_of(&region->lifetime) == ALIVE ? NULL : access_to(checker->model, operation, region);

        if (!use)
            continue;

        /* Where kernels can reach pageable memory, a host address may be valid again. */
        bool proven = use->access.certainty != POSSIBLE && !region_is_on_host(region);
        struct finding *finding = begin_stale(checker, &operation->site, stale_memory(region),
                                              proven ? SEVERITY_ERROR : SEVERITY_WARNING, false);
        note_unreachable_memory(checker, use, "points to freed memory", finding);
        if (!finding)
            continue;
        finding->why =
            g_strdup(proven ? "the kernel's code uses the pointer; it faults, or hits whatever is there now"
                            : "a kernel that uses such a pointer faults, or hits whatever is there now; "
                              "unproven: this one might not use it");
        finding->evidence = evidence_name(use->access.evidence);
        finding_add_access(checker, finding, use);
        finish_stale(finding, stale_memory(region));
    }
}

const struct check lifetime_check = {
    .observer.operation = check_launch, .explain_failure = check_call, .inspect_call = check_call};
