#include "analyzer/model/objects/graphs.h"

#include "analyzer/base/recent.h"
#include "analyzer/model/objects/timelines.h"
#include "analyzer/read/call.h"

/* An older node is given the site where its kernel was last captured. */
enum {
    REMEMBERED_NODES = 1 << 17
};

struct graphs {
    GHashTable *by_handle;
    struct recent site_by_node; /* where each node was captured or added */
    GHashTable *site_by_kernel; /* for the copies of nodes in clones and child graphs */
};

static void free_node(void *data)
{
    struct node *node = data;

    g_free((void *)node->action.tail);
    g_ptr_array_unref(node->before);
    g_ptr_array_unref(node->after);
    clock_clear(&node->clock);
    g_free(node);
}

static void free_graph(void *data)
{
    struct graph *graph = data;

    g_hash_table_unref(graph->by_handle);
    g_ptr_array_unref(graph->nodes);
    g_array_unref(graph->edges);
    if (graph->timelines)
        g_ptr_array_unref(graph->timelines);
    clock_clear(&graph->last_replay);
    g_free(graph);
}

struct graphs *graphs_new(void)
{
    struct graphs *graphs = g_new(struct graphs, 1);

    *graphs = (struct graphs){g_hash_table_new_full(NULL, NULL, NULL, free_graph),
                              recent_new(REMEMBERED_NODES, g_free),
                              g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return graphs;
}

void graphs_free(struct graphs *graphs)
{
    g_hash_table_unref(graphs->by_handle);
    recent_clear(&graphs->site_by_node);
    g_hash_table_unref(graphs->site_by_kernel);
    g_free(graphs);
}

struct graph *find_graph(const struct model *model, uint64_t handle)
{
    return g_hash_table_lookup(model->graphs->by_handle, (void *)handle);
}

static void destroy_graph(struct model *model, uint64_t handle)
{
    const struct graph *graph = find_graph(model, handle);

    for (unsigned i = 0; graph && graph->timelines && i < graph->timelines->len; i++)
        close_timeline(model, graph->timelines->pdata[i]);
    g_hash_table_remove(model->graphs->by_handle, (void *)handle);
}

static bool has_disabled_node(const struct graph *graph)
{
    for (unsigned i = 0; i < graph->nodes->len; i++)
        if (((const struct node *)graph->nodes->pdata[i])->disabled)
            return true;
    return false;
}

/* An update brings other handles, so which of the new nodes stay disabled is not known. */
void define_graph(struct model *model, const struct step *step)
{
    uint64_t handle = step->call->handles.object;
    const struct graph *updated = find_graph(model, handle);
    struct graph *graph = g_new0(struct graph, 1);

    graph->by_handle = g_hash_table_new_full(NULL, NULL, NULL, free_node);
    graph->nodes = g_ptr_array_new();
    graph->edges = g_array_new(false, false, sizeof(struct edge));
    graph->defined_by = step->site;
    model->gaps.device_graphs += (step->call->handles.flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) != 0;
    if (updated) {
        graph->is_unknown = has_disabled_node(updated);
        clock_copy(&graph->last_replay, &updated->last_replay);
    }
    destroy_graph(model, handle);
    g_hash_table_insert(model->graphs->by_handle, (void *)handle, graph);
}

static void remember_site(struct graphs *graphs, const struct step *step)
{
    struct site site = step->site;

    site.kernel = step->call->handles.flags;
    recent_insert(&graphs->site_by_node, step->call->handles.object, g_memdup2(&site, sizeof site));
    if (site.kernel)
        g_hash_table_insert(graphs->site_by_kernel, GUINT_TO_POINTER(site.kernel),
                            g_memdup2(&site, sizeof site));
}

static struct site site_of_node(const struct graphs *graphs, const struct step *step, uint32_t kernel)
{
    const struct site *made = recent_lookup(&graphs->site_by_node, step->call->part.node);

