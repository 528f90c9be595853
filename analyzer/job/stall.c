#include "analyzer/base/compare.h"
#include "analyzer/job/checks.h"
#include "analyzer/job/stall_messages.h"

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
        report_culprits(&stalls, culprits + first, end - first);
    }
}
