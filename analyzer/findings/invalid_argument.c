#include "analyzer/findings/invalid_argument.h"

#include "analyzer/findings/messages.h"
#include "analyzer/model/memory/accesses.h"
#include "analyzer/model/objects/handles.h"

#include <cuda.h>
#include <driver_types.h>
#include <inttypes.h>

#define BECAUSE(advice, ...) ((struct reason){.why = g_strdup_printf(__VA_ARGS__), .fix = (advice)})

/* The same on every GPU that CUDA 12 and 13 support. */
enum {
    MOST_BLOCK_THREADS = 1024,
    MOST_BLOCK_Z = 64,
    MOST_GRID_YZ = 65535,
    DEFAULT_SHARED_BYTES = 48 << 10
};

static struct reason about(struct reason reason, const struct region *region)
{
    reason.region = region;
    return reason;
}

static struct reason null_pointer(struct checker *checker, const char *name)
{
    struct reason reason =
        BECAUSE("check the result of the allocation that should have set it", "the %s pointer is null", name);

    reason.cause = &checker->model->failed_allocation;
    return reason;
}

static struct reason operand_reason(struct checker *checker, const struct step *step,
                                    enum trace_operand operand)
{
    const struct trace_copy *copy = &step->call->copy;
    const char *name = operand == TRACE_TARGET ? "destination" : "source";
    const struct region *region = regions_at(&checker->model->regions, copy->address[operand]);
    struct extent extent;

    if (copy->stated[operand] == TRACE_SIDE_SYMBOL && step->call->head.result == cudaErrorInvalidValue)
        return BECAUSE("keep within the variable's size",
                       "the offset plus %" PRIu64 " bytes exceeds the %s variable", copy->width, name);
    if (!copy_extent(step->call, operand, &extent))
        return (struct reason){0};
    if (!extent.start)
        return null_pointer(checker, name);
    if (copy->height > 1 && copy->pitch[operand] < copy->width)
        return BECAUSE("pass the pitch that the allocation returned, and the width in bytes",
                       "the %s pitch, %" PRIu64 " bytes, is less than the width of a row, %" PRIu64, name,
                       copy->pitch[operand], copy->width);
    if (region_is_alive(region) && extent_end(&extent) > region->end)
        return about(BECAUSE(region->kind == TRACE_MEMORY_REGISTERED
                                 ? "register the whole range"
                                 : "pass a size in bytes that fits the allocation",
                             "the %s range runs %" PRIu64 " bytes past the end of its %s", name,
                             extent_end(&extent) - region->end,
                             region->kind == TRACE_MEMORY_REGISTERED ? "registered part" : "allocation"),
                     region);
    if (copy->stated[operand] == TRACE_SIDE_DEVICE && copy->found[operand] == TRACE_MEMORY_PAGEABLE)
        return BECAUSE(
            step_op(step) == TRACE_OP_MEMSET ? "use memset for host memory, or pass a device pointer"
                                             : "pass a device pointer",
            "the %s, 0x%" PRIx64 ", is no memory that CUDA knows: ordinary host memory, or a stray pointer",
            name, extent.start);
    return (struct reason){0};
}

static struct reason launch_reason(const struct trace_launch *launch)
{
    uint64_t threads = (uint64_t)launch->block[0] * launch->block[1] * launch->block[2];

    if (!launch->grid[0] || !launch->grid[1] || !launch->grid[2])
        return BECAUSE("skip the launch when there is no work", "the grid (%u, %u, %u) has no block",
                       launch->grid[0], launch->grid[1], launch->grid[2]);
    if (!threads || threads > MOST_BLOCK_THREADS || launch->block[2] > MOST_BLOCK_Z)
        return BECAUSE(
            "use smaller blocks, and check that the grid comes first in <<<grid, block>>>",
            "a block of (%u, %u, %u) threads is not allowed: it takes 1 to %d, and at most %d along z",
            launch->block[0], launch->block[1], launch->block[2], MOST_BLOCK_THREADS, MOST_BLOCK_Z);
    if (launch->grid[0] > INT32_MAX || launch->grid[1] > MOST_GRID_YZ || launch->grid[2] > MOST_GRID_YZ)
        return BECAUSE("put the long dimension on x, or loop in the kernel",
                       "the grid (%u, %u, %u) is too large: y and z take at most %d blocks, x 2^31-1",
                       launch->grid[0], launch->grid[1], launch->grid[2], MOST_GRID_YZ);
    return (struct reason){0};
}

