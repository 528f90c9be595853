#include "analyzer/job/wait_graph.h"

/* A thread that has been in a call for fewer nanoseconds may simply be on its way. */
#define SHORTEST_BLOCK UINT64_C(1000000000)

struct builder {
    struct wait_graph *graph;
    unsigned *first_nodes;    /* by process: its threads, then each batch's finish and start */
    struct table collectives; /* these two give a node, from 1 */
    struct table arrivals;
    struct table attendance; /* by channel */
};

/* A job that has come through a long wait before, as for a checkpoint, may do so again. */
static uint64_t patience_for(const struct job *job)
{
    uint64_t patience = LEAST_PATIENCE;

    for (unsigned i = 0; i < job->processes->len; i++) {
        const struct standstill *standstill = job_process_at(job, i)->standstill;

        if (standstill)
            patience = MAX(patience, standstill->longest_wait / 2 * 3);
    }
    return patience;
}

static unsigned add_node(struct wait_graph *graph, struct wait_node node)
{
    g_array_append_val(graph->nodes, node);
    return graph->nodes->len - 1;
}

static void add_edge(struct wait_graph *graph, unsigned from, unsigned to, const struct unfinished_call *call,
                     bool is_firm)
{
    g_array_append_vals(graph->edges, &(struct wait_edge){from, to, call, is_firm}, 1);
}

static bool is_long_idle(const struct wait_graph *graph, const struct standstill *standstill)
{
    return time_between(standstill->last_activity, standstill->time) >= graph->patience;
}

static bool is_long_blocked(const struct wait_graph *graph, const struct standstill *standstill)
{
    for (unsigned i = 0; i < standstill->threads->len; i++)
        if (g_array_index(standstill->threads, struct blocked_thread, i).time_stuck >= graph->patience)
            return is_long_idle(graph, standstill);
    return false;
}

/* A root that only receives needs them all. */
static bool needs_all_ranks(const struct unfinished_call *call)
{
    const struct collective_arguments *arguments = &call->collective.arguments;

    return trace_collective_row(arguments->kind).traits & TRACE_NEEDS_ALL ||
           ((arguments->kind == TRACE_REDUCE || arguments->kind == TRACE_GATHER) &&
            (uint32_t)arguments->root == call->rank);
}

static bool may_call(const struct blocked_thread *thread, const struct membership *membership)
{
    if (!membership || !membership->callers[0])
        return thread->calls_nccl;
    for (unsigned i = 0; i < REMEMBERED_CALLERS; i++)
        if (membership->callers[i] == thread->site.thread)
            return true;
    return false;
}

/* That the thread is the one to make the call is a guess, and a good one if no other has called NCCL. */
static void wait_for_thread(struct builder *builder, unsigned node, unsigned place)
{
    struct wait_graph *graph = builder->graph;
    const struct standstill *standstill = standstill_of(graph, node);
    const struct blocked_thread *thread = &g_array_index(standstill->threads, struct blocked_thread, place);
    bool is_firm = (standstill->caller_count == 1 && thread->is_certain) ||
                   (thread->duration >= graph->patience && is_long_idle(graph, standstill));

    if (thread->duration >= SHORTEST_BLOCK || standstill->is_untimed)
        add_edge(graph, node, builder->first_nodes[node_at(graph, node)->process] + place, NULL, is_firm);
}

static unsigned arrival_of(struct builder *builder, const struct member *member)
{
    unsigned found = GPOINTER_TO_UINT(table_get(&builder->arrivals, (uintptr_t)member));

    if (found)
        return found - 1;
    unsigned node =
        add_node(builder->graph, (struct wait_node){NODE_ARRIVAL, member->process, .member = member});
    const struct standstill *standstill = standstill_of(builder->graph, node);

    table_set(&builder->arrivals, (uintptr_t)member, GUINT_TO_POINTER(node + 1));
    for (unsigned i = 0; standstill && i < standstill->threads->len; i++)
        if (may_call(&g_array_index(standstill->threads, struct blocked_thread, i), member->membership))
            wait_for_thread(builder, node, i);
    return node;
}

