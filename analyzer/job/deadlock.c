#include "analyzer/findings/findings.h"
#include "analyzer/job/checks.h"
#include "analyzer/job/verdict.h"
#include "analyzer/job/words.h"

enum {
    MOST_STEPS = 12
};

/*
 * For each node, how many of its firm edges lead on to a cycle. What is left after taking away, again and
 * again, the nodes that wait for nothing is in a cycle or waits for one.
 */
static unsigned *count_ways_to_cycles(const struct wait_graph *graph)
{
    unsigned *ways = g_new0(unsigned, graph->nodes->len);
    g_autoptr(GArray) free_nodes = g_array_new(false, false, sizeof(unsigned));

    for (unsigned node = 0; node < graph->nodes->len; node++) {
        EACH_EDGE (edge, graph->out, node)
            ways[node] += edge->is_firm;
        if (!ways[node])
            g_array_append_val(free_nodes, node);
    }
    for (unsigned i = 0; i < free_nodes->len; i++) {
        unsigned node = g_array_index(free_nodes, unsigned, i);

        EACH_EDGE (edge, graph->in, node)
            if (edge->is_firm && !--ways[edge->from])
                g_array_append_val(free_nodes, edge->from);
    }
    return ways;
}

struct search {
    struct wait_graph *graph;
    const unsigned *ways;
    bool *is_walked;
    const struct wait_edge **reached_by;
};

static bool leads_on(const struct search *search, const struct wait_edge *edge)
{
    return edge->is_firm && search->ways[edge->to];
}

/* A batch's start comes before its collectives, so this heads for the oldest work that is stuck. */
static unsigned walk_to_cycle(const struct search *search, unsigned node)
{
    while (!search->is_walked[node]) {
        unsigned from = node;

        search->is_walked[from] = true;
        EACH_EDGE (edge, search->graph->out, from) {
            if (leads_on(search, edge)) {
                node = edge->to;
                break;
            }
        }
    }
    return node;
}

/* The edges of the shortest cycle through `start`, from one that enters a collective. */
static GPtrArray *shortest_cycle(const struct search *search, unsigned start)
{
    g_autoptr(GArray) queue = g_array_append_val(g_array_new(false, false, sizeof(unsigned)), start);
    g_autoptr(GPtrArray) backwards = g_ptr_array_new();
    GPtrArray *cycle = g_ptr_array_new();
    unsigned node = start, first = 0;

    for (unsigned i = 0; !search->reached_by[start]; i++) {
        unsigned from = g_array_index(queue, unsigned, i);

        EACH_EDGE (edge, search->graph->out, from) {
            if (leads_on(search, edge) && !search->reached_by[edge->to]) {
                search->reached_by[edge->to] = edge;
                g_array_append_val(queue, edge->to);
            }
        }
    }
    do {
        if (node_at(search->graph, node)->kind == NODE_COLLECTIVE)
            first = backwards->len;
        g_ptr_array_add(backwards, (void *)search->reached_by[node]);
        node = search->reached_by[node]->from;
    } while (node != start);
    for (unsigned i = 0; i < backwards->len; i++)
        g_ptr_array_add(cycle, backwards->pdata[(first + backwards->len - i) % backwards->len]);
    for (unsigned i = 0; i < queue->len; i++)
        search->reached_by[g_array_index(queue, unsigned, i)] = NULL;
    return cycle;
}

struct story {
    struct job *job;
    struct job_finding *found;
    GString *why;
    const struct communicator *communicator; /* of the last collective that was told */
    struct member member;                    /* the rank that the story has come to */
    GArray *members;
    unsigned steps;
    bool is_last; /* no collective is left to tell of, so what is waited for now is the first */
};

/* Takes `detail` and `sentence`. */
static void tell(struct story *story, const char *role, const struct site *site, char *detail, char *sentence)
{
    if (++story->steps <= MOST_STEPS) {
        job_add_site(story->found, story->member.process, role, site, g_steal_pointer(&detail),
                     rank_phrase(story->job, story->communicator, &story->member));
        g_string_append_printf(story->why, "%s(%u) %s", story->steps > 1 ? " " : "", story->steps,
                               capitalized(sentence));
    }
    g_free(detail);
    g_free(sentence);
}

/* The number of the step that follows the one about to be told. */
static unsigned step_after(const struct story *story)
{
    return story->is_last ? 1 : story->steps + 2;
}

static void move_to(struct story *story, unsigned process, const struct unfinished_call *call)
{
    story->communicator = communicator_of(story->job, call->channel);
    story->member = (struct member){call->rank, process, NULL};
}

