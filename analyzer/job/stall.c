#include "analyzer/base/compare.h"
#include "analyzer/job/checks.h"
#include "analyzer/job/grid.h"
#include "analyzer/job/verdict.h"
#include "analyzer/job/words.h"

enum {
    MOST_STATES = 4
};

enum cause {
    CAUSE_LATE,       /* it has not made the call */
    CAUSE_OPEN_GROUP, /* it made the call, in a group that it has not ended */
    CAUSE_DIED,       /* it made the call, and died */
    CAUSE_BUSY_GPU,   /* it made the call, behind other work that does not finish */
};

/* A rank that a collective waits for, and that itself waits for no other. */
struct culprit {
    enum cause cause;
    unsigned collective; /* a node */
    struct member member;
    uint64_t state; /* equal for those that stand at the same place */
    const struct site *site;
};

struct stalls {
    struct job *job;
    struct wait_graph *graph;
    unsigned *waiters; /* by node: a thread's node, from 1, that has long been waiting for it */
    unsigned *is_held; /* by node: it waits for some rank's arrival */
    GArray *culprits;
    GHashTable *blamed; /* processes, from 1 */
};

static int longest_first(const void *left, const void *right, void *graph)
{
    return COMPARE(node_at(graph, *(const unsigned *)right)->thread->duration,
                   node_at(graph, *(const unsigned *)left)->thread->duration);
}

static void label_nodes(struct stalls *stalls)
{
    struct wait_graph *graph = stalls->graph;
    g_autoptr(GArray) threads = g_array_new(false, false, sizeof(unsigned));
    g_autoptr(GArray) arrivals = g_array_new(false, false, sizeof(unsigned));

    for (unsigned i = 0; i < graph->nodes->len; i++) {
        const struct wait_node *node = node_at(graph, i);

        if (node->kind == NODE_THREAD && node->thread->time_stuck >= graph->patience) {
            stalls->waiters[i] = i + 1;
            g_array_append_val(threads, i);
        } else if (node->kind == NODE_ARRIVAL || node->is_explained) {
            stalls->is_held[i] = 1;
            g_array_append_val(arrivals, i);
        }
    }
    g_array_sort_with_data(threads, longest_first, graph);
    spread_labels(graph, &graph->out, threads, stalls->waiters);
    spread_labels(graph, &graph->in, arrivals, stalls->is_held);
}

static bool waits_for_other_ranks(const struct stalls *stalls, unsigned node)
{
    EACH_EDGE (edge, stalls->graph->out, node)
        if (stalls->is_held[edge->to] || node_at(stalls->graph, edge->to)->is_explained)
            return true;
    return false;
}

static uint64_t waiter_time(const struct stalls *stalls, unsigned node)
{
    return standstill_of(stalls->graph, stalls->waiters[node] - 1)->time;
}

/* One process is blamed once, however many communicators wait for it. */
static void blame(struct stalls *stalls, struct culprit culprit)
{
    if (!g_hash_table_contains(stalls->job->left_early, GUINT_TO_POINTER(culprit.member.process)) &&
        g_hash_table_add(stalls->blamed, GUINT_TO_POINTER(culprit.member.process + 1)))
        g_array_append_val(stalls->culprits, culprit);
}

static bool is_first_in_line(const struct wait_graph *graph, unsigned start)
{
    return graph->out.starts[start] == graph->out.starts[start + 1];
}

/* Otherwise markers show that every rank with a part in it is still busy with other work. */
static bool may_have_begun(const struct wait_graph *graph, unsigned collective)
{
    EACH_EDGE (edge, graph->out, collective) {
        const struct wait_node *node = node_at(graph, edge->to);

        if (node->kind == NODE_START && !node->batch->has_not_started)
            return true;
    }
    return false;
}

/* The first call that the rank has not made, of those that are waited for. */
static const struct wait_edge *first_missed(const struct stalls *stalls, unsigned arrival)
{
    const struct wait_edge *first = NULL;

    EACH_EDGE (edge, stalls->graph->in, arrival)
        if (stalls->waiters[edge->from] && may_have_begun(stalls->graph, edge->from) &&
            (!first || node_at(stalls->graph, edge->from)->call->sequence <
                           node_at(stalls->graph, first->from)->call->sequence))
            first = edge;
    return first;
}