static void wait_for_absent_ranks(struct builder *builder, unsigned node, const struct channel *channel)
{
    struct wait_graph *graph = builder->graph;
    const struct communicator *communicator = communicator_of(graph->job, channel->id);
    uint64_t key = channel_key(channel->id), sequence = node_at(graph, node)->call->sequence;
    GArray *all = table_get(&builder->attendance, key);

    if (!all)
        table_set(&builder->attendance, key, all = channel_attendance(graph->job, channel));
    node_at(graph, node)->lacks_ranks =
        all->len < (channel->id.kind == TRACE_CHANNEL_SENDS ? 2 : communicator->size);
    for (unsigned i = 0; i < all->len; i++) {
        const struct attendance *each = &g_array_index(all, struct attendance, i);

        if (each->last < sequence && !process_of(graph->job, &each->member)->lacks_end)
            add_edge(graph, node, arrival_of(builder, member_at(communicator, each->member.rank)), NULL,
                     each->is_known);
    }
}

static unsigned collective_of(struct builder *builder, unsigned process, const struct unfinished_call *call)
{
    uint64_t channel_name = channel_key(call->channel), key = hash_pair(channel_name, call->sequence);
    unsigned found = GPOINTER_TO_UINT(table_get(&builder->collectives, key));

    if (found)
        return found - 1;
    const struct channel *channel = table_get(&builder->graph->job->channels, channel_name);
    bool is_reported = channel && channel->first_dissent && call->sequence >= channel->first_dissent;
    unsigned node = add_node(builder->graph, (struct wait_node){NODE_COLLECTIVE, process, .call = call,
                                                                .is_explained = is_reported});

    table_set(&builder->collectives, key, GUINT_TO_POINTER(node + 1));
    if (channel && !is_reported)
        wait_for_absent_ranks(builder, node, channel);
    return node;
}

static unsigned finish_of(const struct builder *builder, unsigned process, unsigned batch)
{
    return builder->first_nodes[process] +
           job_process_at(builder->graph->job, process)->standstill->threads->len + 2 * batch;
}

static void wait_for_batches(struct builder *builder, unsigned node, struct slice links)
{
    const struct standstill *standstill = standstill_of(builder->graph, node);

    for (uint32_t i = links.first; i < links.first + links.count; i++)
        add_edge(builder->graph, node,
                 finish_of(builder, node_at(builder->graph, node)->process,
                           g_array_index(standstill->links, uint32_t, i)),
                 NULL, true);
}

/* Whether the batch before it in the list was launched too, on the same GPU. */
static bool follows_on_its_gpu(const struct standstill *standstill, const struct unfinished_batch *batch)
{
    return batch != (const void *)standstill->batches->data && batch->context &&
           batch->context == batch[-1].context;
}

static void link_batch(struct builder *builder, unsigned finish)
{
    struct wait_graph *graph = builder->graph;
    const struct standstill *standstill = standstill_of(graph, finish);
    const struct unfinished_batch *batch = node_at(graph, finish)->batch;
    unsigned start = finish + 1, process = node_at(graph, finish)->process;

    add_edge(graph, finish, start, NULL, true);
    wait_for_batches(builder, start, batch->after);
    if (graph->is_serial && follows_on_its_gpu(standstill, batch) && is_long_blocked(graph, standstill))
        add_edge(graph, start, finish - 2, NULL, true);
    for (uint32_t i = batch->calls.first; i < batch->calls.first + batch->calls.count; i++) {
        const struct unfinished_call *call = &g_array_index(standstill->calls, struct unfinished_call, i);

        if (communicator_of(graph->job, call->channel)->is_claimed_twice)
            continue;
        unsigned collective = collective_of(builder, process, call);

        add_edge(graph, finish, collective, call, needs_all_ranks(call) || is_long_idle(graph, standstill));
        if (!node_at(graph, collective)->is_explained)
            add_edge(graph, collective, start, call, true);
    }
    for (unsigned i = 0; batch->held_in && i < standstill->threads->len; i++)
        if (g_array_index(standstill->threads, struct blocked_thread, i).site.thread == batch->held_in)
            wait_for_thread(builder, start, i);
}

