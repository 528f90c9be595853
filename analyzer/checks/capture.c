/* Calls that a stream capture forbids. */
#include "analyzer/checks/check.h"
#include "analyzer/findings/messages.h"

#include <cuda.h>

struct captures {
    struct checker *checker;
    bool is_broken; /* the last one that began */
};

/* The thread's own capture if it has one; else another's. */
static const struct capture *capture_met_by(const struct model *model, uint32_t thread)
{
    const struct capture *found = NULL;

    for (unsigned i = 0; i < model->captures->len; i++) {
        const struct capture *capture = &g_array_index(model->captures, struct capture, i);

        if (!found || capture->site.thread == thread)
            found = capture;
    }
    return found;
}

static const char *reason_for(int result)
{
    switch (result) {
    case CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED:
        return "a call that allocates, frees or waits is not allowed while a stream is being captured";
    case CUDA_ERROR_STREAM_CAPTURE_IMPLICIT:
        return "the legacy default stream would wait for a blocking stream that is being captured";
    case CUDA_ERROR_STREAM_CAPTURE_UNJOINED:
        return "a stream that forked from the capture was not joined back with an event";
    case CUDA_ERROR_STREAM_CAPTURE_MERGE:
    case CUDA_ERROR_STREAM_CAPTURE_ISOLATION:
        return "the wait would cross the boundary of the capture";
    case CUDA_ERROR_STREAM_CAPTURE_UNMATCHED:
    case CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD:
        return "a capture must end on the stream and the thread that began it";
    case CUDA_ERROR_CAPTURED_EVENT:
        return "the event was last recorded in a capture, where it only stands for an edge";
    default:
        return "an earlier call that the trace does not hold has invalidated the capture";
    }
}

static bool explain_failure(void *state, const struct step *step)
{
    struct captures *captures = state;
    struct checker *checker = captures->checker;
    int result = step->call->head.result;

    if (result < CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED || result > CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD)
        return false;

    const struct capture *capture = capture_met_by(checker->model, step->site.thread);
    bool is_foreign = capture && capture->site.thread != step->site.thread;
    if (result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED && captures->is_broken)
        return true;
    captures->is_broken = true;

    struct finding *finding = findings_add(
        &checker->findings, (struct occurrence){is_foreign ? RULE_CAPTURE_BROKEN : RULE_FAILED_CALL,
                                                SEVERITY_ERROR, .site = &step->site});
    if (!finding)
        return true;
    finding->message = g_strdup_printf(
        is_foreign ? "%s failed with %s, and breaks another thread's stream capture" : "%s failed with %s",
        call_name(checker, &step->site), step_result_name(checker, step));
    finding->why = g_strdup(reason_for(result));
    finding->fix = g_strdup(
        is_foreign ? "keep other threads out of CUDA during the capture, or capture a non-blocking "
                     "stream with cudaStreamCaptureModeThreadLocal"
                   : "move the call out of the capture, and join every forked stream before it ends");
    finding_add_step(finding, "call", step);
    if (capture)
        finding_add_site(finding, "began", &capture->site, NULL, NULL);
    return true;
}

static void note_call(void *state, const struct step *step)
{
    if (step_op(step) == TRACE_OP_CAPTURE_BEGIN && !step->call->head.result)
        ((struct captures *)state)->is_broken = false;
}

static void *start(struct checker *checker)
{
    return g_memdup2(&(struct captures){.checker = checker}, sizeof(struct captures));
}

const struct check capture_check = {start, .observer.call = note_call, .explain_failure = explain_failure,
                                    .finish = g_free};
