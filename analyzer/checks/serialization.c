/* A call that keeps the streams before and after it from running together. */
#include "analyzer/checks/check.h"
#include "analyzer/findings/messages.h"

struct overlap_state {
    struct checker *checker;
    struct operation_mark last;
    struct {
        struct site site; /* no thread if there is none */
        enum rule_id rule;
        struct stream_label held_back_by;
    } barrier;
};

static bool is_running(struct operation_mark mark)
{
    return is_unfinished(mark) && mark.tick > mark.timeline->waited.tick;
}

static void raise_barrier(struct overlap_state *state, enum rule_id rule, struct site site)
{
    state->barrier.rule = rule;
    state->barrier.site = site;
    state->barrier.held_back_by = state->last.stream;
}

static bool inspect_call(void *data, const struct step *step)
{
    struct overlap_state *state = data;
    enum trace_op op = step_op(step);

    if (!call_succeeded(step->call))
        return false;
    if (op_is(op, OP_SYNCHRONIZES))
        state->barrier.site.thread = 0;
    else if (op == TRACE_OP_FREE && !step->stream && step->call->memory.address && is_running(state->last))
        raise_barrier(state, RULE_HIDDEN_WAIT, step->site);
    return false;
}

static void report(const struct overlap_state *state, const struct operation *operation)
{
    struct checker *checker = state->checker;
    const struct site *site = &state->barrier.site;
    struct finding *finding = findings_add(
        &checker->findings, (struct occurrence){state->barrier.rule, SEVERITY_NOTE, .site = site});

    if (!finding)
        return;

    g_autofree char *before = stream_name(&state->barrier.held_back_by);
    g_autofree char *after = stream_name(&operation->stream);
    bool is_legacy = state->barrier.rule == RULE_LEGACY_STREAM_BARRIER;
    finding->message =
        g_strdup_printf("%s keeps %s and %s from running together", call_name(checker, site), before, after);
    finding->why = g_strdup(
        is_legacy ? "work on the legacy default stream waits for every blocking stream, and they for it"
                  : "it waits for all work on the device");
    finding->fix = g_strdup(
        is_legacy ? "use the asynchronous form of the call on a stream of its own, or create the streams "
                    "non-blocking and order them with events"
                  : "keep the buffer and reuse it, or use cudaMallocAsync and cudaFreeAsync");
    finding_add_site(finding, "call", site, NULL, NULL);
    finding_add_site(finding, "delays", &operation->site, NULL, stream_place(&operation->stream));
}

static void check_operation(void *data, const struct step *step, struct operation *operation)
{
    struct overlap_state *state = data;
    const struct stream_label *before = &state->barrier.held_back_by, *stream = &operation->stream;

    if (!is_plain_work(operation))
        return;
    if (stream->kind == STREAM_LEGACY) {
        if (is_running(state->last) && is_blocking(&state->last.stream) &&
            state->last.stream.context == stream->context)
            raise_barrier(state, RULE_LEGACY_STREAM_BARRIER, step->site);
    } else if (state->barrier.site.thread) {
        bool is_held = state->barrier.rule == RULE_HIDDEN_WAIT || is_blocking(stream);

        if (is_held && before->context == stream->context && before->number != stream->number)
            report(state, operation);
        state->barrier.site.thread = 0;
    }
    state->last = mark_of(operation);
}

static void *start(struct checker *checker)
{
    return g_memdup2(&(struct overlap_state){.checker = checker}, sizeof(struct overlap_state));
}

const struct check serialization_check = {start, .observer.operation = check_operation,
                                          .inspect_call = inspect_call, .finish = g_free};
