#include "analyzer/job/stall_messages.h"

#include "analyzer/job/grid.h"
#include "analyzer/job/verdict.h"
#include "analyzer/job/words.h"

enum {
    MOST_STATES = 4
};

static char *describe_state(const struct stalls *stalls, const struct culprit *culprit)
{
    const struct process_summary *process = process_of(stalls->job, &culprit->member);
    const struct standstill *standstill = process->standstill;
    double ago = in_seconds(time_between(standstill->last_call_time, standstill->time));

    if (culprit->cause == CAUSE_BUSY_GPU)
        return g_strdup("not finished");
    if (standstill->last_call_is_open)
        return g_strdup_printf("not returned after %.1f s", ago);
    return g_strdup_printf("%.1f s before %s", ago,
                           standstill->gave_up                 ? "it aborted"
                           : process->state == PROCESS_EXITED  ? "it exited"
                           : process->state == PROCESS_RUNNING ? "now"
                                                               : "its trace ends");
}

/* Ranks that stand at the same place share a site. */
static void add_states(const struct stalls *stalls, struct job_finding *found,
                       const struct communicator *communicator, const struct culprit *culprits,
                       unsigned count)
{
    for (unsigned first = 0, end = 0, states = 0; first < count && states < MOST_STATES;
         first = end, states++) {
        g_autoptr(GArray) alike = members_new();

        for (; end < count && culprits[end].state == culprits[first].state; end++)
            g_array_append_val(alike, culprits[end].member);
        job_add_site(found, culprits[first].member.process,
                     culprits[first].cause == CAUSE_BUSY_GPU ? "ahead" : "last", culprits[first].site,
                     describe_state(stalls, &culprits[first]),
                     ranks_phrase(stalls->job, communicator, alike));
    }
}

/* Adds the collective and the thread that waits for it. Gives the ranks that have made the call. */
static char *add_waiting(const struct stalls *stalls, struct job_finding *found, unsigned collective)
{
    const struct wait_graph *graph = stalls->graph;
    const struct wait_node *node = node_at(graph, collective);
    const struct wait_node *waiter = node_at(graph, stalls->waiters[collective] - 1);
    const struct communicator *communicator = communicator_of(stalls->job, node->call->channel);
    const struct wait_edge *shown = graph->in.edges[graph->in.starts[collective]];
    g_autoptr(GArray) members = members_new();

    EACH_EDGE (edge, graph->in, collective) {
        struct member member = {edge->call->rank, node_at(graph, edge->from)->process, NULL};

        if (member.process == waiter->process ||
            !g_hash_table_contains(stalls->blamed, GUINT_TO_POINTER(member.process + 1)))
            g_array_append_val(members, member);
        shown = member.process == waiter->process ? edge : shown;
    }
    char *ranks = ranks_phrase(stalls->job, communicator, members);

    job_add_site(found, node_at(graph, shown->from)->process, "waits", &shown->call->collective.site,
                 arguments_phrase(&shown->call->collective.arguments), g_strdup(ranks));
    return ranks;
}

static const struct {
    const char *state, *why, *fix;
} causes[] = {
    [CAUSE_LATE] =
        {"not called",
         "No collective holds that rank back. The trace does not show whether it was stuck or only "
         "slow.",
         "Look at what the rank does after its last call: input, a lock, an exception, or a branch "
         "that skips the collective. While it hangs, py-spy dump or gdb -p shows where it is."},
    [CAUSE_OPEN_GROUP] = {"not ended the group that holds",
                          "NCCL queues nothing before the outermost ncclGroupEnd.",
                          "End every group that is started, on every path."},
    [CAUSE_DIED] =
        {"died during", "That rank's trace ends long before the others', by the clocks of their machines.",
         "Find out what ended the rank: its own output, or the system's log if it ran out of memory."},
    [CAUSE_BUSY_GPU] =
        {"unfinished work ahead of",
         "Progress markers show that the rank's GPU has not reached the collective. The trace does "
         "not show whether that work was stuck or only slow.",
         "Look at the work that the rank was running, and at what that waits for."},
};

static double waited_seconds(const struct stalls *stalls, unsigned collective)
{
    return in_seconds(node_at(stalls->graph, stalls->waiters[collective] - 1)->thread->duration);
}

static char *awaited_phrase(const struct communicator *communicator, const struct unfinished_call *call)
{
    unsigned kind = call->collective.arguments.kind;
    g_autofree char *phrase = call_phrase(communicator, kind, call->sequence);

    return g_strconcat(kind == TRACE_SEND      ? "a receive for "
                       : kind == TRACE_RECEIVE ? "a send for "
                                               : "",
                       phrase, NULL);
}

void report_culprits(const struct stalls *stalls, const struct culprit *culprits, unsigned count)
{
    struct job_finding *found = job_finding_new(stalls->job, RULE_STALLED_RANK, SEVERITY_WARNING);

    if (!found)
        return;
    const struct unfinished_call *call = node_at(stalls->graph, culprits->collective)->call;
    const struct communicator *communicator = communicator_of(stalls->job, call->channel);
    const struct channel *channel = table_get(&stalls->job->channels, channel_key(call->channel));
    g_autoptr(GArray) members = members_new();

    for (unsigned i = 0; i < count; i++)
        g_array_append_val(members, culprits[i].member);
    add_states(stalls, found, communicator, culprits, count);
    g_autofree char *waiting = add_waiting(stalls, found, culprits->collective);
    g_autofree char *ranks = ranks_phrase(stalls->job, communicator, members);
    g_autofree char *what = awaited_phrase(communicator, call);

    job_blame(found, members);
    found->grid = channel ? grid_new(stalls->job, channel, call->sequence, members) : NULL;
    found->finding->message = g_strdup_printf("%s %s%s %s, in which %s waited for %.1f s", ranks,
                                              culprits->cause == CAUSE_DIED ? ""
                                              : count == 1                  ? "has "
                                                                            : "have ",
                                              causes[culprits->cause].state, what, waiting,
                                              waited_seconds(stalls, culprits->collective));
    found->finding->why = g_strdup(causes[culprits->cause].why);
    found->finding->fix = g_strdup(causes[culprits->cause].fix);
}

void report_unseen(const struct stalls *stalls, unsigned collective)
{
    const struct unfinished_call *call = node_at(stalls->graph, collective)->call;
    const struct communicator *communicator = communicator_of(stalls->job, call->channel);
    struct job_finding *found = job_finding_new(stalls->job, RULE_STALLED_RANK, SEVERITY_WARNING);

    if (!found)
        return;
    g_autofree char *unseen = unseen_ranks_phrase(communicator);
    g_autofree char *waiting = add_waiting(stalls, found, collective);
    g_autofree char *what = call_phrase(communicator, call->collective.arguments.kind, call->sequence);

    g_array_append_val(found->processes, node_at(stalls->graph, collective)->process);
    found->finding->message = g_strdup_printf("%s waited for %.1f s in %s, and no trace shows that "
                                              "communicator's %s",
                                              waiting, waited_seconds(stalls, collective), what, unseen);
    found->finding->why =
        g_strdup("Every rank that has a trace has made the call. The others never joined the "
                 "communicator, or were not recorded.");
    found->finding->fix =
        g_strdup("Check that those ranks started, and that they create the same communicators "
                 "in the same order.");
}
