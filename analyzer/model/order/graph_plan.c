#include "analyzer/model/order/graph_plan.h"

#include "analyzer/model/objects/timelines.h"

static void link_pair(struct node *from, struct node *to)
{
    g_ptr_array_add(to->before, from);
    g_ptr_array_add(from->after, to);
}

static void add_starts(struct graph *graph)
{
    for (unsigned i = 0; i < graph->edges->len; i++) {
        const struct edge *edge = &g_array_index(graph->edges, struct edge, i);
        struct node *from = g_hash_table_lookup(graph->by_handle, (void *)edge->from);

        if (edge->kind == TRACE_EDGE_AFTER_START && from && !from->start) {
            from->start = add_empty_node(graph);
            link_pair(from->start, from);
        }
    }
}

static void link_nodes(struct graph *graph)
{
    add_starts(graph);
    for (unsigned i = 0; i < graph->edges->len; i++) {
        const struct edge *edge = &g_array_index(graph->edges, struct edge, i);
        struct node *from = g_hash_table_lookup(graph->by_handle, (void *)edge->from);
        struct node *to = g_hash_table_lookup(graph->by_handle, (void *)edge->to);

        if (!from || !to) {
            graph->is_unknown = true;
            return;
        }
        link_pair(edge->kind == TRACE_EDGE_AFTER_START && from->start ? from->start : from,
                  to->start ? to->start : to);
    }
}

static void sort_nodes(struct graph *graph)
{
    GPtrArray *sorted = g_ptr_array_sized_new(graph->nodes->len);

    for (unsigned i = 0; i < graph->nodes->len; i++) {
        struct node *node = graph->nodes->pdata[i];

        node->unsorted_before = node->before->len;
        if (!node->unsorted_before)
            g_ptr_array_add(sorted, node);
    }
    for (unsigned i = 0; i < sorted->len; i++) {
        const GPtrArray *after = ((const struct node *)sorted->pdata[i])->after;

        for (unsigned j = 0; j < after->len; j++)
            if (--((struct node *)after->pdata[j])->unsorted_before == 0)
                g_ptr_array_add(sorted, after->pdata[j]);
    }
    graph->is_unknown |= sorted->len < graph->nodes->len;
    g_ptr_array_unref(graph->nodes);
    graph->nodes = sorted;
}

/* The node after it from which the longest path leads on; NULL if there is none. */
static struct node *heir_of(const struct node *node)
{
    struct node *heir = NULL;

    for (unsigned i = 0; i < node->after->len; i++) {
        struct node *next = node->after->pdata[i];

        if (!heir || next->height > heir->height ||
            (next->height == heir->height && heir->free_timelines && !next->free_timelines))
            heir = next;
    }
    return heir;
}

/* Takes `timelines`. The shorter list moves, so that a long one costs nothing to pass on. */
static void bequeath(struct node *node, GPtrArray *timelines)
{
    GPtrArray *other = node->free_timelines;

    node->free_timelines = other && other->len >= timelines->len ? other : timelines;
    if (other)
        g_ptr_array_extend_and_steal(node->free_timelines, node->free_timelines == other ? timelines : other);
}

static void pass_timelines_on(const struct node *node, GPtrArray *timelines)
{
    struct node *heir = heir_of(node);

    for (unsigned i = 0; heir && i < node->after->len && timelines->len > !heir->free_timelines; i++) {
        struct node *next = node->after->pdata[i];

        if (next != heir && !next->free_timelines) {
            next->free_timelines = g_ptr_array_new();
            g_ptr_array_add(next->free_timelines, g_ptr_array_steal_index_fast(timelines, 0));
        }
    }
    if (heir && timelines->len)
        bequeath(heir, timelines);
    else
        g_ptr_array_unref(timelines);
}

/*
 * Clocks stay narrow if timelines are few. Each passes along edges, so a branch that has joined another lends
 * its timeline to a later one. Replays run in order, so they share them.
 */
static void assign_timelines(struct model *model, struct graph *graph, const struct clock *start)
{
    for (unsigned i = graph->nodes->len; i--;) {
        struct node *node = graph->nodes->pdata[i];
        const struct node *heir = heir_of(node);

        node->height = heir ? heir->height + 1 : 0;
    }
    for (unsigned i = 0; i < graph->nodes->len; i++) {
        struct node *node = graph->nodes->pdata[i];
        GPtrArray *timelines =
            node->free_timelines ? g_steal_pointer(&node->free_timelines) : g_ptr_array_new();

        if (!timelines->len) {
            struct timeline *inherited = inherit_timeline(model, start);

            g_ptr_array_add(timelines, inherited ? inherited : open_timeline(model));
            g_ptr_array_add(graph->timelines, timelines->pdata[0]);
        }
        node->timeline = timelines->pdata[timelines->len - 1];
        pass_timelines_on(node, timelines);
    }
}

void plan_graph(struct model *model, struct graph *graph, const struct clock *start)
{
    graph->timelines = g_ptr_array_new();
    link_nodes(graph);
    sort_nodes(graph);
    if (!graph->is_unknown)
        assign_timelines(model, graph, start);
}
