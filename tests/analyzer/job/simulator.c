#include "tests/analyzer/job/simulator.h"

static bool is_call(const struct simulated_rank *rank, unsigned at)
{
    return at < rank->next && rank->steps[at].action == CALL_NCCL;
}

/* Of the calls before `end`. */
static bool stream_is_idle(const struct simulated_rank *rank, unsigned stream, unsigned end)
{
    for (unsigned at = 0; at < end; at++)
        if (is_call(rank, at) && rank->steps[at].stream == stream && !rank->steps[at].is_finished)
            return false;
    return true;
}

bool is_blocked(const struct simulated_rank *rank)
{
    const struct simulated_step *step = &rank->steps[rank->next];

    return rank->next < rank->count && step->action == WAIT_FOR_STREAM &&
           !stream_is_idle(rank, step->stream, rank->next);
}

static bool is_like(const struct trace_collective *call, const struct trace_collective *wanted)
{
    if (!trace_is_point_to_point(call->kind) && !trace_is_point_to_point(wanted->kind))
        return call->communicator == wanted->communicator;
    return call->kind == wanted->kind && call->peer == wanted->peer;
}

static bool involves(const struct trace_collective *call, unsigned own, unsigned other)
{
    return other != own && (!trace_is_point_to_point(call->kind) || call->peer == (int)other);
}

/* The place of the call of `other` that belongs to call `at` of `own`; -1 if it has not been made. */
static int counterpart(const struct simulation *job, unsigned own, unsigned at, unsigned other)
{
    struct trace_collective wanted = job->ranks[own].steps[at].call;
    int earlier = 0;

    for (unsigned i = 0; i < at; i++)
        earlier += is_call(&job->ranks[own], i) && is_like(&job->ranks[own].steps[i].call, &wanted);
    if (trace_is_point_to_point(wanted.kind)) {
        wanted.kind = wanted.kind == TRACE_SEND ? TRACE_RECEIVE : TRACE_SEND;
        wanted.peer = (int)own;
    }
    for (unsigned i = 0; i < job->ranks[other].next; i++)
        if (is_call(&job->ranks[other], i) && is_like(&job->ranks[other].steps[i].call, &wanted) &&
            !earlier--)
            return (int)i;
    return -1;
}

static bool has_started(const struct simulated_rank *rank, unsigned at)
{
    return stream_is_idle(rank, rank->steps[at].stream, at);
}

static bool can_finish(const struct simulation *job, unsigned own, unsigned at)
{
    const struct simulated_rank *rank = &job->ranks[own];

    if (!is_call(rank, at) || rank->steps[at].is_finished || !has_started(rank, at))
        return false;
    for (unsigned other = 0; other < job->size; other++) {
        if (!involves(&rank->steps[at].call, own, other))
            continue;
        int theirs = counterpart(job, own, at, other);

        if (theirs < 0 ? !job->ranks[other].is_unpredictable : !has_started(&job->ranks[other], theirs))
            return false;
    }
    return true;
}

static bool finish_one(struct simulation *job, unsigned own)
{
    for (unsigned at = 0; at < job->ranks[own].next; at++)
        if (can_finish(job, own, at))
            return job->ranks[own].steps[at].is_finished = true;
    return false;
}

static bool take_step(struct simulated_rank *rank)
{
    if (rank->next == rank->count || rank->steps[rank->next].action == SLEEP_FOR_EVER || is_blocked(rank))
        return false;
    rank->next++;
    return true;
}

void simulate(struct simulation *job, GRand *random, unsigned most_moves)
{
    for (bool has_moved = true; has_moved && most_moves; most_moves--) {
        unsigned first = g_rand_int_range(random, 0, (int)(2 * job->size));

        has_moved = false;
        for (unsigned i = first; !has_moved && i < first + 2 * job->size; i++)
            has_moved =
                i % 2 ? finish_one(job, i / 2 % job->size) : take_step(&job->ranks[i / 2 % job->size]);
    }
}

bool ranks_disagree(const struct simulation *job)
{
    for (unsigned own = 0; own < job->size; own++) {
        for (unsigned at = 0; at < job->ranks[own].next; at++) {
            const struct trace_collective *call = &job->ranks[own].steps[at].call;

            for (unsigned other = 0; is_call(&job->ranks[own], at) && other < job->size; other++) {
                int theirs = involves(call, own, other) ? counterpart(job, own, at, other) : -1;

                if (theirs >= 0 && job->ranks[other].steps[theirs].call.count != call->count)
                    return true;
            }
        }
    }
    return false;
}

bool has_left_early(const struct simulation *job)
{
    for (unsigned own = 0; own < job->size; own++)
        for (unsigned at = 0; at < job->ranks[own].next; at++)
            for (unsigned other = 0; is_call(&job->ranks[own], at) && other < job->size; other++)
                if (job->ranks[other].next == job->ranks[other].count &&
                    involves(&job->ranks[own].steps[at].call, own, other) &&
                    counterpart(job, own, at, other) < 0)
                    return true;
    return false;
}

/* It is, if some call stays stuck even when every rank that is free to go on does whatever is needed. */
bool is_deadlocked(struct simulation job)
{
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (unsigned own = 0; own < job.size; own++) {
            struct simulated_rank *rank = &job.ranks[own];

            has_moved |= finish_one(&job, own) || (!rank->is_unpredictable && !is_blocked(rank));
            rank->is_unpredictable |= !is_blocked(rank);
        }
    }
    for (unsigned own = 0; own < job.size; own++)
        for (unsigned stream = 0; stream < SIMULATED_STREAMS; stream++)
            if (!stream_is_idle(&job.ranks[own], stream, job.ranks[own].next))
                return true;
    return false;
}
