/* Kernel launches. An encoder's variant is its trace_launch flags. */
#include "preload/cuda/capture.h"
#include "preload/cuda/code/kernels.h"
#include "preload/cuda/function_contexts.h"
#include "preload/hooks/encoders.h"
#include "preload/library/captured.h"
#include "preload/library/hook.h"
#include "preload/library/nccl/batches.h"
#include "preload/writer/record.h"
#include "preload/writer/workspace.h"

#include <cuda.h>

/* What lies between and after the parameters becomes zeros. */
static void gather_parameters(const struct kernel *kernel, void *const *values, unsigned char *bytes)
{
    if (unlikely(!kernel->is_dense))
        memset(bytes, 0, trace_padded(kernel->argument_bytes));
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        struct trace_parameter parameter = kernel->parameters[i];

        /* Constant sizes make a move of what would be a call. */
        if (unlikely(!values[i]))
            memset(bytes + parameter.offset, 0, parameter.size);
        else if (parameter.size == sizeof(uint64_t))
            memcpy(bytes + parameter.offset, values[i], sizeof(uint64_t));
        else if (parameter.size == sizeof(uint32_t))
            memcpy(bytes + parameter.offset, values[i], sizeof(uint32_t));
        else
            memcpy(bytes + parameter.offset, values[i], parameter.size);
        if (kernel->is_dense)
            memset(bytes + parameter.offset + parameter.size, 0, sizeof(uint64_t));
    }
}

/* `extra` is a list of keys and values that names one ready-made buffer. */
static void copy_parameter_buffer(const struct kernel *kernel, void *const *extra, unsigned char *bytes)
{
    const void *buffer = NULL;
    const size_t *size = NULL;

    for (; extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER || extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE;
         extra += 2) {
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            buffer = extra[1];
        else
            size = extra[1];
    }
    memset(bytes, 0, trace_padded(kernel->argument_bytes));
    if (buffer && size)
        memcpy(bytes, buffer, *size < kernel->argument_bytes ? *size : kernel->argument_bytes);
}

static struct trace_launch shape_from_config(const CUlaunchConfig *config)
{
    struct trace_launch launch = {
        .grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
        .block = {config->blockDimX, config->blockDimY, config->blockDimZ},
        .shared_bytes = config->sharedMemBytes,
    };

    for (unsigned i = 0; config->attrs && i < config->numAttrs; i++) {
        const CUlaunchAttribute *attribute = &config->attrs[i];

        if (attribute->id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && attribute->value.cooperative)
            launch.flags |= TRACE_LAUNCH_COOPERATIVE;
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
            attribute->value.programmaticStreamSerializationAllowed)
            launch.flags |= TRACE_LAUNCH_PROGRAMMATIC;
    }
    return launch;
}

static struct trace_launch shape_from_arguments(const struct call *call)
{
    uint64_t grid = argument(call, GRID_XY) | argument(call, GRID_X) | argument(call, GRID_Y) << 32;
    uint64_t block = argument(call, BLOCK_XY) | argument(call, BLOCK_X) | argument(call, BLOCK_Y) << 32;

    return (struct trace_launch){
        .flags = call->encoder->variant | argument(call, FLAGS),
        .grid = {(uint32_t)grid, grid >> 32, argument(call, GRID_Z)},
        .block = {(uint32_t)block, block >> 32, argument(call, BLOCK_Z)},
        .shared_bytes = argument(call, SHARED_BYTES),
    };
}

/* Graph nodes are stored whole, and guards read the arguments from the record. */
static void record_launch(struct call *call, struct trace_launch *launch, size_t size)
{
    struct match match = {0};

    if (!call->is_draft && !call->on_recorded)
        match = patterns_match(&self.workspace->patterns, launch, size);
    if (!match.pattern) {
        memcpy(record_payload(call, size), launch, size);
        return;
    }
    match_write(match, launch, record_payload(call, match_size(match)));
    call->record->record.op = TRACE_OP_PATCHED_LAUNCH;
    call->payload = launch;
}

/* The library call that the launch belongs to, or NULL. The call's first launch finds the stack for all. */
static const struct trace_library_call *library_call_of(struct call *call)
{
    struct library_scope *scope = self.library;

    if (!scope)
        return NULL;
    if (!scope->stack)
        scope->stack = stack_id(&self.workspace->stacks, scope->caller);
    call->stack = scope->stack;
    scope->operands.call.api = record_api_id(scope->hook);
    return &scope->operands.call;
}

static void *after_arguments(struct trace_launch *launch)
{
    return (char *)(launch + 1) + trace_padded(launch->argument_bytes);
}

