#include "analyzer/findings/findings.h"
#include "analyzer/job/checks.h"
#include "analyzer/job/grid.h"
#include "analyzer/job/verdict.h"
#include "analyzer/job/words.h"

/* The first call that a rank has left without making, and who is on which side of it. */
struct unmatched {
    uint64_t sequence;
    GArray *absent, *present; /* struct member */
    bool is_proven;           /* otherwise a signal may have ended a correct job */
};

static bool will_not_come(const struct job *job, const struct attendance *rank)
{
    return rank->is_known && has_left(job, &rank->member);
}

static bool has_long_waited(const struct standstill *standstill)
{
    for (unsigned i = 0; standstill && i < standstill->threads->len; i++)
        if (g_array_index(standstill->threads, struct blocked_thread, i).time_stuck >= LEAST_PATIENCE)
            return true;
    return false;
}

static void take_sides(const struct job *job, const GArray *all, struct unmatched *unmatched)
{
    for (unsigned i = 0; i < all->len; i++) {
        const struct attendance *each = &g_array_index(all, struct attendance, i);
        const struct membership *membership = each->member.membership;
        bool is_present = each->last >= unmatched->sequence;

        if (!is_present && !will_not_come(job, each))
            continue;
        g_array_append_val(is_present ? unmatched->present : unmatched->absent, each->member);
        unmatched->is_proven |= membership && membership->is_destroyed;
        if (is_present)
            unmatched->is_proven |= (each->party && membership && !membership->is_aborted &&
                                     each->party->finished >= unmatched->sequence) ||
                                    has_long_waited(process_of(job, &each->member)->standstill);
    }
}

static void add_ending(const struct job *job, struct job_finding *found,
                       const struct communicator *communicator, const struct member *member)
{
    const struct standstill *standstill = process_of(job, member)->standstill;
    char *rank = rank_phrase(job, communicator, member);

    if (member->membership && member->membership->is_destroyed)
        job_add_site(found, member->process, "ended", &member->membership->ended, NULL, rank);
    else
        job_add_site(found, member->process, "last", standstill ? &standstill->last_call : &(struct site){0},
                     g_strdup("before it exited"), rank);
}

static void describe(const struct job *job, struct job_finding *found, const struct channel *channel,
                     const struct unmatched *unmatched)
{
    const struct communicator *communicator = communicator_of(job, channel->id);
    struct kept_call kept = channel_call(channel, unmatched->sequence);
    const struct collective_arguments *arguments = &kept.collective->arguments;
    g_autofree char *absent = ranks_phrase(job, communicator, unmatched->absent);
    g_autofree char *present = ranks_phrase(job, communicator, unmatched->present);
    g_autofree char *call = call_phrase(communicator, arguments->kind, unmatched->sequence);

    job_add_site(found, member_at(communicator, kept.rank)->process, "call", &kept.collective->site,
                 arguments_phrase(arguments), g_strdup(present));
    add_ending(job, found, communicator, &g_array_index(unmatched->absent, struct member, 0));
    job_blame(found, unmatched->absent);
    found->grid = grid_new(job, channel, unmatched->sequence, unmatched->absent);
    found->finding->message =
        g_strdup_printf("%s ended without matching %s, which %s called", absent, call, present);
    found->finding->why = g_strdup(trace_collective_row(arguments->kind).traits & TRACE_NEEDS_ALL
                                       ? "That call can never finish."
                                       : "A small transfer can finish in NCCL's buffers with nobody to take "
                                         "it. With more data, the same program hangs.");
    found->finding->fix =
        g_strdup("Make the same number of calls on every rank: look for a loop's length, or an early exit, "
                 "that depends on a rank's own data. If the rank failed, its own output says why.");
    if (!unmatched->is_proven)
        finding_downgrade(found->finding,
                          "nobody waited long for the call, so the job may have been cut short");
}

/* A rank that leaves early is missed on each of its communicators, for one reason. */
static bool names_new_process(struct job *job, const GArray *absent)
{
    bool is_new = false;

    for (unsigned i = 0; i < absent->len; i++)
        is_new |= g_hash_table_add(job->left_early,
                                   GUINT_TO_POINTER(g_array_index(absent, struct member, i).process));
    return is_new;
}

void check_unmatched(struct job *job, const struct channel *channel)
{
    g_autoptr(GArray) all = channel_attendance(job, channel), absent = members_new(), present = members_new();
    struct unmatched unmatched = {UINT64_MAX, absent, .present = present};

    for (unsigned i = 0; i < all->len; i++)
        if (will_not_come(job, &g_array_index(all, struct attendance, i)))
            unmatched.sequence = MIN(unmatched.sequence, g_array_index(all, struct attendance, i).last + 1);
    /* The others' rings may have dropped that call, and kept later ones. */
    unmatched.sequence = channel_next_kept(channel, unmatched.sequence);
    if (!unmatched.sequence)
        return;
    take_sides(job, all, &unmatched);
    struct job_finding *found =
        names_new_process(job, absent) ? job_finding_new(job, RULE_MISSING_COLLECTIVE, SEVERITY_ERROR) : NULL;

    if (found)
        describe(job, found, channel, &unmatched);
}
