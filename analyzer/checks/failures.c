/* Calls that failed. The most specific explanation wins. */
#include "analyzer/checks/faults.h"
#include "analyzer/findings/invalid_argument.h"
#include "analyzer/findings/messages.h"

#include <cuda.h>
#include <driver_types.h>
#include <string.h>

/* The ways to ask what kind of memory a pointer has, and to count devices until there is none. */
static const char *const probes[] = {"cudaPointerGetAttributes", "cuPointerGetAttribute",
                                     "cuPointerGetAttributes", "cuDeviceGet", NULL};

static bool is_from_library(struct checker *checker, const struct step *step)
{
    const struct frame *caller = symbols_native_caller(checker->symbols, step->site.stack);

    return caller ? caller->is_library_by_trace : stack_was_dropped(checker, &step->site);
}

/* Why a correct program may well get this answer, or NULL. */
static const char *expectation(struct checker *checker, const struct step *step)
{
    int result = step->call->head.result;
    const char *name = symbols_recorded_call_name(checker->symbols, &step->site);
    bool is_question = step_op(step) == TRACE_OP_OTHER && strstr(name, "Get");

    if (result == CUDA_ERROR_DEINITIALIZED || step_has(step, TRACE_CALL_AT_EXIT))
        return "CUDA shuts down before some destructors run";
    switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
        return "allocators try, free something and try again";
    case CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED:
    case CUDA_ERROR_PEER_ACCESS_NOT_ENABLED:
    case CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED:
        return "what the call asks for is already so";
    case CUDA_ERROR_NO_DEVICE:
    case CUDA_ERROR_STUB_LIBRARY:
    case cudaErrorInsufficientDriver:
    case CUDA_ERROR_PEER_ACCESS_UNSUPPORTED:
    case CUDA_ERROR_NOT_SUPPORTED:
    case CUDA_ERROR_NOT_FOUND:
        return "programs probe for devices and features this way";
    default:
        break;
    }
    if (g_strv_contains(probes, name) ||
        ((is_question || step_op(step) == TRACE_OP_MODULE_LOAD) && is_from_library(checker, step)))
        return "programs probe for pointers, code and features this way";
    return NULL;
}

static void report_failure(struct checker *checker, const struct step *step, enum rule_id rule,
                           struct reason reason)
{
    struct finding *finding =
        findings_add(&checker->findings,
                     (struct occurrence){rule, rule == RULE_FAILED_CALL ? SEVERITY_ERROR : SEVERITY_NOTE,
                                         .site = &step->site});

    if (!finding) {
        g_free(reason.why);
        return;
    }
    finding->message = g_strdup_printf("%s failed with %s", call_name(checker, &step->site),
                                       step_result_name(checker, step));
    finding->why = reason.why;
    finding->fix = g_strdup(reason.fix);
    finding_add_step(finding, "call", step);
    if (reason.cause)
        finding_add_site(finding, "cause", reason.cause, NULL, NULL);
    finding_set_memory(finding, reason.region);
}

/*
 * Where the recorder did not see the runtime's own result, it presumes that a missing context gets set up.
 * The runtime revives a primary context, but not one that the program made and destroyed.
 */
static bool runtime_recovered(const struct step *step)
{
    bool is_beyond_repair = step->call->head.result == CUDA_ERROR_CONTEXT_IS_DESTROYED && step->context &&
                            !step->context->is_primary && step->context->lifetime.state != ALIVE;

    return step_has(step, TRACE_CALL_HANDLED) && (step->site.runtime_api || !is_beyond_repair);
}

void check_failure(struct checker *checker, const struct step *step)
{
    int result = step->call->head.result;

    /* Every runtime does this on its way out. */
    bool is_teardown = result == CUDA_ERROR_DEINITIALIZED &&
                       (step_op(step) == TRACE_OP_MODULE_UNLOAD || step_op(step) == TRACE_OP_PRIMARY_RELEASE);

    if (result == CUDA_ERROR_NOT_READY || is_teardown || runtime_recovered(step))
        return;
    if (check_fault(checker, step))
        return;
    if (step_op(step) == TRACE_OP_ALLOCATE)
        checker->failed_allocation = step->site;

    const char *expected = expectation(checker, step);
    if (expected) {
        report_failure(
            checker, step, RULE_EXPECTED_FAILURE,
            (struct reason){g_strdup(expected), .fix = "none, if the program handles this result"});
        return;
    }
    if (check_capture_failure(checker, step) || check_missing_context(checker, step) ||
        check_lifetimes(checker, step) || check_direction(checker, step))
        return;

    struct reason reason = reason_in_arguments(checker, step);
    if (reason.why || !check_failed_on_other_device(checker, step))
        report_failure(checker, step, RULE_FAILED_CALL, reason.why ? reason : reason_in_result(step));
}