static struct reason free_reason(struct checker *checker, const struct trace_memory *memory)
{
    static const char *const releases[TRACE_MEMORY_KIND_COUNT] = {
        [TRACE_MEMORY_DEVICE] = "release it with cudaFree (cuMemFree)",
        [TRACE_MEMORY_MANAGED] = "release it with cudaFree (cuMemFree)",
        [TRACE_MEMORY_POOL] = "release it with cudaFree (cuMemFree)",
        [TRACE_MEMORY_PINNED] = "release it with cudaFreeHost (cuMemFreeHost)",
        [TRACE_MEMORY_REGISTERED] = "release it with cudaHostUnregister (cuMemHostUnregister)",
        [TRACE_MEMORY_GLOBAL] = "do not free a device variable",
    };
    const struct region *region = regions_at(&checker->model->regions, memory->address);

    if (!region_is_alive(region))
        return BECAUSE("release memory with the call that matches its allocation",
                       "0x%" PRIx64 " is no memory that CUDA allocated or registered", memory->address);
    if (region->start != memory->address)
        return about(BECAUSE("pass the pointer that the allocation returned",
                             "the pointer is %" PRIu64 " bytes into its allocation",
                             memory->address - region->start),
                     region);
    if (releases[region->kind] && g_strcmp0(releases[region->kind], releases[memory->kind]) != 0)
        return about(BECAUSE(releases[region->kind], "this call is for another kind of memory"), region);
    return (struct reason){0};
}

static struct reason elapsed_reason(struct checker *checker, const struct step *step)
{
    const struct event *events[] = {find_event(checker->model, step->call->handles.object), step->event};

    for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
        const char *name = i ? "end" : "start";

        if (events[i] && events[i]->untimed)
            return BECAUSE("create it without cudaEventDisableTiming",
                           "the %s event was created with timing disabled", name);
        if (events[i] && events[i]->history_known && !events[i]->recorded.site.thread)
            return BECAUSE("record both events first", "the %s event has not been recorded", name);
    }
    return (struct reason){0};
}

static struct reason handle_reason(const struct step *step)
{
    const struct trace_handles *handles = &step->call->handles;
    enum trace_op op = step_op(step);

    if (step->call->head.result != CUDA_ERROR_INVALID_HANDLE || op_payload(op) == PAYLOAD_NONE)
        return (struct reason){0};
    if (op == TRACE_OP_STREAM_DESTROY && handles->stream <= TRACE_STREAM_PER_THREAD)
        return BECAUSE("destroy only streams that you created", "the default stream cannot be destroyed");
    if (step_has(step, TRACE_CALL_ASYNC) && handles->stream > TRACE_STREAM_PER_THREAD && !step->stream)
        return BECAUSE("create the stream first", "the stream, 0x%" PRIx64 ", was never created",
                       handles->stream);
    if (op_is(op, OP_USES_EVENT) && !step->event)
        return BECAUSE("create the event first", "the event, 0x%" PRIx64 ", was never created",
                       handles->event);
    return (struct reason){0};
}

static struct reason reason_by_operation(struct checker *checker, const struct step *step)
{
    const struct call *call = step->call;
    struct reason reason = {0};

