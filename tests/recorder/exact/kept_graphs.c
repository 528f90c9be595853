/* A graph outlives its executable graphs, and is then destroyed once. */
#include "preload/exact/kernels/kept_graphs.h"
#include "preload/cuda/driver.h"
#include "tests/support/test.h"

static GString *destroyed; /* a graph's handle is a letter, and an empty one's is '-' */

static CUresult create_graph(CUgraph *graph, unsigned flags)
{
    (void)flags;
    *graph = (CUgraph)'-';
    return CUDA_SUCCESS;
}

static CUresult destroy_graph(CUgraph graph)
{
    g_string_append_c(destroyed, (char)(uintptr_t)graph);
    return CUDA_SUCCESS;
}

const struct driver *driver(void)
{
    static const struct driver fake = {.cuGraphCreate = create_graph, .cuGraphDestroy = destroy_graph};

    return &fake;
}

/* "1a" makes or updates executable 1 from graph a; "1." destroys it; ".a" destroys the graph. */
static void perform(const char *step)
{
    enum trace_op op = step[0] == '.'   ? TRACE_OP_OTHER
                       : step[1] == '.' ? TRACE_OP_GRAPH_DESTROY
                                        : TRACE_OP_GRAPH_DEFINE;
    struct hook hook = {op == TRACE_OP_OTHER ? "cuGraphDestroy" : "another", &(struct encoder){.op = op},
                        .roles = {OBJECT, GRAPH}};
    uint64_t words[] = {step[0], step[1]};
    struct call call;

    call_init(&call, &hook, words, (struct caller){0});
    kept_graphs_before(&call);
    if (op == TRACE_OP_OTHER)
        destroy_graph((CUgraph)words[1]);
    kept_graphs_after(&call);
}

static const struct {
    const char *steps, *destroyed;
} histories[] = {
    {".a", "a"},          {"1a .a", "-"},           {"1a .a 1.", "-a"},         {"1a 1. .a", "a"},
    {"1a 2a .a 1.", "-"}, {"1a 2a .a 1. 2.", "-a"}, {"1a .a 1b .b 1.", "-a-b"}, {"1a 1a .a 1.", "-a"},
};

TABLE_TEST(a_graph_ends_with_its_last_user, histories)
{
    g_auto(GStrv) steps = g_strsplit(histories[row].steps, " ", -1);

    destroyed = g_string_new("");
    for (char **step = steps; *step; step++)
        perform(*step);
    ck_assert_str_eq(destroyed->str, histories[row].destroyed);
}
