#include "analyzer/checks/holds.h"

#include "analyzer/checks/host_flags.h"
#include "analyzer/model/order/host_functions.h"

/* What comes before both sides cannot wait for either. */
static bool is_behind_function(const struct model *model, const struct operation *held,
                               const struct operation *other)
{
    return host_function_before(model, &held->past->clock, &other->past->clock);
}

bool may_hold_for(struct checker *checker, const struct operation *held, const struct operation *other)
{
    return is_behind_function(checker->model, held, other) || poller_before(checker, held, other).timeline;
}

struct hold hold_of(struct checker *checker, const struct operation *held, const struct operation *other)
{
    struct poller poller = poller_before(checker, held, other);

    if (!poller.timeline && !is_behind_function(checker->model, held, other))
        return (struct hold){.outcome = HOLD_DID_NOT_WAIT};
    return (struct hold){HOLD_UNDECIDED, past_ref(held->past), poller, .other = mark_of(other)};
}

/* Nothing holds it any more, and the host had not seen the other side finish. */
static enum hold_outcome outcome_of_release(struct checker *checker, struct hold *hold)
{
    if (hold->poller.timeline) {
        hold->cause = hold->poller.launch.site;
        return HOLD_MAY_WAIT;
    }

    /* No guard logs what a host function reads. */
    const struct site *writer = flag_after(checker, hold->other);
    if (!writer)
        return HOLD_DID_NOT_WAIT;
    hold->cause = *writer;
    return HOLD_MAY_HAVE_POLLED;
}

/* A function that starts only after the other side is done has nothing to wait for, whether it would or not.
 */
static enum hold_outcome outcome_of(struct checker *checker, struct hold *hold, bool is_last)
{
    const struct host_function *function =
        host_function_before(checker->model, &hold->past->clock, &(struct clock){0});
    bool is_polling = hold->poller.timeline && !was_awaited(hold->poller.timeline, hold->poller.launch.tick);
    bool is_running = function && function->has_started && host_function_ends_are_recorded(checker->model);
    bool other_is_done = was_awaited(hold->other.timeline, hold->other.tick);

    if (was_announced(checker, hold->other) || (other_is_done && (is_polling || is_running)))
        return HOLD_WAITED;
    if (!function && !is_polling)
        return outcome_of_release(checker, hold);
    hold->cause = function ? function->site : hold->poller.launch.site;
    return other_is_done || is_last ? HOLD_MAY_WAIT : HOLD_UNDECIDED;
}

void hold_update(struct checker *checker, struct hold *hold, bool is_last)
{
    if (hold->outcome != HOLD_UNDECIDED)
        return;
    hold->outcome = outcome_of(checker, hold, is_last);
    if (hold->outcome != HOLD_UNDECIDED)
        g_clear_pointer(&hold->past, past_unref);
}

void doubt_for_hold(struct checker *checker, struct finding *finding, const struct hold *hold)
{
    if (hold->outcome == HOLD_MAY_HAVE_POLLED)
        doubt_for_poll(checker, finding, &hold->cause);
    if (hold->outcome != HOLD_MAY_WAIT)
        return;
    finding_add_site(finding, "holds", &hold->cause, NULL, NULL);
    finding_downgrade(
        finding,
        "one of the two is queued behind %s; unless that waits until the other is done, the race is real",
        hold->cause.kernel ? "a kernel that waits for a flag in memory" : "a host function");
}
