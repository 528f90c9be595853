/* Failures that correct programs provoke, or cannot help. */
#include "analyzer/checks/check.h"
#include "analyzer/findings/harmless.h"
#include "analyzer/findings/invalid_argument.h"

#include <cuda.h>
#include <driver_types.h>

/* Questions, and the failures that are answers to them.  */
static const struct {
    const char *call;
    int results[3];
} probes[] = {
    {"cudaPointerGetAttributes",
     {CUDA_ERROR_INVALID_VALUE, CUDA_ERROR_INVALID_CONTEXT, CUDA_ERROR_NOT_INITIALIZED}},
    {"cuPointerGetAttribute",
     {CUDA_ERROR_INVALID_VALUE, CUDA_ERROR_INVALID_CONTEXT, CUDA_ERROR_NOT_INITIALIZED}},
    {"cuPointerGetAttributes",
     {CUDA_ERROR_INVALID_VALUE, CUDA_ERROR_INVALID_CONTEXT, CUDA_ERROR_NOT_INITIALIZED}},
    {"cudaDeviceGetAttribute", {CUDA_ERROR_INVALID_VALUE}}, /* one that is newer than the driver */
    {"cuDeviceGetAttribute", {CUDA_ERROR_INVALID_VALUE}},
    {"cuDeviceGetCount", {CUDA_ERROR_NOT_INITIALIZED}},
    {"cuDeviceGet", {CUDA_ERROR_INVALID_VALUE, CUDA_ERROR_INVALID_DEVICE, CUDA_ERROR_NOT_INITIALIZED}},
    {"cuCtxGetDevice", {CUDA_ERROR_INVALID_CONTEXT, CUDA_ERROR_NOT_INITIALIZED}},
    {"cuCtxGetApiVersion", {CUDA_ERROR_INVALID_CONTEXT, CUDA_ERROR_NOT_INITIALIZED}},
    {"cuCtxGetCurrent", {CUDA_ERROR_NOT_INITIALIZED}},
};

static bool is_probe(const char *call, int result)
{
    for (size_t i = 0; i < G_N_ELEMENTS(probes); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(probes[i].results); j++)
            if (probes[i].results[j] == result && g_str_equal(call, probes[i].call))
                return true;
    return false;
}

static bool is_teardown(const struct step *step)
{
    int result = step->call->head.result;

    return result == CUDA_ERROR_DEINITIALIZED ||
           (step_has(step, TRACE_CALL_AT_EXIT) &&
            (result == CUDA_ERROR_CONTEXT_IS_DESTROYED || result == CUDA_ERROR_INVALID_CONTEXT ||
             result == CUDA_ERROR_NOT_INITIALIZED));
}

/* Why a correct program may well get this answer, or NULL. */
static const char *expectation(struct checker *checker, const struct step *step)
{
    int result = step->call->head.result;

    if (is_teardown(step))
        return "CUDA shuts down before some destructors run";
    switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
        return "allocators try, free something and try again";
    case CUDA_ERROR_PRIMARY_CONTEXT_ACTIVE:
        return "programs set a device's flags only if nothing has used it yet";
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
    if (is_probe(symbols_recorded_call_name(checker->symbols, &step->site), result))
        return "programs probe for pointers, contexts and features this way";
    return harmless_reason(checker, RULE_FAILED_CALL, step->call, &step->site, NULL);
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