static void add_process_nodes(struct wait_graph *graph, unsigned process)
{
    const struct standstill *standstill = job_process_at(graph->job, process)->standstill;

    for (unsigned i = 0; standstill && i < standstill->threads->len; i++)
        add_node(graph,
                 (struct wait_node){NODE_THREAD, process,
                                    .thread = &g_array_index(standstill->threads, struct blocked_thread, i)});
    for (unsigned i = 0; standstill && i < standstill->batches->len; i++) {
        const struct unfinished_batch *batch =
            &g_array_index(standstill->batches, struct unfinished_batch, i);

        add_node(graph, (struct wait_node){NODE_FINISH, process, .batch = batch});
        add_node(graph, (struct wait_node){NODE_START, process, .batch = batch});
    }
}

static struct adjacency list_edges(const struct wait_graph *graph, bool leaving)
{
    const struct wait_edge *edges = (const void *)graph->edges->data;
    struct adjacency adjacency = {g_new0(unsigned, graph->nodes->len + 1),
                                  g_new(const struct wait_edge *, graph->edges->len + 1)};

    for (unsigned i = 0; i < graph->edges->len; i++)
        adjacency.starts[leaving ? edges[i].from : edges[i].to]++;
    for (unsigned i = 0; i < graph->nodes->len; i++)
        adjacency.starts[i + 1] += adjacency.starts[i];
    for (unsigned i = graph->edges->len; i--;)
        adjacency.edges[--adjacency.starts[leaving ? edges[i].from : edges[i].to]] = &edges[i];
    return adjacency;
}

static void explain_by_mismatches(struct wait_graph *graph)
{
    g_autoptr(GArray) explained = g_array_new(false, false, sizeof(unsigned));

    for (unsigned i = 0; i < graph->nodes->len; i++)
        if (node_at(graph, i)->is_explained)
            g_array_append_val(explained, i);
    wait_graph_explain(graph, explained);
}

struct wait_graph *wait_graph_new(const struct job *job, bool is_serial)
{
    struct wait_graph *graph = g_new(struct wait_graph, 1);
    g_autofree unsigned *first_nodes = g_new(unsigned, job->processes->len);
    struct builder builder = {graph, first_nodes, table_new(NULL), table_new(NULL),
                              table_new((GDestroyNotify)g_array_unref)};

    *graph = (struct wait_graph){job, g_array_new(false, false, sizeof(struct wait_node)),
                                 g_array_new(false, false, sizeof(struct wait_edge)),
                                 .patience = patience_for(job), .is_serial = is_serial};
    for (unsigned i = 0; i < job->processes->len; i++) {
        first_nodes[i] = graph->nodes->len;
        add_process_nodes(graph, i);
    }
    for (unsigned node = 0, count = graph->nodes->len; node < count; node++) {
        if (node_at(graph, node)->kind == NODE_THREAD)
            wait_for_batches(&builder, node, node_at(graph, node)->thread->awaited);
        else if (node_at(graph, node)->kind == NODE_FINISH)
            link_batch(&builder, node);
    }
    graph->out = list_edges(graph, true);
    graph->in = list_edges(graph, false);
    table_clear(&builder.attendance);
    table_clear(&builder.arrivals);
    table_clear(&builder.collectives);
    explain_by_mismatches(graph);
    return graph;
}

void wait_graph_free(struct wait_graph *graph)
{
    g_free(graph->in.edges);
    g_free(graph->in.starts);
    g_free(graph->out.edges);
    g_free(graph->out.starts);
    g_array_unref(graph->edges);
    g_array_unref(graph->nodes);
    g_free(graph);
}

void spread_labels(const struct wait_graph *graph, const struct adjacency *adjacency, GArray *queue,
                   unsigned *labels)
{
    for (unsigned i = 0; i < queue->len; i++) {
        unsigned node = g_array_index(queue, unsigned, i);

        EACH_EDGE (edge, *adjacency, node) {
            unsigned next = adjacency == &graph->out ? edge->to : edge->from;

            if (!labels[next]) {
                labels[next] = labels[node];
                g_array_append_val(queue, next);
            }
        }
    }
}

void wait_graph_explain(struct wait_graph *graph, GArray *queue)
{
    for (unsigned i = 0; i < queue->len; i++) {
        unsigned node = g_array_index(queue, unsigned, i);

        node_at(graph, node)->is_explained = true;
        EACH_EDGE (edge, graph->in, node) {
            if (!node_at(graph, edge->from)->is_explained) {
                node_at(graph, edge->from)->is_explained = true;
                g_array_append_val(queue, edge->from);
            }
        }
    }
}
