/* A tensor dies under another stream's unfinished work, and its own stream may be given the block again. */
#include "analyzer/checks/check.h"
#include "analyzer/findings/messages.h"
#include "analyzer/findings/race_cause.h"
#include "analyzer/model/memory/accesses.h"
#include "analyzer/model/memory/tensor_uses.h"
#include "analyzer/model/objects/handles.h"
#include "analyzer/model/order/adhoc_sync.h"
#include "analyzer/model/order/awaited.h"

enum {
    MOST_RECORDS = 64, /* for one death: one for each stream that was named with record_stream */
    MOST_DEATHS = 1024,
};

struct event_record {
    uint32_t thread, stack;
    uint64_t event;
};

struct death {
    struct tensor *tensor;
    struct tensor_use use;
    /* Once its stream has allocated again. It is held back, since a race on the block would say it better. */
    struct finding *draft;
    struct site site;
};

struct deaths {
    struct checker *checker;
    GArray *records; /* struct event_record: since their thread last did anything else with tensors */
    GArray *deaths;
};

static bool is_pending(struct tensor_use use)
{
    return !was_awaited(use.timeline, use.tick) && use.tick > use.timeline->forgotten;
}

static const char *calling_module(struct checker *checker, uint32_t stack)
{
    const struct frame *caller = symbols_native_caller(checker->symbols, stack);

    return caller ? caller->module : NULL;
}

/* For record_stream, the allocator records an event just before the death, and keeps the block until then. */
static bool allocator_waits_for(struct deaths *deaths, const struct step *step, struct tensor_use use)
{
    struct checker *checker = deaths->checker;
    const struct region *segment = regions_at(&checker->model->regions, step->call->memory.address);

    for (unsigned i = 0; i < deaths->records->len; i++) {
        const struct event_record *record = &g_array_index(deaths->records, struct event_record, i);
        const struct event *event = find_event(checker->model, record->event);

        if (record->thread != step->site.thread || !event ||
            use.tick > clock_knows(&event->clock, use.timeline))
            continue;

        const char *allocator = segment ? calling_module(checker, segment->lifetime.made.stack) : NULL;
        const char *recorder = calling_module(checker, record->stack);
        /* A MemPool may get its segments from another library. */
        if (!allocator || !recorder || g_str_equal(recorder, allocator) ||
            g_str_has_suffix(recorder, "libc10_cuda.so"))
            return true;
    }
    return false;
}

static void note_death(struct deaths *deaths, const struct step *step)
{
    const struct model *model = deaths->checker->model;
    struct tensor *tensor = tensors_at(&model->tensors, step->call->memory.address);

    /* In a capture the allocator records its events later. */
    for (unsigned i = 0;
         tensor && tensor->foreign_uses && !model->captures->len && i < tensor->foreign_uses->len; i++) {
        struct tensor_use use = g_array_index(tensor->foreign_uses, struct tensor_use, i);

        if (deaths->deaths->len < MOST_DEATHS && is_pending(use) && !allocator_waits_for(deaths, step, use))
            g_array_append_vals(deaths->deaths, &(struct death){tensor_ref(tensor), .use = use}, 1);
    }
}

static const struct placed_access *access_by(struct model *model, struct operation *user,
                                             const struct tensor *tensor)
{
    if (touched_tensor(user, tensor->interval.start) != tensor)
        return NULL;
    resolve_accesses(model, user);
    for (const struct placed_access *placed = user->accesses; placed < user->accesses + user->access_count;
         placed++)
        if (placed->tensor == tensor && !placed->is_implied && !may_be_leftover(model, placed))
            return placed;
    return NULL;
}

/* The newest that `owner` has not waited for. A launch may carry a pointer that it does not use. */
static const struct placed_access *pending_access(struct model *model, const struct death *death,
                                                  const struct stream *owner)
{
    for (const GList *at = is_pending(death->use) ? &death->use.operation->link : NULL; at; at = at->prev) {
        struct operation *user = at->data;

        if (user->tick < death->use.first || was_awaited(user->timeline, user->tick) ||
            stream_waits_for(owner, user->timeline, user->tick))
            break;

        const struct placed_access *placed = access_by(model, user, death->tensor);
        if (placed)
            return placed;
    }
    return NULL;
}