/* A rank that still makes calls on the communicator is only behind, as when the others queue far ahead. */
static void examine_arrival(struct stalls *stalls, unsigned node)
{
    const struct member *member = node_at(stalls->graph, node)->member;
    const struct standstill *standstill = standstill_of(stalls->graph, node);
    const struct wait_edge *missed = first_missed(stalls, node);
    uint64_t last_time = member->membership ? member->membership->last_time : 0;

    if (!missed || !standstill || waits_for_other_ranks(stalls, node) ||
        time_between(last_time, MAX(standstill->time, waiter_time(stalls, node))) < stalls->graph->patience)
        return;
    blame(stalls, (struct culprit){CAUSE_LATE, missed->from, *member, standstill->last_call_hash,
                                   &standstill->last_call});
}

/* Every rank has made the call. */
static void examine_collective(struct stalls *stalls, unsigned node)
{
    const struct wait_graph *graph = stalls->graph;

    EACH_EDGE (edge, graph->out, node) {
        const struct wait_node *start = node_at(graph, edge->to);
        const struct standstill *standstill = standstill_of(graph, edge->to);
        struct culprit culprit = {CAUSE_DIED,
                                  node,
                                  {edge->call->rank, start->process, NULL},
                                  standstill->last_call_hash,
                                  &standstill->last_call};

        if (!is_first_in_line(graph, edge->to))
            continue;
        if (job_process_at(stalls->job, start->process)->state != PROCESS_RUNNING && !standstill->gave_up &&
            time_between(standstill->last_activity, standstill->time) < graph->patience &&
            time_between(standstill->time, waiter_time(stalls, node)) >= graph->patience) {
            blame(stalls, culprit);
        } else if (start->batch->is_in_group) {
            culprit.cause = CAUSE_OPEN_GROUP;
            blame(stalls, culprit);
        } else if (start->batch->held_by.thread &&
                   time_between(standstill->last_activity, standstill->time) >= graph->patience) {
            blame(stalls, (struct culprit){CAUSE_BUSY_GPU, node, culprit.member, 0, &start->batch->held_by});
        }
    }
}

static int by_collective_then_state(const void *left, const void *right)
{
    const struct culprit *a = left, *b = right;

    if (a->collective != b->collective)
        return COMPARE(a->collective, b->collective);
    if (a->cause != b->cause)
        return COMPARE(a->cause, b->cause);
    return a->state != b->state ? COMPARE(a->state, b->state) : COMPARE(a->member.rank, b->member.rank);
}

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
    const struct wait_edge *shown = NULL;
    g_autoptr(GArray) members = members_new();

    EACH_EDGE (edge, graph->in, collective) {
        struct member member = {edge->call->rank, node_at(graph, edge->from)->process, NULL};

        if (member.process == waiter->process ||
            !g_hash_table_contains(stalls->blamed, GUINT_TO_POINTER(member.process + 1)))
            g_array_append_val(members, member);
        shown = !shown || member.process == waiter->process ? edge : shown;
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

static void report(const struct stalls *stalls, const struct culprit *culprits, unsigned count)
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

/* All that there is to say of ranks that no trace shows is that they are needed. */
static void report_unseen(const struct stalls *stalls, unsigned collective)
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

void check_stalls(struct job *job, struct wait_graph *graph)
{
    g_autofree unsigned *waiters = g_new0(unsigned, graph->nodes->len),
                        *is_held = g_new0(unsigned, graph->nodes->len);
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(struct culprit));
    g_autoptr(GHashTable) blamed = g_hash_table_new(NULL, NULL), incomplete = g_hash_table_new(NULL, NULL);
    struct stalls stalls = {job, graph, waiters, is_held, list, blamed};

    label_nodes(&stalls);
    for (unsigned i = 0; i < graph->nodes->len; i++) {
        const struct wait_node *node = node_at(graph, i);
        unsigned before = list->len;

        if (waiters[i] && node->kind == NODE_ARRIVAL)
            examine_arrival(&stalls, i);
        if (!waiters[i] || node->kind != NODE_COLLECTIVE || is_held[i] || !may_have_begun(graph, i))
            continue;
        examine_collective(&stalls, i);
        if (list->len == before && node->lacks_ranks && job->scope == SCOPE_JOB &&
            g_hash_table_add(incomplete, communicator_of(job, node->call->channel)))
            report_unseen(&stalls, i);
    }
    g_array_sort(list, by_collective_then_state);
    const struct culprit *culprits = (const void *)list->data;

    for (unsigned first = 0, end = 0; first < list->len; first = end) {
        while (end < list->len && culprits[end].collective == culprits[first].collective &&
               culprits[end].cause == culprits[first].cause)
            end++;
        report(&stalls, culprits + first, end - first);
    }
}
