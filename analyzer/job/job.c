#include "analyzer/findings/findings.h"
#include "analyzer/job/checks.h"
#include "analyzer/job/verdict.h"
#include "analyzer/job/words.h"

#include <inttypes.h>

static void free_communicator(void *data)
{
    struct communicator *communicator = data;

    table_clear(&communicator->by_rank);
    g_array_unref(communicator->members);
    g_free(communicator);
}

struct job *job_new(enum job_scope scope)
{
    struct job *job = g_new(struct job, 1);

    *job = (struct job){scope, g_ptr_array_new_with_free_func((GDestroyNotify)process_summary_free),
                        g_ptr_array_new_with_free_func(free_communicator),
                        .communicators_by_identity = table_new(NULL)};
    job->left_early = g_hash_table_new(NULL, NULL);
    channels_init(job);
    verdict_init(&job->verdict);
    return job;
}

void job_free(struct job *job)
{
    verdict_free(&job->verdict);
    g_hash_table_unref(job->left_early);
    table_clear(&job->channels);
    table_clear(&job->communicators_by_identity);
    g_ptr_array_unref(job->communicators);
    g_ptr_array_unref(job->processes);
    g_free(job);
}

static void add_member(struct communicator *communicator, struct member member)
{
    g_array_append_val(communicator->members, member);
    table_set(&communicator->by_rank, member.rank, GUINT_TO_POINTER(communicator->members->len));
}

static bool are_one_process(const struct process_summary *a, const struct process_summary *b)
{
    return a != b && a->pid == b->pid && a->start_time == b->start_time && g_str_equal(a->host, b->host);
}

/* False if another copy of the same trace has been added, as a raw one beside its packed form. */
static bool join(struct job *job, unsigned process, const struct membership *membership)
{
    struct communicator *communicator = table_get(&job->communicators_by_identity, membership->communicator);

    if (!communicator) {
        communicator = g_new(struct communicator, 1);
        *communicator = (struct communicator){membership->communicator, membership->size, members_new(),
                                              .by_rank = table_new(NULL)};
        g_ptr_array_add(job->communicators, communicator);
        table_set(&job->communicators_by_identity, membership->communicator, communicator);
    }
    const struct member *holder = member_at(communicator, membership->rank);

    if (holder && are_one_process(process_of(job, holder), job_process_at(job, process)))
        return false;
    communicator->is_claimed_twice |= holder != NULL;
    add_member(communicator, (struct member){membership->rank, process, membership});
    return true;
}

void job_add(struct job *job, struct process_summary *summary)
{
    bool is_new = true;

    g_ptr_array_add(job->processes, summary);
    for (unsigned i = 0; i < summary->memberships->len; i++)
        is_new &=
            join(job, job->processes->len - 1, &g_array_index(summary->memberships, struct membership, i));
    for (unsigned i = 0; is_new && i < summary->logs->len; i++)
        channels_add(job, summary->logs->pdata[i]);
    g_ptr_array_set_size(summary->logs, 0);
    if (!is_new)
        g_clear_pointer(&summary->standstill, standstill_free);
}

const struct process_summary *job_process(const struct job *job, unsigned process)
{
    return job_process_at(job, process);
}

static bool is_creating(const struct process_summary *process, const struct communicator *communicator)
{
    for (unsigned i = 0; process->standstill && i < process->standstill->calls->len; i++) {
        const struct unfinished_call *call =
            &g_array_index(process->standstill->calls, struct unfinished_call, i);

        if (call->channel.communicator == communicator->identity &&
            call->collective.arguments.kind == TRACE_CREATE)
            return true;
    }
    return false;
}

/*
 * A rank that has not begun to create a communicator has no record of it. If the others are still creating
 * one that spans the job, and numbers its ranks as the launcher does, that rank's process is known all the
 * same.
 */
static bool awaits_job_ranks(const struct job *job, const struct communicator *communicator)
{
    bool is_awaited = false;

    for (unsigned i = 0; i < communicator->members->len; i++) {
        const struct member *member = &g_array_index(communicator->members, struct member, i);
        const struct process_summary *process = process_of(job, member);

        if (process->rank != member->rank || process->job_size != communicator->size)
            return false;
        is_awaited |= is_creating(process, communicator);
    }
    return is_awaited;
}

