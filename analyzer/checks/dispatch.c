#include "analyzer/checks/dispatch.h"

#include "analyzer/checks/check.h"

static const struct check *const checks[] = {
#define CHECK(name) &name##_check,
#include "analyzer/checks/checks.def"
#undef CHECK
};

enum {
    CHECK_COUNT = G_N_ELEMENTS(checks)
};

struct dispatch {
    struct model *model;
    void *states[CHECK_COUNT]; /* NULL for a check that is off */
};

/* Unrolled, so that link-time optimization calls each check directly, and drops those without the member. */
#define EACH_CHECK(dispatch, member)                                                                         \
    _Pragma("GCC unroll 64") for (size_t i = 0; i < CHECK_COUNT;                                             \
                                  i++) if (checks[i]->member && (dispatch)->states[i])

#define TELL_CHECKS(data, callback, ...)                                                                     \
    EACH_CHECK((struct dispatch *)(data), observer.callback)                                                 \
    checks[i]->observer.callback(((struct dispatch *)(data))->states[i], ##__VA_ARGS__)

static void explain_failure(const struct dispatch *dispatch, const struct step *step)
{
    EACH_CHECK(dispatch, explain_failure)
    if (checks[i]->explain_failure(dispatch->states[i], step))
        return;
}

static void inspect_call(const struct dispatch *dispatch, const struct step *step)
{
    EACH_CHECK(dispatch, inspect_call)
    if (checks[i]->inspect_call(dispatch->states[i], step))
        return;
}

static void on_call(void *data, const struct step *step)
{
    const struct dispatch *dispatch = data;

    TELL_CHECKS(data, call, step);
    if (step->call->head.entry <= dispatch->model->horizon)
        return;
    if (step_has_failed(step))
        explain_failure(dispatch, step);
    else if (!step->call->head.result && !step_has(step, TRACE_CALL_CAPTURED))
        inspect_call(dispatch, step);
}

static void on_operation(void *data, const struct step *step, struct operation *operation)
{
    TELL_CHECKS(data, operation, step, operation);
}

static void on_conflicts(void *data, const struct conflict *conflicts, size_t count)
{
    TELL_CHECKS(data, conflicts, conflicts, count);
}

static void on_cpu_access(void *data, const struct step *step, const GPtrArray *rivals)
{
    TELL_CHECKS(data, cpu_access, step, rivals);
}

static void on_completion(void *data, const struct call *wait, const struct clock *clock)
{
    TELL_CHECKS(data, completion, wait, clock);
}

static void on_usual_completion(void *data, const struct call *wait, const struct clock *clock)
{
    TELL_CHECKS(data, usual_completion, wait, clock);
}

static void on_entered(void *data, const struct step *step)
{
    TELL_CHECKS(data, entered, step);
}

static void on_made(void *data, const struct step *step)
{
    TELL_CHECKS(data, made, step);
}

static void on_retirement(void *data, const struct operation *operation)
{
    TELL_CHECKS(data, retirement, operation);
}

static void on_progress(void *data)
{
    TELL_CHECKS(data, progress);
}

struct dispatch *dispatch_start(struct checker *checker)
{
    struct dispatch *dispatch = g_new(struct dispatch, 1);

    dispatch->model = checker->model;
    for (size_t i = 0; i < CHECK_COUNT; i++)
        dispatch->states[i] = checks[i]->start ? checks[i]->start(checker) : checker;
    dispatch->model->observer = (struct observer){
        .data = dispatch,
        .call = on_call,
        .operation = on_operation,
        .conflicts = on_conflicts,
        .cpu_access = on_cpu_access,
        .completion = on_completion,
        .usual_completion = on_usual_completion,
        .entered = on_entered,
        .made = on_made,
        .retirement = on_retirement,
        .progress = on_progress,
    };
    return dispatch;
}

void dispatch_finish(struct dispatch *dispatch)
{
    dispatch->model->observer = (struct observer){0};
    EACH_CHECK(dispatch, finish)
    checks[i]->finish(dispatch->states[i]);
    g_free(dispatch);
}