static struct occurrence occurrence_of(const struct death *death)
{
    return (struct occurrence){RULE_TENSOR_DIED_IN_USE, SEVERITY_WARNING, .site = &death->site};
}

/* False if the death turns out to be harmless. */
static bool draft_finding(struct checker *checker, struct death *death, const struct stream *owner)
{
    const struct placed_access *placed = pending_access(checker->model, death, owner);

    if (!placed || order_before_host(checker->model, placed->operation).is_likely)
        return false;

    const struct operation *user = placed->operation;
    death->site = user->site;
    death->draft = finding_draft(occurrence_of(death));
    death->draft->message = g_strdup_printf("a tensor is freed while a %s on another stream still %s it",
                                            operation_noun(user), access_verb(placed));
    death->draft->evidence = evidence_name(placed->access.evidence);
    finding_add_access(checker, death->draft, placed);
    finding_add_site(death->draft, "replay", &user->replay.site, NULL, NULL);
    finding_set_tensor(death->draft, death->tensor);
    explain_reuse(death->draft, user, death->tensor);
    return true;
}

static void forget_death(struct deaths *deaths, unsigned index, bool reports)
{
    struct death *death = &g_array_index(deaths->deaths, struct death, index);

    if (death->draft && reports)
        findings_add_draft(&deaths->checker->findings, occurrence_of(death), death->draft);
    else if (death->draft)
        finding_free(death->draft);
    tensor_unref(death->tensor);
    g_array_remove_index(deaths->deaths, index);
}

static void note_birth(struct deaths *deaths, const struct stream *stream)
{
    for (unsigned i = 0; i < deaths->deaths->len;) {
        struct death *death = &g_array_index(deaths->deaths, struct death, i);
        bool is_due = !death->draft && is_same_stream(&death->tensor->owner, &stream->label);

        if (is_due ? !draft_finding(deaths->checker, death, stream) : !is_pending(death->use))
            forget_death(deaths, i, true);
        else
            i++;
    }
}

static void note_call(void *state, const struct step *step)
{
    struct deaths *deaths = state;
    const struct model *model = deaths->checker->model;
    enum trace_op op = step_op(step);

    if (!model->tensors.highest)
        return;
    if (op == TRACE_OP_TENSOR_DESTROY)
        note_death(deaths, step);
    else if (op == TRACE_OP_TENSOR_CREATE && step->stream && !step_has(step, TRACE_CALL_CAPTURED))
        note_birth(deaths, step->stream);
    for (unsigned i = deaths->records->len;
         (op_object(op) == OBJECT_TENSOR || op_is(op, OP_QUEUES_WORK)) && i--;)
        if (g_array_index(deaths->records, struct event_record, i).thread == step->site.thread)
            g_array_remove_index(deaths->records, i);
    if (op != TRACE_OP_EVENT_RECORD)
        return;
    if (deaths->records->len == MOST_RECORDS)
        g_array_remove_index(deaths->records, 0);
    g_array_append_vals(
        deaths->records,
        &(struct event_record){step->site.thread, step->site.stack, step->call->handles.event}, 1);
}

static void note_conflicts(void *state, const struct conflict *conflicts, size_t count)
{
    struct deaths *deaths = state;

    for (const struct conflict *conflict = conflicts; conflict < conflicts + count; conflict++)
        for (unsigned i = deaths->deaths->len; i--;)
            if (g_array_index(deaths->deaths, struct death, i).tensor == conflict->earlier->tensor &&
                overlap_of(deaths->checker->model, conflict) >= OVERLAP_LIKELY)
                forget_death(deaths, i, false);
}

static void *start(struct checker *checker)
{
    struct deaths deaths = {checker, g_array_new(false, false, sizeof(struct event_record)),
                            g_array_new(false, false, sizeof(struct death))};

    return g_memdup2(&deaths, sizeof deaths);
}

static void finish(void *state)
{
    struct deaths *deaths = state;

    while (deaths->deaths->len)
        forget_death(deaths, 0, true);
    g_array_unref(deaths->deaths);
    g_array_unref(deaths->records);
    g_free(deaths);
}

const struct check tensor_lifetime_check = {
    start, {.call = note_call, .conflicts = note_conflicts}, .finish = finish};