/* A rank's helper processes inherit its number, and exit before it. So those that have not exited come first.
 */
static void find_latecomers(const struct job *job, struct communicator *communicator)
{
    for (unsigned i = 0; i < 2 * job->processes->len; i++) {
        unsigned place = i % job->processes->len;
        const struct process_summary *process = job_process_at(job, place);

        if ((process->state != PROCESS_EXITED || i != place) && process->has_rank &&
            process->job_size == communicator->size && process->rank < communicator->size &&
            !member_at(communicator, process->rank))
            add_member(communicator, (struct member){process->rank, place, NULL});
    }
}

static void name_ranks(const struct job *job, struct communicator *communicator)
{
    g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);

    communicator->has_job_ranks = true;
    for (unsigned i = 0; i < communicator->members->len; i++) {
        const struct process_summary *process =
            process_of(job, &g_array_index(communicator->members, struct member, i));

        communicator->has_job_ranks &=
            process->has_rank && g_hash_table_add(ranks, GUINT_TO_POINTER(process->rank));
    }
}

static void review_communicators(struct job *job)
{
    bool some_are_claimed_twice = false;

    for (unsigned i = 0; i < job->communicators->len; i++) {
        struct communicator *communicator = job->communicators->pdata[i];

        name_ranks(job, communicator);
        if (communicator->has_job_ranks && communicator->members->len < communicator->size &&
            awaits_job_ranks(job, communicator))
            find_latecomers(job, communicator);
        some_are_claimed_twice |= communicator->is_claimed_twice;
    }
    if (some_are_claimed_twice)
        job_add_gap(job, "collectives",
                    g_strdup("collectives of communicators in which two processes hold one rank"),
                    "give each run a folder of its own");
}

static bool may_be_misnumbered(const struct job *job, const struct channel *channel)
{
    g_autoptr(GArray) all = channel_attendance(job, channel);

    for (unsigned i = 0; i < all->len; i++)
        if (process_of(job, &g_array_index(all, struct attendance, i).member)->unrecorded_collectives)
            return true;
    return false;
}

static bool has_untimed_wait(const struct job *job)
{
    for (unsigned i = 0; i < job->processes->len; i++) {
        const struct process_summary *process = job_process_at(job, i);

        if (process->state != PROCESS_EXITED && process->standstill && process->standstill->is_untimed &&
            process->standstill->threads->len)
            return true;
    }
    return false;
}

static void check_waits(struct job *job)
{
    unsigned before = job->verdict.findings->len;
    struct wait_graph *graph = wait_graph_new(job, false);

    check_deadlocks(job, graph);
    check_stalls(job, graph);
    wait_graph_free(graph);
    if (job->verdict.findings->len > before)
        return;
    graph = wait_graph_new(job, true);
    check_deadlocks(job, graph);
    wait_graph_free(graph);
}

const struct job_verdict *job_judge(struct job *job)
{
    g_autoptr(GPtrArray) channels = channels_sorted(job);

    review_communicators(job);
    check_missing_ranks(job);
    check_process_races(job);
    for (unsigned i = 0; i < channels->len; i++) {
        struct channel *channel = channels->pdata[i];
        unsigned before = job->verdict.findings->len;

        if (channel->first_dissent)
            check_mismatch(job, channel);
        else
            check_unmatched(job, channel);
        if (job->verdict.findings->len > before && may_be_misnumbered(job, channel))
            finding_downgrade(((struct job_finding *)job->verdict.findings->pdata[before])->finding,
                              "some of NCCL's kernels have no recorded call, which may shift the numbers");
    }
    check_waits(job);
    if (has_untimed_wait(job))
        job_add_gap(job, "wait-times",
                    g_strdup("how long ranks waited for collectives: their traces have no heartbeat"), NULL);
    if (job->omitted_findings)
        job_add_gap(job, "collectives",
                    g_strdup_printf("the lines of %" PRIu64 " more findings like those listed",
                                    job->omitted_findings),
                    NULL);
    return &job->verdict;
}
