#include "analyzer/findings/findings.h"
#include "analyzer/job/checks.h"
#include "analyzer/job/grid.h"
#include "analyzer/job/verdict.h"
#include "analyzer/job/words.h"

/* The lowest last call among the ranks, if all of them ended in good order; else UINT64_MAX. */
static uint64_t fewest_calls(const struct job *job, const GArray *all)
{
    uint64_t fewest = UINT64_MAX;

    for (unsigned i = 0; i < all->len; i++) {
        const struct attendance *each = &g_array_index(all, struct attendance, i);

        if (!has_left(job, &each->member))
            return UINT64_MAX;
        if (each->is_known)
            fewest = MIN(fewest, each->last);
    }
    return fewest;
}

static void describe(struct job *job, struct job_finding *found, const struct channel *channel,
                     uint64_t sequence, const GArray *absent, const GArray *present)
{
    const struct communicator *communicator = communicator_of(job, channel->id);
    struct kept_call kept = channel_call(channel, sequence);
    const struct member *first = &g_array_index(absent, struct member, 0);
    g_autofree char *who = ranks_phrase(job, communicator, absent);
    g_autofree char *others = ranks_phrase(job, communicator, present);
    g_autofree char *call = call_phrase(communicator, kept.collective->arguments.kind, sequence);

    job_add_site(found, member_at(communicator, kept.rank)->process, "call", &kept.collective->site,
                 arguments_phrase(&kept.collective->arguments), g_strdup(others));
    if (first->membership)
        job_add_site(found, first->process, "ended", &first->membership->ended, NULL,
                     rank_phrase(job, communicator, first));
    job_blame(found, absent);
    found->grid = grid_new(job, channel, sequence, absent);
    found->finding->message =
        g_strdup_printf("%s ended without matching %s, which %s called", who, call, others);
    found->finding->why =
        g_strdup("A small send or broadcast can finish in NCCL's buffers with nobody to take "
                 "it. With more data, the same program hangs.");
    found->finding->fix = g_strdup(FIX_MISSING_CALL);
}

bool check_unmatched(struct job *job, const struct channel *channel)
{
    g_autoptr(GArray) all = channel_attendance(job, channel);
    g_autoptr(GArray) absent = members_new(), present = members_new();
    uint64_t fewest = fewest_calls(job, all);
    bool was_meant = false;

    if (channel->id.kind == TRACE_CHANNEL_SETUP || fewest == UINT64_MAX ||
        !channel_call(channel, fewest + 1).collective)
        return false;
    for (unsigned i = 0; i < all->len; i++) {
        const struct attendance *each = &g_array_index(all, struct attendance, i);

        if (each->last > fewest) {
            g_array_append_val(present, each->member);
            was_meant |= each->party->finished > fewest || each->member.membership->is_destroyed;
        } else if (each->is_known) {
            g_array_append_val(absent, each->member);
        }
    }
    struct job_finding *found = job_finding_new(job, RULE_MISSING_COLLECTIVE, SEVERITY_ERROR);

    if (found)
        describe(job, found, channel, fewest + 1, absent, present);
    if (found && !was_meant)
        finding_downgrade(found->finding, "nobody waited for the call, so the job may have been cut short");
    return true;
}
