/* A call that failed, and that no other check has explained. */
#include "analyzer/checks/check.h"
#include "analyzer/findings/invalid_argument.h"

static bool explain_failure(void *checker, const struct step *step)
{
    struct reason reason = reason_in_arguments(checker, step);

    report_failure(checker, step, RULE_FAILED_CALL, reason.why ? reason : reason_in_result(step));
    return true;
}

const struct check failed_call_check = {.explain_failure = explain_failure};
