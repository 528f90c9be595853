/* Failures that correct programs provoke, or cannot help. */
#include "analyzer/checks/check.h"
#include "analyzer/findings/invalid_argument.h"

#include <cuda.h>
#include <driver_types.h>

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

static bool explain_failure(void *checker, const struct step *step)
{
    /* Every runtime does this on its way out. */
    if (step->call->head.result == CUDA_ERROR_DEINITIALIZED &&
        (step_op(step) == TRACE_OP_MODULE_UNLOAD || step_op(step) == TRACE_OP_PRIMARY_RELEASE))
        return true;

    const char *expected = expectation(checker, step);
    if (expected)
        report_failure(
            checker, step, RULE_EXPECTED_FAILURE,
            (struct reason){g_strdup(expected), .fix = "none, if the program handles this result"});
    return expected;
}

const struct check expected_failure_check = {.explain_failure = explain_failure};