/* `edge` enters a collective, and `next` leaves it. */
static void tell_of_collective(struct story *story, const struct wait_graph *graph,
                               const struct wait_edge *edge, const struct wait_edge *next)
{
    const struct wait_node *needed = node_at(graph, next->to);
    const struct collective *collective = &edge->call->collective;

    move_to(story, node_at(graph, edge->from)->process, edge->call);
    g_array_append_val(story->members, story->member);
    struct member peer =
        next->call ? (struct member){next->call->rank, needed->process, NULL} : *needed->member;
    g_autofree char *call =
        call_phrase(story->communicator, collective->arguments.kind, edge->call->sequence);
    g_autofree char *rank = rank_phrase(story->job, story->communicator, &story->member);
    g_autofree char *other = rank_phrase(story->job, story->communicator, &peer);

    tell(story, "stuck", &collective->site, g_strdup_printf("%s, needs %s", call, other),
         g_strdup_printf("in %s, %s needs %s.", rank, call, other));
    story->member = peer;
    g_array_append_val(story->members, peer);
    if (next->call)
        tell(story, "queued", &next->call->collective.site, g_strdup("has not started"),
             g_strdup_printf("%s has queued its part, but behind step %u.", other, step_after(story)));
}

static void tell_of_thread(struct story *story, const struct blocked_thread *thread)
{
    g_autofree char *rank = rank_phrase(story->job, story->communicator, &story->member);

    tell(story, "waits", &thread->site, g_strdup_printf("for %.1f s", in_seconds(thread->duration)),
         g_strdup_printf("%s does not get that far: its thread waits for step %u.", rank, step_after(story)));
}

static void report(struct job *job, const struct wait_graph *graph, const GPtrArray *cycle)
{
    struct job_finding *found = job_finding_new(job, RULE_COLLECTIVE_DEADLOCK, SEVERITY_ERROR);
    unsigned last_collective = 0;

    if (!found)
        return;
    g_autoptr(GArray) members = members_new();
    struct story story = {job, found, g_string_new(NULL), .members = members};

    for (unsigned i = 0; i < cycle->len; i++)
        if (node_at(graph, ((const struct wait_edge *)cycle->pdata[i])->to)->kind == NODE_COLLECTIVE)
            last_collective = i;
    for (unsigned i = 0; i < cycle->len; i++) {
        const struct wait_edge *edge = cycle->pdata[i];
        const struct wait_node *node = node_at(graph, edge->to);

        story.is_last = i >= last_collective;
        if (node->kind == NODE_COLLECTIVE)
            tell_of_collective(&story, graph, edge, cycle->pdata[(i + 1) % cycle->len]);
        else if (node->kind == NODE_THREAD)
            tell_of_thread(&story, node->thread);
    }
    if (story.steps > MOST_STEPS)
        g_string_append_printf(story.why, " %u more steps lead back to the first.", story.steps - MOST_STEPS);
    g_autofree char *ranks = ranks_phrase(job, story.communicator, members);

    job_blame(found, members);
    found->finding->message = g_strdup_printf("deadlock: the calls of %s wait for each other", ranks);
    found->finding->why = g_string_free(story.why, false);
    found->finding->fix = g_strdup(
        "Make these calls in the same order on every rank, across communicators too. Put a send and a "
        "receive that must overlap into one group: ncclGroupStart, or batch_isend_irecv in PyTorch.");
    if (graph->is_serial)
        finding_downgrade(found->finding,
                          "these are on different streams, so they block each other only if a GPU does not "
                          "run them side by side; but they have long been stuck");
}

void check_deadlocks(struct job *job, struct wait_graph *graph)
{
    unsigned *ways = count_ways_to_cycles(graph);
    struct search search = {graph, ways, g_new0(bool, graph->nodes->len),
                            g_new0(const struct wait_edge *, graph->nodes->len)};

    for (unsigned node = 0; node < graph->nodes->len; node++) {
        if (!ways[node] || node_at(graph, node)->is_explained)
            continue;
        unsigned start = walk_to_cycle(&search, node);
        g_autoptr(GPtrArray) cycle = shortest_cycle(&search, start);
        g_autoptr(GArray) stuck = g_array_append_val(g_array_new(false, false, sizeof(unsigned)), start);

        /* A cycle within one rank has no collective to start from. */
        if (node_at(graph, ((const struct wait_edge *)cycle->pdata[0])->to)->kind == NODE_COLLECTIVE)
            report(job, graph, cycle);
        wait_graph_explain(graph, stuck);
    }
    g_free(search.reached_by);
    g_free(search.is_walked);
    g_free(ways);
}
