/* A call that failed, and that no other check has explained. */
#include "analyzer/checks/check.h"
#include "analyzer/findings/invalid_argument.h"

static bool some_context_has_ended(const struct model *model)
{
    for (guint i = 0; i < model->all_contexts->len; i++)
        if (((const struct context *)model->all_contexts->pdata[i])->lifetime.state != ALIVE)
            return true;
    return false;
}

/* The model does not follow every kind of handle, and a reset takes them all down. */
static bool is_cleanup_after_reset(const struct checker *checker, const struct step *step)
{
    int result = step->call->head.result;

    return step_has(step, TRACE_CALL_AT_EXIT) && some_context_has_ended(checker->model) &&
           (result == CUDA_ERROR_INVALID_HANDLE || result == CUDA_ERROR_INVALID_VALUE);
}

static bool explain_failure(void *checker, const struct step *step)
{
    if (is_cleanup_after_reset(checker, step)) {
        report_failure(checker, step, RULE_EXPECTED_FAILURE,
                       (struct reason){g_strdup("a context ended before this destructor ran"),
                                       .fix = "none, if the program ignores this result"});
        return true;
    }

    struct reason reason = reason_in_arguments(checker, step);

    report_failure(checker, step, RULE_FAILED_CALL, reason.why ? reason : reason_in_result(step));
    return true;
}

const struct check failed_call_check = {.explain_failure = explain_failure};
