/* A wait for an event that has never been recorded. */
#include "analyzer/checks/check.h"
#include "analyzer/findings/messages.h"

static bool inspect_call(void *state, const struct step *step)
{
    struct checker *checker = state;
    enum trace_op op = step_op(step);

    if ((op != TRACE_OP_STREAM_WAIT && op != TRACE_OP_EVENT_SYNC && op != TRACE_OP_EVENT_QUERY) ||
        !call_succeeded(step->call) || !step->event || !step->event->history_known ||
        step->event->recorded.site.thread)
        return false;

    struct finding *finding = findings_add(
        &checker->findings, (struct occurrence){RULE_UNRECORDED_EVENT, SEVERITY_NOTE, .site = &step->site});
    if (!finding)
        return false;
    finding->message =
        g_strdup_printf("%s is given an event that has not been recorded", call_name(checker, &step->site));
    finding->why =
        g_strdup("such an event counts as complete, so the call succeeds at once and waits for nothing");
    finding->remedy = (struct remedy){
        REMEDY_BEFORE, {in_terms_of(checker, &step->site, "cudaEventRecord", "cuEventRecord")}};
    finding->fix =
        g_strdup_printf("call %s after the work to wait for, and before this call", finding->remedy.steps[0]);
    finding_add_step(finding, "wait", step);
    finding_add_site(finding, "made", &step->event->lifetime.made, NULL, NULL);
    return false;
}

const struct check unrecorded_event_check = {.inspect_call = inspect_call};
