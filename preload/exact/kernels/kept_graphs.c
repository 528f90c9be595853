#include "preload/exact/kernels/kept_graphs.h"

#include "preload/cuda/driver.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct origin {
    struct origin *next;
    uint64_t executable;
    CUgraph graph;
    bool is_kept; /* the program has destroyed it */
};

static struct {
    pthread_mutex_t lock;
    struct origin *first;
} origins = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Locked. */
static bool is_origin(CUgraph graph)
{
    for (const struct origin *origin = origins.first; origin; origin = origin->next)
        if (origin->graph == graph)
            return true;
    return false;
}

/* The call is given an empty graph to destroy. */
void kept_graphs_before(struct call *call)
{
    CUgraph graph = pointer_argument(call, GRAPH), empty;

    if (!graph || strcmp(call->hook->name, "cuGraphDestroy") != 0)
        return;
    pthread_mutex_lock(&origins.lock);
    if (is_origin(graph) && driver_answers(cuGraphCreate, &empty, 0)) {
        for (struct origin *origin = origins.first; origin; origin = origin->next)
            origin->is_kept |= origin->graph == graph;
        replace_argument(call, GRAPH, empty);
    }
    pthread_mutex_unlock(&origins.lock);
}

static void forget(uint64_t executable)
{
    struct origin **link = &origins.first;

    pthread_mutex_lock(&origins.lock);
    while (*link && (*link)->executable != executable)
        link = &(*link)->next;

    struct origin *gone = *link;
    if (gone)
        *link = gone->next;

    bool was_last = gone && gone->is_kept && !is_origin(gone->graph);
    pthread_mutex_unlock(&origins.lock);
    if (was_last)
        driver()->cuGraphDestroy(gone->graph);
    free(gone);
}

static void remember(uint64_t executable, CUgraph graph)
{
    struct origin *origin = malloc(sizeof *origin);

    if (!origin)
        return;
    pthread_mutex_lock(&origins.lock);
    *origin = (struct origin){origins.first, executable, graph, false};
    origins.first = origin;
    pthread_mutex_unlock(&origins.lock);
}

void kept_graphs_after(const struct call *call)
{
    enum trace_op op = call->encoder->op;

    if (op != TRACE_OP_GRAPH_DEFINE && op != TRACE_OP_GRAPH_DESTROY)
        return;

    uint64_t executable = has(call, OUT) ? returned(call, OUT) : argument(call, OBJECT);
    forget(executable);
    if (op == TRACE_OP_GRAPH_DEFINE)
        remember(executable, pointer_argument(call, GRAPH));
}
