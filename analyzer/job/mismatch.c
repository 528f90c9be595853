#include "analyzer/base/compare.h"
#include "analyzer/job/checks.h"
#include "analyzer/job/grid.h"
#include "analyzer/job/verdict.h"
#include "analyzer/job/words.h"

#include <inttypes.h>

enum {
    MOST_SIDES = 4
};

/* The ranks that gave a call the same arguments. */
struct side {
    const struct collective *call;
    const struct member *caller; /* whose call that is */
    GArray *members;
    uint32_t lowest_rank;
};

static void clear_side(void *side)
{
    g_array_unref(((struct side *)side)->members);
}

/* Of two equal sides, the one with the lowest rank is taken for the rule. */
static int largest_first(const void *left, const void *right)
{
    const struct side *a = left, *b = right;

    return a->members->len != b->members->len ? COMPARE(b->members->len, a->members->len)
                                              : COMPARE(a->lowest_rank, b->lowest_rank);
}

static struct side *side_for(GArray *sides, const struct collective *call, const struct member *caller)
{
    for (unsigned i = 0; i < sides->len; i++)
        if (arguments_agree(&g_array_index(sides, struct side, i).call->arguments, &call->arguments))
            return &g_array_index(sides, struct side, i);
    g_array_append_vals(sides, &(struct side){call, caller, members_new(), UINT32_MAX}, 1);
    return &g_array_index(sides, struct side, sides->len - 1);
}

static GArray *find_sides(const struct communicator *communicator, const struct channel *channel)
{
    GArray *sides = g_array_new(false, false, sizeof(struct side));
    struct kept_call kept = channel_call(channel, channel->first_dissent);

    g_array_set_clear_func(sides, clear_side);
    side_for(sides, kept.collective, member_at(communicator, kept.rank));
    for (unsigned i = 0; i < channel->parties->len; i++) {
        const struct party *party = &g_array_index(channel->parties, struct party, i);
        const struct collective *call = party_call(channel, party, channel->first_dissent);
        const struct member *member = member_at(communicator, party->rank);

        if (!call)
            continue;
        struct side *side = side_for(sides, call, member);

        g_array_append_vals(side->members, member, 1);
        side->lowest_rank =
            MIN(side->lowest_rank, channel->id.kind == TRACE_CHANNEL_SENDS ? party->receives : party->rank);
    }
    g_array_sort(sides, largest_first);
    return sides;
}

static const char *difference(const struct collective_arguments *a, const struct collective_arguments *b)
{
    if (a->kind != b->kind && !trace_is_point_to_point(a->kind))
        return "operation";
    if (a->kind == TRACE_CREATE)
        return "number of ranks";
    if (a->type != b->type)
        return "type";
    if (a->count != b->count)
        return "count";
    return a->root != b->root ? "root" : "reduction";
}

/* Whether one side's next call is what the other makes now, as when that one has left a call out. */
static bool is_one_behind(const struct channel *channel, const struct side *behind, const struct side *ahead)
{
    for (unsigned i = 0; i < channel->parties->len; i++) {
        const struct party *party = &g_array_index(channel->parties, struct party, i);
        const struct collective *next = party->rank == behind->caller->rank
                                            ? party_call(channel, party, channel->first_dissent + 1)
                                            : NULL;

        if (next && arguments_agree(&next->arguments, &ahead->call->arguments))
            return true;
    }
    return false;
}

static char *explain(const struct job *job, const struct channel *channel, const struct side *usual,
                     const struct side *odd)
{
    const struct communicator *communicator = communicator_of(job, channel->id);
    bool odd_is_ahead = is_one_behind(channel, usual, odd),
         usual_is_ahead = is_one_behind(channel, odd, usual);
    GString *why =
        g_string_new("NCCL pairs calls by their order alone, and does not compare their arguments: "
                     "ranks that differ hang, or exchange the wrong data.");

    if (odd_is_ahead && usual_is_ahead) {
        g_string_append(why, " Both make these two calls, in opposite orders.");
    } else if (odd_is_ahead || usual_is_ahead) {
        g_autofree char *ahead = ranks_phrase(job, communicator, (odd_is_ahead ? odd : usual)->members);

        g_string_append_printf(
            why, " The call of %s is the others' next one, so a call may have been skipped.", ahead);
    }
    g_string_append(why, " Later differences there follow from this one, and are not listed.");
    return g_string_free(why, false);
}

static void add_side(struct job *job, struct job_finding *found, const struct communicator *communicator,
                     const char *role, const struct side *side)
{
    job_add_site(found, side->caller->process, role, &side->call->site,
                 arguments_phrase(&side->call->arguments), ranks_phrase(job, communicator, side->members));
}

static char *headline(const struct job *job, const struct channel *channel, const GArray *odd_members,
                      const struct side *usual, const struct side *odd)
{
    const struct communicator *communicator = communicator_of(job, channel->id);
    g_autofree char *name = communicator_phrase(communicator);
    g_autofree char *odd_ranks = ranks_phrase(job, communicator, odd_members);
    g_autofree char *usual_ranks = ranks_phrase(job, communicator, usual->members);
    const char *what = difference(&odd->call->arguments, &usual->call->arguments);

    if (channel->id.kind == TRACE_CHANNEL_SENDS)
        return g_strdup_printf("receive #%" PRIu64 " of %s differs from the send of %s in its %s, on %s",
                               channel->first_dissent, odd_ranks, usual_ranks, what, name);
    return g_strdup_printf("%s %s with %s on the %s of call #%" PRIu64 " on %s", odd_ranks,
                           odd_members->len == 1 ? "disagrees" : "disagree", usual_ranks, what,
                           channel->first_dissent, name);
}

void check_mismatch(struct job *job, const struct channel *channel)
{
    const struct communicator *communicator = communicator_of(job, channel->id);
    struct job_finding *found = job_finding_new(job, RULE_COLLECTIVE_MISMATCH, SEVERITY_ERROR);

    if (!found)
        return;
    g_autoptr(GArray) list = find_sides(communicator, channel);
    g_autoptr(GArray) odd = members_new();
    const struct side *sides = (const void *)list->data;

    add_side(job, found, communicator, "odd", &sides[1]);
    add_side(job, found, communicator, "others", &sides[0]);
    for (unsigned i = 1; i < list->len; i++) {
        g_array_append_vals(odd, sides[i].members->data, sides[i].members->len);
        if (i > 1 && i < MOST_SIDES)
            add_side(job, found, communicator, "odd", &sides[i]);
    }
    job_blame(found, odd);
    found->grid = grid_new(job, channel, channel->first_dissent, odd);
    found->finding->message = headline(job, channel, odd, &sides[0], &sides[1]);
    found->finding->why = explain(job, channel, &sides[0], &sides[1]);
    found->finding->fix = g_strdup(
        channel->id.kind == TRACE_CHANNEL_SENDS
            ? "Give each receive the count and type of its send. If the size varies, send the size first."
            : "Make the same calls in the same order on every rank, with equal arguments. Where a branch or "
              "a "
              "size depends on a rank's own data, let the ranks agree on it first, with an all-reduce.");
}
