#include "analyzer/model/order/adhoc_sync.h"

#include "analyzer/model/order/flag_writes.h"
#include "analyzer/model/order/host_functions.h"
#include "analyzer/model/order/local_ranks.h"
#include "analyzer/model/order/polling_kernels.h"

/* A host function or polling kernel in front of one operation, which may wait until the other is done. */
struct blocker {
    struct past *past; /* of the operation behind it; NULL once `order` is final */
    struct poller poller;
    struct operation_mark other;
    struct order order;
};

struct order_query {
    struct order first_answer;
    struct blocker blockers[2];
};

static struct order possibly(enum order_cause cause, struct site site)
{
    return (struct order){MAYBE_ORDERED, cause, .site = site};
}

static struct order likely(enum order_cause cause, struct site site)
{
    return (struct order){MAYBE_ORDERED, cause, .is_likely = true, .site = site};
}

static struct order stronger(struct order a, struct order b)
{
    return b.verdict + b.is_likely > a.verdict + a.is_likely ? b : a;
}

static bool has_unknown_call_since(const struct model *model, tick tick)
{
    return model->unmodelled.site.thread && model->unmodelled.tick >= tick;
}

static enum order_cause cause_of(const struct host_function *function)
{
    return function->is_unknown_call ? BY_UNKNOWN_CALL : BY_HOST_FUNCTION;
}

/* What holds whatever the later side is. Nodes of one replay give the host no turn to poll between them. */
static struct order order_after(struct model *model, const struct operation *earlier, bool host_has_turn)
{
    const struct timeline *timeline = earlier->timeline;
    const struct site *flag;

    if (earlier->tick <= timeline->done)
        return (struct order){.verdict = ORDERED};
    if (earlier->gated)
        return likely(BY_GATE, (struct site){0});
    if (was_announced(model, mark_of(earlier)))
        return likely(BY_SIGNAL, (struct site){0});
    if (earlier->tick <= timeline->waited.tick)
        return likely(timeline->waited_by_function ? BY_FUNCTION_START : BY_UNPROMISED_WAIT,
                      timeline->waited.site);
    if (has_unknown_call_since(model, earlier->tick))
        return possibly(BY_UNKNOWN_CALL, model->unmodelled.site);
    if (host_has_turn && (flag = watched_flag_after(model, mark_of(earlier))))
        return possibly(BY_POLLED_FLAG, *flag);
    return (struct order){.verdict = UNORDERED};
}

struct order order_before_host(struct model *model, const struct operation *operation)
{
    return order_after(model, operation, true);
}

/* What comes before both sides cannot wait for either. */
static bool may_be_blocked(struct model *model, const struct operation *held, const struct operation *other)
{
    return host_function_before(model, &held->past->clock, &other->past->clock) ||
           poller_before(model, held, other).timeline;
}

static struct order order_by_collective(const struct model *model, const struct operation *earlier,
                                        const struct operation *later)
{
    const struct operation *between = collective_between(model, earlier, later);

    if (between && precedes_collective(model, earlier))
        return likely(BY_COLLECTIVE, between->site);
    /* With a thread for each GPU, the other side's call may be yet to come. */
    between = between ? between : collective_between(model, later, earlier);
    if (between && earlier->site.thread != later->site.thread)
        return possibly(BY_COLLECTIVE, between->site);
    return (struct order){.verdict = UNORDERED};
}

struct order order_of(struct model *model, const struct operation *earlier, const struct operation *later)
{
    if (earlier->timeline == later->timeline ||
        earlier->tick <= clock_knows(&later->past->clock, earlier->timeline))
        return (struct order){.verdict = ORDERED};
    if (later->gated)
        return likely(BY_GATE, (struct site){0});
    if (later->tick <= later->timeline->signalled)
        return likely(BY_SIGNAL, (struct site){0});

    struct order order = stronger(order_after(model, earlier, !in_one_replay(earlier, later)),
                                  order_by_collective(model, earlier, later));
    order.may_change =
        !order.is_likely && (may_be_blocked(model, later, earlier) || may_be_blocked(model, earlier, later));
    return order;
}

struct order order_of_conflict(struct model *model, const struct conflict *conflict)
{
    if (is_atomic_or_may_be(conflict->earlier) && is_atomic_or_may_be(conflict->later))
        return likely(BY_ATOMICS, (struct site){0});
    return order_of(model, conflict->earlier->operation, conflict->later->operation);
}

