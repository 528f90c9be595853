/* A child whose calls fail because its parent had initialized CUDA before the fork. */
#include "analyzer/checks/check.h"
#include "analyzer/findings/messages.h"

struct fork {
    struct checker *checker;
    struct site init; /* the parent's; it has no thread in any other process */
    uint32_t parent;
};

static void *start(struct checker *checker)
{
    return g_memdup2(&(struct fork){.checker = checker}, sizeof(struct fork));
}

static bool explain_failure(void *state, const struct step *step)
{
    struct fork *fork = state;
    struct checker *checker = fork->checker;

    if (!fork->init.thread || step->call->head.result != CUDA_ERROR_NOT_INITIALIZED)
        return false;

    struct finding *finding = findings_add(
        &checker->findings, (struct occurrence){RULE_FORK_AFTER_INIT, SEVERITY_ERROR, &step->site,
                                                &fork->init, CAUSE_ENDING_CALL, fork->init.stack});
    if (!finding)
        return true;
    finding->message = g_strdup_printf("%s fails in a process that was forked after CUDA was initialized",
                                       call_name(checker, &step->site));
    finding->why =
        g_strdup_printf("it failed with %s: once a process has initialized CUDA, if only by counting "
                        "devices, no child that it forks can use CUDA",
                        step_result_name(checker, step));
    finding->fix =
        g_strdup("fork before the parent's first CUDA call, or start the child as a new program; in "
                 "Python, use multiprocessing's \"spawn\" or \"forkserver\"");
    finding_add_site(finding, "call", &step->site, NULL, NULL);
    finding_add_site(finding, "cause", &fork->init, NULL, g_strdup_printf("parent process %u", fork->parent));
    return true;
}

/* Elsewhere a runtime answers this result by initializing CUDA and trying again, so it counts as handled. */
static void watch_call(void *state, const struct step *step)
{
    struct fork *fork = state;

    if (step_op(step) == TRACE_OP_INHERITED_INIT) {
        fork->init = step->site;
        fork->parent = step->call->handles.object;
    } else if (step_has(step, TRACE_CALL_HANDLED)) {
        explain_failure(state, step);
    }
}

const struct check fork_check = {
    .start = start, .observer.call = watch_call, .explain_failure = explain_failure, .finish = g_free};
