/* A graph's update that CUDA refuses. Trying one is normal; launching the old graph in its place is not. */
#include "analyzer/checks/check.h"
#include "analyzer/findings/invalid_argument.h"
#include "analyzer/findings/messages.h"

struct refusal {
    struct site site;
    uint64_t graph;
};

struct updates {
    struct checker *checker;
    GHashTable *refusals; /* by thread, until its next call on any graph */
};

static void *start(struct checker *checker)
{
    struct updates updates = {checker, g_hash_table_new_full(NULL, NULL, NULL, g_free)};

    return g_memdup2(&updates, sizeof updates);
}

static bool explain_failure(void *state, const struct step *step)
{
    struct updates *updates = state;
    struct refusal refusal = {step->site, step->call->handles.object};

    if (step_op(step) != TRACE_OP_GRAPH_DEFINE ||
        step->call->head.result != CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE)
        return false;
    g_hash_table_insert(updates->refusals, GUINT_TO_POINTER(step->site.thread),
                        g_memdup2(&refusal, sizeof refusal));
    report_failure(
        updates->checker, step, RULE_EXPECTED_FAILURE,
        (struct reason){g_strdup("programs try an update first, and instantiate the graph if it is refused"),
                        .fix = "none, if the program handles this result"});
    return true;
}

static void report_stale_launch(struct checker *checker, const struct step *step,
                                const struct refusal *refusal)
{
    struct finding *finding =
        findings_add(&checker->findings, (struct occurrence){RULE_STALE_GRAPH, SEVERITY_WARNING, &step->site,
                                                             .other = &refusal->site});

    if (!finding)
        return;
    finding->message = g_strdup("a graph is launched straight after CUDA refused to update it");
    finding->why =
        g_strdup("a refused update changes nothing, so the old nodes run with their old arguments; "
                 "unproven: the program may want that");
    finding->fix = g_strdup_printf("if %s fails, destroy the executable graph and instantiate the new one",
                                   call_name(checker, &refusal->site));
    finding_add_step(finding, "launch", step);
    finding_add_site(finding, "cause", &refusal->site, NULL, NULL);
}

static bool inspect_call(void *state, const struct step *step)
{
    struct updates *updates = state;
    void *thread = GUINT_TO_POINTER(step->site.thread);

    if (op_object(step_op(step)) != OBJECT_GRAPH || step_op(step) == TRACE_OP_GRAPH_UPLOAD)
        return false;

    const struct refusal *refusal = g_hash_table_lookup(updates->refusals, thread);
    if (refusal && step_op(step) == TRACE_OP_GRAPH_LAUNCH && step->call->handles.object == refusal->graph)
        report_stale_launch(updates->checker, step, refusal);
    g_hash_table_remove(updates->refusals, thread);
    return false;
}

static void finish(void *state)
{
    g_hash_table_unref(((struct updates *)state)->refusals);
    g_free(state);
}

const struct check graph_update_check = {
    .start = start, .explain_failure = explain_failure, .inspect_call = inspect_call, .finish = finish};
