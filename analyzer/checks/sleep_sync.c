/* Conflicts between threads that only a sleep kept apart. */
#include "analyzer/checks/check.h"
#include "analyzer/findings/messages.h"
#include "analyzer/model/memory/accesses.h"
#include "analyzer/model/order/sleepers.h"

enum {
    REMEMBERED_ACCESSES = 1024
};

/* An access that one thread saw complete while another slept. */
struct finished {
    struct operation *operation; /* a copy of the head alone, for the report */
    struct placed_access placed;
    struct site wait;
    uint64_t seen;
};

struct timing {
    struct checker *checker;
    struct sleepers *sleepers;
    struct finished finished[REMEMBERED_ACCESSES];
    size_t finished_count;

    /* Clocks drop finished work, so any call that could have linked two streams counts as a link. */
    tick last_link, last_legacy_use;
    bool has_gates;
};

static void *start(struct checker *checker)
{
    const GArray *sleeps = checker->model->sleeps;

    if (!sleeps->len)
        return NULL;

    struct timing *timing = g_new0(struct timing, 1);
    timing->checker = checker;
    timing->sleepers = sleepers_new(sleeps);
    return timing;
}

static void forget(struct finished *finished)
{
    if (!finished->operation)
        return;
    region_unref(finished->placed.region);
    g_free(finished->operation);
}

static void finish(void *state)
{
    struct timing *timing = state;

    for (size_t i = 0; i < REMEMBERED_ACCESSES; i++)
        forget(&timing->finished[i]);
    sleepers_free(timing->sleepers);
    g_free(timing);
}

static bool may_link_streams(const struct step *step)
{
    enum trace_op op = step_op(step);

    return op == TRACE_OP_STREAM_WAIT || op == TRACE_OP_CONTEXT_WAIT || op == TRACE_OP_GRAPH_LAUNCH ||
           op == TRACE_OP_UNMODELLED || op == TRACE_OP_HOST_FUNCTION || op == TRACE_OP_SIGNAL ||
           op == TRACE_OP_WRITE_VALUE || (op == TRACE_OP_COPY && step->call->copy.flags & TRACE_COPY_PEER);
}

static void note_call(void *state, const struct step *step)
{
    struct timing *timing = state;

    sleepers_step(timing->sleepers, step->call);
    if (may_link_streams(step))
        timing->last_link = timing->checker->model->now;
    if (step->stream && step->stream->label.kind == STREAM_LEGACY)
        timing->last_legacy_use = timing->checker->model->now;
    timing->has_gates |= step_op(step) == TRACE_OP_WAIT_VALUE || step_op(step) == TRACE_OP_AWAIT;
}

static void remember(struct timing *timing, struct operation *operation, const struct call *wait)
{

    resolve_accesses(timing->checker->model, operation);
    for (unsigned i = 0; i < operation->access_count; i++) {
        const struct placed_access *placed = &operation->accesses[i];

        if (placed->access.certainty != CERTAIN || !placed->region)
            continue;

        struct finished *finished = &timing->finished[timing->finished_count++ % REMEMBERED_ACCESSES];
        forget(finished);
        *finished = (struct finished){g_memdup2(operation, sizeof *operation), *placed, site_of(wait),
                                      call_exit(wait)};
        finished->placed.operation = finished->operation;
        region_ref(placed->region);
    }
}

static void note_completion(void *state, const struct call *wait, const struct clock *clock)
{
    struct timing *timing = state;

    if (!sleepers_missed(timing->sleepers, call_exit(wait)))
        return;
    for (unsigned i = 0; i < clock_width(clock); i++) {
        const struct clock_entry *entry = clock_entry_at(clock, i);

        for (GList *link = entry->timeline->pending.head; link; link = link->next) {
            struct operation *operation = link->data;

            if (operation->tick > entry->tick)
                break;
            if (is_plain_work(operation) && operation->tick > entry->timeline->waited.tick)
                remember(timing, operation, wait);
        }
    }
}