/* Returns how many bytes it adds. */
static size_t append_library_call(struct call *call, const struct kernel *kernel, struct trace_launch *launch)
{
    struct trace_library_call *appended = after_arguments(launch);
    const struct trace_library_call *live = call->is_draft ? NULL : library_call_of(call);

    if (live)
        memcpy(appended, live, trace_library_call_size(live));
    else if (call->is_draft ? !captured_recall(kernel, launch, (struct operands *)appended)
                            : !batches_describe_launch(call, launch->stream, (struct operands *)appended))
        return 0;
    if (appended->flags & TRACE_LIBRARY_CALL_COLLECTIVE)
        launch->flags |= TRACE_LAUNCH_COLLECTIVE;
    launch->flags |= TRACE_LAUNCH_IN_LIBRARY_CALL;
    return trace_library_call_size(appended);
}

/* Learning a kernel loads it, which waits for the kernels that run. Should that hang, the trace has the call.
 */
__attribute__((noinline)) static const struct kernel *learn_kernel(const struct call *call)
{
    static const struct encoder loading = {.op = TRACE_OP_OTHER};
    struct call provisional = sequel_of(call, &loading);

    provisional.present = 0;
    if (!call->is_draft)
        record_entry(&provisional);

    const struct kernel *kernel = kernel_for(&self.workspace->kernels, pointer_argument(call, FUNCTION));
    record_withdraw(&provisional);
    return kernel;
}

static void write_launch(struct call *call)
{
    const CUlaunchConfig *config = pointer_argument(call, DESCRIPTION);
    const struct kernel *known = kernel_if_known(&self.workspace->kernels, pointer_argument(call, FUNCTION));
    const struct kernel *kernel = likely(known) ? known : learn_kernel(call);
    void *const *values = pointer_argument(call, PARAMETERS);
    void *const *extra = pointer_argument(call, EXTRA);
    uint32_t argument_bytes = values || extra ? kernel->argument_bytes : 0;
    size_t size = trace_padded(sizeof(struct trace_launch) + argument_bytes);
    struct trace_launch *launch = (void *)self.workspace->launch;

    if (config)
        set_argument(call, STREAM, (uintptr_t)config->hStream);
    *launch = config ? shape_from_config(config) : shape_from_arguments(call);
    launch->stream = argument(call, STREAM);
    launch->kernel = kernel->id;
    launch->function_context = function_context(argument(call, FUNCTION));
    launch->argument_bytes = argument_bytes;
    if (values)
        gather_parameters(kernel, values, (unsigned char *)(launch + 1));
    else if (extra)
        copy_parameter_buffer(kernel, extra, (unsigned char *)(launch + 1));
    record_launch(call, launch, size + append_library_call(call, kernel, launch));
}

static void finish_launch(struct call *call)
{
    struct trace_launch *launch = payload_of(call);

    if (launch->flags & TRACE_LAUNCH_IN_LIBRARY_CALL && capture_of_stream(call, launch->stream).is_active)
        captured_remember(kernel_for(&self.workspace->kernels, pointer_argument(call, FUNCTION)), launch,
                          after_arguments(launch));
}

static void record_event(const struct call *launch, CUevent event, enum trace_record_flag flag)
{
    struct call record = sequel_of(launch, &encode_event_record);

    set_argument(&record, EVENT, (uintptr_t)event);
    set_argument(&record, FLAGS, flag);
    if (event)
        record_whole(&record, 0);
}

static void record_events(struct call *call)
{
    const CUlaunchConfig *config = pointer_argument(call, DESCRIPTION);

    for (unsigned i = 0; config->attrs && i < config->numAttrs; i++) {
        const CUlaunchAttribute *attribute = &config->attrs[i];

        if (attribute->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT)
            record_event(call, attribute->value.programmaticEvent.event, TRACE_RECORD_PROGRAMMATIC);
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT)
            record_event(call, attribute->value.launchCompletionEvent.event, TRACE_RECORD_AT_KERNEL_START);
    }
}

const struct encoder encode_launch = {TRACE_OP_LAUNCH, .enter = write_launch, .leave = finish_launch};
const struct encoder encode_launch_with_attributes = {TRACE_OP_LAUNCH, .enter = write_launch,
                                                      .leave = finish_launch, .follow = record_events};
const struct encoder encode_launch_cooperative = {TRACE_OP_LAUNCH, .variant = TRACE_LAUNCH_COOPERATIVE,
                                                  .enter = write_launch, .leave = finish_launch};