    switch (step_op(step)) {
    case TRACE_OP_COPY:
    case TRACE_OP_MEMSET:
        for (enum trace_operand operand = TRACE_TARGET; operand <= last_operand(call) && !reason.why;
             operand++)
            reason = operand_reason(checker, step, operand);
        return reason;
    case TRACE_OP_LAUNCH:
        return launch_reason(&call->launch);
    case TRACE_OP_FREE:
        return free_reason(checker, &call->memory);
    case TRACE_OP_EVENT_ELAPSED:
        return elapsed_reason(checker, step);
    case TRACE_OP_ALLOCATE:
        if (!call->memory.size && call->head.result == CUDA_ERROR_INVALID_VALUE)
            return BECAUSE("skip the call when there is nothing to allocate", "the size is 0");
        return reason;
    case TRACE_OP_SET_DEVICE:
    case TRACE_OP_PRIMARY_RETAIN:
    case TRACE_OP_CONTEXT_CREATE:
        if (device_count(checker->model) && (unsigned)call->handles.device >= device_count(checker->model))
            return BECAUSE("choose one below cudaGetDeviceCount; CUDA_VISIBLE_DEVICES renumbers them from 0",
                           "there is no device %d: this process sees %u", call->handles.device,
                           device_count(checker->model));
        return reason;
    default:
        return reason;
    }
}

struct reason reason_in_arguments(struct checker *checker, const struct step *step)
{
    struct reason reason = handle_reason(step);

    return reason.why ? reason : reason_by_operation(checker, step);
}

struct reason reason_in_result(const struct step *step)
{
    static const struct {
        int result;
        const char *why, *fix;
    } meanings[] = {
        {CUDA_ERROR_NOT_INITIALIZED, "CUDA is not initialized in this process", "call cuInit first"},
        {cudaErrorInvalidSymbol, "the symbol is no __device__ or __constant__ variable",
         "pass the variable itself, not its address, its name or a device pointer"},
        {cudaErrorInvalidPitchValue, "a pitch is less than the width of a row, or too large",
         "pass the pitch that the allocation returned"},
        {CUDA_ERROR_INVALID_DEVICE, "the device number is not valid for this call",
         "check it against cudaGetDeviceCount"},
        {CUDA_ERROR_NO_BINARY_FOR_GPU, "the program holds no code for this GPU",
         "build with -arch for this GPU"},
        {CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "the PTX comes from a toolkit newer than the driver",
         "build with -arch for this GPU, or update the driver"},
        {CUDA_ERROR_INVALID_HANDLE, "a handle is stale, or belongs to another context",
         "use kernels, streams and events in the context that loaded or made them"},
        {CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "a block of this size needs more registers than the GPU has",
         "use smaller blocks, or __launch_bounds__"},
        {CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE,
         "the blocks of a cooperative launch must all fit on the GPU at once",
         "size the grid with cudaOccupancyMaxActiveBlocksPerMultiprocessor"},
        {CUDA_ERROR_CONTEXT_IS_DESTROYED, "the thread's current context was destroyed or reset",
         "make a live context current"},
    };
    int result = step->call->head.result;

    if (step_op(step) == TRACE_OP_LAUNCH && result == CUDA_ERROR_INVALID_VALUE &&
        step->call->launch.shared_bytes > DEFAULT_SHARED_BYTES)
        return BECAUSE(
            "raise cudaFuncAttributeMaxDynamicSharedMemorySize, within the GPU's limit, or use less",
            "the launch asks for %u bytes of dynamic shared memory; the default limit is %d",
            step->call->launch.shared_bytes, DEFAULT_SHARED_BYTES);
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
        if (meanings[i].result == result)
            return BECAUSE(meanings[i].fix, "%s", meanings[i].why);
    return BECAUSE("check the call's arguments against its documentation; `cudatrace dump` shows them",
                   "the recorded arguments do not show why");
}

void report_failure(struct checker *checker, const struct step *step, enum rule_id rule, struct reason reason)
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
    finding->is_harmless =
        rule == RULE_EXPECTED_FAILURE && symbols_called_by_library(checker->symbols, step->site.stack);
    finding_add_step(finding, "call", step);
    if (reason.cause)
        finding_add_site(finding, "cause", reason.cause, NULL, NULL);
    finding_set_memory(finding, reason.region);
}