static bool streams_may_be_ordered(const struct timing *timing, const struct operation *earlier,
                                   const struct operation *later)
{
    bool both_block =
        earlier->stream.kind != STREAM_NON_BLOCKING && later->stream.kind != STREAM_NON_BLOCKING;
    bool same_stream = earlier->stream.number == later->stream.number &&
                       earlier->stream.kind == later->stream.kind && earlier->timeline == later->timeline;

    return same_stream || timing->has_gates || timing->last_link >= earlier->tick ||
           (both_block &&
            (earlier->stream.kind == STREAM_LEGACY || timing->last_legacy_use >= earlier->tick));
}

static const struct placed_access *conflicting_access(const struct operation *operation,
                                                      const struct placed_access *earlier)
{
    uint64_t address;

    for (unsigned i = 0; i < operation->access_count; i++) {
        const struct placed_access *later = &operation->accesses[i];

        if (later->region == earlier->region && later->access.certainty == CERTAIN &&
            modes_conflict(earlier->access.mode, later->access.mode) &&
            extents_overlap(&earlier->access.extent, &later->access.extent, &address))
            return later;
    }
    return NULL;
}

static void report(struct checker *checker, const struct finished *finished,
                   const struct placed_access *later, const struct sleep *sleep)
{
    const struct operation *first = finished->operation, *second = later->operation;
    struct finding *finding =
        findings_add(&checker->findings, (struct occurrence){RULE_TIMING_ONLY, SEVERITY_WARNING,
                                                             .site = &second->site, .other = &first->site});

    if (!finding)
        return;
    finding->message =
        g_strdup_printf("only timing orders one thread's %s after another's %s on the same buffer",
                        operation_noun(second), operation_noun(first));
    finding->evidence = evidence_name(MIN(finished->placed.access.evidence, later->access.evidence));
    finding->why = g_strdup_printf("the first %s finished while thread %u slept for %u ms, and no lock, join "
                                   "or event links the two; on a "
                                   "slower run they overlap. Unproven: atomics and pipes are not seen; if "
                                   "the thread checks neither after "
                                   "its sleep, the race is real",
                                   operation_noun(first), second->site.thread, sleep->milliseconds);
    finding->fix =
        g_strdup_printf("in place of the sleep, wait for a condition variable, semaphore or future "
                        "that thread %u signals after its %s",
                        finished->wait.thread, call_name(checker, &finished->wait));
    finding->remedy = (struct remedy){REMEDY_SIGNAL, {"signal", "wait"}};
    finding_add_access(checker, finding, later);
    finding_add_access(checker, finding, &finished->placed);
    finding_add_site(finding, "wait", &finished->wait, NULL, NULL);
    finding_set_memory(finding, later->region);
}

static void check_operation(void *state, const struct step *step, struct operation *operation)
{
    struct timing *timing = state;
    const struct sleep *sleep = sleepers_sleep_of(timing->sleepers, step->site.thread);

    if (!sleep || !is_plain_work(operation))
        return;
    for (size_t age = 1; age <= MIN(timing->finished_count, REMEMBERED_ACCESSES); age++) {
        const struct finished *finished =
            &timing->finished[(timing->finished_count - age) % REMEMBERED_ACCESSES];

        if (finished->seen <= sleep->after)
            return;
        if (!sleep_spans(sleep, finished->seen) ||
            finished->operation->site.thread == operation->site.thread ||
            streams_may_be_ordered(timing, finished->operation, operation))
            continue;
        resolve_accesses(timing->checker->model, operation);

        const struct placed_access *later = conflicting_access(operation, &finished->placed);
        if (later) {
            report(timing->checker, finished, later, sleep);
            return;
        }
    }
}

const struct check sleep_sync_check = {
    start,
    {.call = note_call, .operation = check_operation, .completion = note_completion},
    .finish = finish};