/* Whatever holds the operation back may be waiting for this very access. */
struct order order_of_cpu_access(struct model *model, const struct placed_access *placed)
{
    const struct operation *operation = placed->operation;
    const struct host_function *function =
        host_function_before(model, &operation->past->clock, &(struct clock){0});

    if (function)
        return likely(cause_of(function), function->site);
    if (is_atomic_or_may_be(placed) || operation->footprint_flags & (FOOTPRINT_POLLS | FOOTPRINT_SIGNALS))
        return likely(BY_ATOMICS, (struct site){0});

    struct poller poller = poller_before(model, operation, NULL);
    return poller.timeline ? likely(BY_POLLING_KERNEL, poller.launch.site)
                           : order_before_host(model, operation);
}

static struct blocker blocker_of(struct model *model, const struct operation *held,
                                 const struct operation *other)
{
    if (!may_be_blocked(model, held, other))
        return (struct blocker){0};

    struct blocker blocker = {past_ref(held->past), poller_before(model, held, other),
                              .other = mark_of(other)};
    if (blocker.poller.timeline)
        look_for_release(model, other);
    return blocker;
}

struct order_query *order_query_new(struct model *model, const struct conflict *conflict)
{
    const struct operation *earlier = conflict->earlier->operation, *later = conflict->later->operation;
    struct order_query query = {order_of_conflict(model, conflict),
                                {blocker_of(model, later, earlier), blocker_of(model, earlier, later)}};

    query.first_answer.may_change = false;
    model->adhoc.open_queries++;
    model->adhoc.polling_queries += query.blockers[0].poller.timeline || query.blockers[1].poller.timeline;
    return g_memdup2(&query, sizeof query);
}

/* Nothing blocks any more, and the host had not seen the other side finish. */
static struct order order_on_release(struct model *model, const struct blocker *blocker)
{
    if (blocker->poller.timeline)
        return possibly(BY_POLLING_KERNEL, blocker->poller.launch.site);
    if (has_unknown_call_since(model, blocker->other.tick))
        return possibly(BY_UNKNOWN_CALL, model->unmodelled.site);

    /* No guard logs what a host function reads. */
    const struct site *flag = flag_after(model, blocker->other);
    return flag ? possibly(BY_POLLED_FLAG, *flag) : (struct order){.verdict = UNORDERED};
}

/* A function that starts only after the other side is done has nothing to wait for, whether it would or not.
 */
static struct order order_by_blocker(struct model *model, const struct blocker *blocker, bool is_last)
{
    const struct poller *poller = &blocker->poller;
    const struct host_function *function =
        host_function_before(model, &blocker->past->clock, &(struct clock){0});
    bool is_polling = poller->timeline && !was_awaited(poller->timeline, poller->launch.tick);
    bool is_running = function && function->has_started && host_function_ends_are_recorded(model);
    bool other_is_done = was_awaited(blocker->other.timeline, blocker->other.tick);

    if (poller->timeline && (may_release_poller(blocker->other) || (other_is_done && is_polling)))
        return likely(BY_POLLING_KERNEL, poller->launch.site);
    if (other_is_done && is_running)
        return likely(BY_HOST_FUNCTION, function->site);
    if (was_announced(model, blocker->other))
        return likely(BY_SIGNAL, (struct site){0});
    if (!function && !is_polling)
        return order_on_release(model, blocker);

    struct order order = function ? possibly(cause_of(function), function->site)
                                  : possibly(BY_POLLING_KERNEL, poller->launch.site);
    order.may_change = !other_is_done && !is_last;
    return order;
}

bool order_query_settle(struct model *model, struct order_query *query, bool trace_has_ended,
                        struct order *order)
{
    struct blocker *blockers = query->blockers;

    for (struct blocker *blocker = blockers; blocker < blockers + 2; blocker++) {
        if (blocker->past)
            blocker->order = order_by_blocker(model, blocker, trace_has_ended);
        if (!blocker->order.may_change)
            g_clear_pointer(&blocker->past, past_unref);
    }
    if (blockers[0].past || blockers[1].past)
        return false;
    *order = stronger(query->first_answer, stronger(blockers[0].order, blockers[1].order));
    model->adhoc.open_queries--;
    model->adhoc.polling_queries -= blockers[0].poller.timeline || blockers[1].poller.timeline;
    g_free(query);
    return true;
}