    if (!made || (made->kernel && !kernel))
        made = g_hash_table_lookup(graphs->site_by_kernel, GUINT_TO_POINTER(kernel));
    return made ? *made : step->site;
}

static struct node *add_node(struct graph *graph, uint64_t handle)
{
    struct node *node = g_new0(struct node, 1);

    node->handle = handle;
    node->before = g_ptr_array_new();
    node->after = g_ptr_array_new();
    g_hash_table_insert(graph->by_handle, (void *)handle, node);
    g_ptr_array_add(graph->nodes, node);
    return node;
}

/* Its key only makes the table its owner. */
struct node *add_empty_node(struct graph *graph)
{
    uint64_t key = ~(uint64_t)graph->nodes->len;

    while (g_hash_table_contains(graph->by_handle, (void *)key))
        key--;

    struct node *node = add_node(graph, key);
    node->action.head.record.op = TRACE_OP_STREAM_PASS;
    return node;
}

static void add_edges(struct graph *graph, const struct call *call)
{
    const uint64_t(*ends)[2] = (const void *)call->tail;
    enum trace_edge_kind kind =
        call->part.edge_kind < TRACE_EDGE_KIND_COUNT ? call->part.edge_kind : TRACE_EDGE_AFTER_END;

    for (size_t i = 0; i < call->tail_size / sizeof *ends; i++) {
        g_array_append_vals(graph->edges, &(struct edge){ends[i][0], ends[i][1], kind}, 1);
        graph->programmatic_edges += kind == TRACE_EDGE_PROGRAMMATIC;
    }
}

static void set_node(struct model *model, struct graph *graph, const struct step *step)
{
    struct node *node = g_hash_table_lookup(graph->by_handle, (void *)step->call->part.node);
    bool is_listing = step->site.api == graph->defined_by.api;
    struct call action;

    if (!call_decode_action(step->call, &action) || (!node && (!is_listing || graph->timelines))) {
        graph->is_unknown = true;
        return;
    }
    if (!node) {
        node = add_node(graph, step->call->part.node);
        node->site = site_of_node(model->graphs, step, site_of(&action).kernel);
    }
    if (action.head.record.op == TRACE_OP_LAUNCH && node->action.head.record.op == TRACE_OP_LAUNCH)
        action.launch.flags |= node->action.launch.flags & TRACE_LAUNCH_UPDATABLE;
    g_free((void *)node->action.tail);
    node->action = action;
    node->action.tail = g_memdup2(action.tail, action.tail_size);
    node->action.record = NULL;
    node->site.kernel = site_of(&action).kernel;
}

static void enable_node(struct graph *graph, const struct trace_handles *handles)
{
    struct node *node = g_hash_table_lookup(graph->by_handle, (void *)handles->event);

    if (node)
        node->disabled = !handles->flags;
    else
        graph->is_unknown = true;
}

void edit_graphs(struct model *model, const struct step *step)
{
    const struct call *call = step->call;
    enum trace_op op = step_op(step);

    if (op_object(op) != OBJECT_GRAPH && op_object(op) != OBJECT_NODE)
        return;

    struct graph *graph =
        find_graph(model, op_payload(op) == PAYLOAD_GRAPH_PART ? call->part.graph : call->handles.object);
    if (op == TRACE_OP_NODE_MADE)
        remember_site(model->graphs, step);
    else if (graph && op == TRACE_OP_GRAPH_NODE)
        set_node(model, graph, step);
    else if (graph && op == TRACE_OP_GRAPH_EDGES)
        add_edges(graph, call);
    else if (graph && op == TRACE_OP_GRAPH_ENABLE)
        enable_node(graph, &call->handles);
    else if (graph && op == TRACE_OP_GRAPH_CHANGE)
        graph->is_unknown = true;
    else if (op == TRACE_OP_GRAPH_DESTROY)
        destroy_graph(model, call->handles.object);
}
