/* The verdicts on random jobs, against what a simulator makes of them. A row's number is its seed. */
#include "tests/analyzer/job/simulator.h"

enum {
    SEEDS = 150,
    CALLS = 12
};

static unsigned below(GRand *random, unsigned end)
{
    return g_rand_int_range(random, 0, (int)end);
}

static void add_step(struct simulated_rank *rank, struct simulated_step step)
{
    rank->steps[rank->count++] = step;
}

static void add_call_to(struct simulated_rank *rank, GRand *random, struct trace_collective call)
{
    unsigned stream = below(random, SIMULATED_STREAMS);

    call.stream = STREAM_A + stream;
    add_step(rank, (struct simulated_step){CALL_NCCL, stream, .call = call});
    if (!below(random, 3))
        add_step(rank, (struct simulated_step){WAIT_FOR_STREAM, .stream = stream});
}

/* All ranks follow one global order, so it is correct. With few counts, a shifted call often still agrees. */
static struct simulation correct_job(GRand *random, unsigned counts)
{
    struct simulation job = {.size = 2 + below(random, SIMULATED_RANKS - 1)};

    for (unsigned i = 0; i < CALLS; i++) {
        unsigned from = below(random, job.size), to = (from + 1 + below(random, job.size - 1)) % job.size;
        struct trace_collective call = {.count = 1 + below(random, counts), .communicator = WORLD};
        bool is_transfer = !below(random, 3);

        call.communicator += is_transfer ? 0 : below(random, 2);
        for (unsigned rank = 0; rank < job.size; rank++) {
            call.kind = !is_transfer ? TRACE_ALL_REDUCE : rank == from ? TRACE_SEND : TRACE_RECEIVE;
            call.peer = is_transfer ? (int)(from + to - rank) : 0;
            if (!is_transfer || rank == from || rank == to)
                add_call_to(&job.ranks[rank], random, call);
        }
    }
    for (unsigned i = 0; i < job.size * SIMULATED_STREAMS; i++)
        add_step(&job.ranks[i % job.size], (struct simulated_step){WAIT_FOR_STREAM, .stream = i / job.size});
    return job;
}

static void plant_mistake(struct simulation *job, GRand *random)
{
    struct simulated_rank *rank = &job->ranks[below(random, job->size)];
    struct simulated_step *one = &rank->steps[below(random, rank->count - SIMULATED_STREAMS)];
    struct simulated_step *other = &rank->steps[below(random, rank->count - SIMULATED_STREAMS)], first = *one;

    switch (below(random, 6)) {
    case 0:
        one->call.count++;
        break;
    case 1:
        one->action = WAIT_FOR_STREAM;
        break;
    case 2:
        one->action = SLEEP_FOR_EVER;
        break;
    default:
        *one = *other;
        *other = first;
    }
}

/* Rings wrap at random only with `wraps`. */
static void write_traces(const struct simulation *job, uint64_t time, GRand *wraps)
{
    new_job(job->size);
    for (unsigned own = 0; own < job->size; own++) {
        const struct simulated_rank *rank = &job->ranks[own];
        unsigned wrap_at = wraps ? below(wraps, MOST_STEPS / 3) : MOST_STEPS;

        begin_rank(own);
        for (unsigned at = 0; at < rank->next; at++) {
            if (rank->steps[at].action == CALL_NCCL)
                nccl_call(rank->steps[at].call);
            else
                sync_stream(STREAM_A + rank->steps[at].stream);
            if (at == wrap_at)
                wrap_here();
        }
        if (is_blocked(rank))
            never_returns(sync_stream(STREAM_A + rank->steps[rank->next].stream));
        if (rank->next == rank->count)
            rank_exits();
        else
            rank_is_killed(time);
    }
}

/* Two seconds are enough for a thread's wait to count towards a deadlock. */
REPEATED_TEST(a_correct_job_is_clean_wherever_it_is_killed_and_its_rings_wrap, SEEDS)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(row);
    struct simulation job = correct_job(random, 5);

    simulate(&job, random, below(random, 3 * CALLS * job.size));
    write_traces(&job, 2 * SECONDS, row % 2 ? random : NULL);
    assert_job_findings(CLEAN);
}

static void assert_only_free_ranks_are_blamed(const struct simulation *job, json_t *report)
{
    json_t *finding, *rank;
    size_t i, j;

    json_array_foreach (json_at(report, "findings"), i, finding)
        json_array_foreach (json_at(finding, "ranks"), j, rank)
            ck_assert(!is_blocked(&job->ranks[json_integer_value(rank)]));
}

REPEATED_TEST(a_job_with_a_mistake_gets_the_simulators_verdict, SEEDS)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(row);
    struct simulation job = correct_job(random, row % 3 ? 1 : 3);
    bool hangs = false;

    plant_mistake(&job, random);
    simulate(&job, random, UINT_MAX);
    write_traces(&job, 60 * SECONDS, NULL);
    for (unsigned rank = 0; rank < job.size; rank++)
        hangs |= is_blocked(&job.ranks[rank]);
    json_t *report = report_on_job_traces();
    const char *found = findings_without_notes(report);

    ck_assert_msg(!strstr(found, MISMATCH) == !ranks_disagree(&job), "%s", found);
    if (ranks_disagree(&job))
        return;
    ck_assert_msg(!strstr(found, DEADLOCK) == !is_deadlocked(job), "%s", found);
    ck_assert_msg(!strstr(found, "missing-collective") == !has_left_early(&job), "%s", found);
    ck_assert_msg(!*found == !(hangs || has_left_early(&job) || is_deadlocked(job)), "%s", found);
    if (!is_deadlocked(job))
        assert_only_free_ranks_are_blamed(&job, report);
}
