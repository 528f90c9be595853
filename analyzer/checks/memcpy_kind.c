/* A copy whose stated direction contradicts its pointers. */
#include "analyzer/checks/check.h"
#include "analyzer/findings/harmless.h"
#include "analyzer/findings/messages.h"
#include "analyzer/model/order/transfers.h"

#include <cuda.h>
#include <driver_types.h>

/* Pinned memory is also a device pointer when mapped, so alone it contradicts nothing. */
static bool contradicts(const struct trace_copy *copy, enum trace_operand operand)
{
    bool stated_as_device = copy->stated[operand] == TRACE_SIDE_DEVICE;

    if (copy->stated[operand] == TRACE_SIDE_HOST)
        return copy->found[operand] == TRACE_MEMORY_DEVICE;
    if (stated_as_device && copy->found[operand] == TRACE_MEMORY_PINNED)
        return copy->stated[!operand] == TRACE_SIDE_HOST;
    return stated_as_device && copy->found[operand] == TRACE_MEMORY_PAGEABLE && copy->address[operand];
}

static const char *side_name(bool on_host)
{
    return on_host ? "Host" : "Device";
}

static void describe_contradiction(struct checker *checker, struct finding *finding, const struct step *step,
                                   enum trace_operand operand)
{
    const struct trace_copy *copy = &step->call->copy;
    const struct region *region = regions_at(&checker->model->regions, copy->address[operand]);

    finding->message =
        g_strdup_printf("%s is told %sTo%s, but its %s is %s memory", call_name(checker, &step->site),
                        side_name(copy->stated[TRACE_SOURCE] == TRACE_SIDE_HOST),
                        side_name(copy->stated[TRACE_TARGET] == TRACE_SIDE_HOST),
                        operand == TRACE_TARGET ? "destination" : "source",
                        is_host(copy->found[operand]) ? "host" : "device");
    finding->fix = g_strdup_printf(
        "check the pointers and their order, destination first; as they stand the copy is %sTo%s",
        side_name(is_host(copy->found[TRACE_SOURCE])), side_name(is_host(copy->found[TRACE_TARGET])));
    finding_set_memory(finding, region_is_alive(region) ? region : NULL);
}

static bool check_direction(struct checker *checker, const struct step *step)
{
    const struct trace_copy *copy = &step->call->copy;
    int result = step->call->head.result;

    if (step_op(step) != TRACE_OP_COPY)
        return false;

    bool is_invalid = result == cudaErrorInvalidMemcpyDirection;
    enum trace_operand operand = contradicts(copy, TRACE_TARGET) ? TRACE_TARGET : TRACE_SOURCE;
    if (!is_invalid &&
        (!copy->width || !contradicts(copy, operand) || (result && result != CUDA_ERROR_INVALID_VALUE)))
        return false;
    /* Where the GPU can reach pageable memory, that too is a device pointer. */
    if (!result && copy->found[operand] == TRACE_MEMORY_PAGEABLE)
        return false;

    const char *harmless =
        result ? NULL : harmless_reason(checker, RULE_COPY_DIRECTION, step->call, &step->site, NULL);
    enum severity severity = result ? SEVERITY_ERROR : SEVERITY_WARNING;
    struct finding *finding = findings_add(
        &checker->findings,
        (struct occurrence){RULE_COPY_DIRECTION, harmless ? SEVERITY_NOTE : severity, .site = &step->site});
    if (!finding)
        return true;
    if (is_invalid) {
        finding->message =
            g_strdup_printf("%s is given a direction that it does not take", call_name(checker, &step->site));
        finding->fix = g_strdup("pass the cudaMemcpyKind that matches the pointers, or cudaMemcpyDefault");
    } else {
        describe_contradiction(checker, finding, step, operand);
    }
    finding->why = result ? g_strdup_printf("the call failed with %s", step_result_name(checker, step))
                          : g_strdup("the call succeeded, but CUDA leaves such a copy undefined");
    finding_add_step(finding, "copy", step);
    finding_set_harmless(finding, harmless);
    return true;
}

static bool explain_failure(void *checker, const struct step *step)
{
    return check_direction(checker, step);
}

static bool inspect_call(void *checker, const struct step *step)
{
    return call_succeeded(step->call) && check_direction(checker, step);
}

const struct check memcpy_kind_check = {.explain_failure = explain_failure, .inspect_call = inspect_call};
