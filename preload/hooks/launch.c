/* Kernel launches. An encoder's variant is its trace_launch flags. */
#include "preload/hooks/launch.h"

#include "preload/cuda/capture.h"
#include "preload/cuda/code/binaries.h"
#include "preload/cuda/code/kernels.h"
#include "preload/cuda/function_contexts.h"
#include "preload/hooks/encoders.h"
#include "preload/hooks/table.h"
#include "preload/library/captured.h"
#include "preload/library/hook.h"
#include "preload/library/nccl/batches.h"
#include "preload/nvtx/open_ranges.h"
#include "preload/util/routine.h"
#include "preload/writer/current_context.h"
#include "preload/writer/record.h"
#include "preload/writer/workspace.h"

#include <cuda.h>

/* What lies between and after the parameters becomes zeros. */
static void gather_parameters(const struct kernel *kernel, void *const *values, unsigned char *bytes)
{
    const struct trace_parameter *parameter = kernel->parameters, *end = parameter + kernel->parameter_count;
    const bool is_dense = kernel->is_dense;

    if (unlikely(!is_dense))
        memset(bytes, 0, trace_padded(kernel->argument_bytes));
    for (; parameter < end; parameter++, values++) {
        const unsigned char *value = *values;
        unsigned char *place = bytes + parameter->offset;
        size_t size = parameter->size;

        /* Two moves, which may overlap, serve pointers and most scalars alike, without a call. */
        if (likely(value) && likely(size - sizeof(uint32_t) <= sizeof(uint32_t))) {
            memcpy(place, value, sizeof(uint32_t));
            memcpy(place + size - sizeof(uint32_t), value + size - sizeof(uint32_t), sizeof(uint32_t));
        } else if (likely(value)) {
            memcpy(place, value, size);
        } else {
            memset(place, 0, size);
        }
        if (likely(is_dense))
            memset(place + size, 0, sizeof(uint64_t));
    }
}

/* `extra` is a list of keys and values that names one ready-made buffer. */
HOT_CALL static void copy_parameter_buffer(const struct kernel *kernel, void *const *extra,
                                           unsigned char *bytes)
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
    if (likely(buffer && size && *size >= kernel->argument_bytes)) {
        memcpy(bytes, buffer, kernel->argument_bytes);
        memset(bytes + kernel->argument_bytes, 0, sizeof(uint64_t));
        return;
    }
    memset(bytes, 0, trace_padded(kernel->argument_bytes));
    if (buffer && size)
        memcpy(bytes, buffer, *size);
}

static struct trace_launch shape_from_config(const CUlaunchConfig *config, bool *records_events)
{
    struct trace_launch launch = {
        .stream = (uintptr_t)config->hStream,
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
        *records_events |= attribute->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT ||
                           attribute->id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT;
    }
    return launch;
}

static struct trace_launch shape_from_arguments(const struct call *call)
{
    uint64_t grid = argument(call, GRID_XY) | argument(call, GRID_X) | argument(call, GRID_Y) << 32;
    uint64_t block = argument(call, BLOCK_XY) | argument(call, BLOCK_X) | argument(call, BLOCK_Y) << 32;

    return (struct trace_launch){
        .stream = argument(call, STREAM),
        .flags = call->encoder->variant | argument(call, FLAGS),
        .grid = {(uint32_t)grid, grid >> 32, argument(call, GRID_Z)},
        .block = {(uint32_t)block, block >> 32, argument(call, BLOCK_Z)},
        .shared_bytes = argument(call, SHARED_BYTES),
    };
}

/* Completes the workspace's launch, which has its shape. */
static void add_arguments(struct trace_launch *launch, const struct kernel *kernel, void *const *values,
                          void *const *extra)
{
    launch->kernel = kernel->id;
    launch->argument_bytes = kernel->argument_bytes;
    if (likely(values))
        gather_parameters(kernel, values, (unsigned char *)(launch + 1));
    else if (extra)
        copy_parameter_buffer(kernel, extra, (unsigned char *)(launch + 1));
    else
        launch->argument_bytes = 0;
}

static struct trace_library_call *after_arguments(struct trace_launch *launch)
{
    return (void *)((char *)(launch + 1) + trace_padded(launch->argument_bytes));
}

static size_t size_of(struct trace_launch *launch)
{
    return sizeof *launch + trace_padded(launch->argument_bytes) +
           (unlikely(launch->flags & TRACE_LAUNCH_IN_LIBRARY_CALL)
                ? trace_library_call_size(after_arguments(launch))
                : 0);
}

static void add_library_call(struct trace_launch *launch, const struct library_scope *scope)
{
    memcpy(after_arguments(launch), &scope->operands.call, trace_library_call_size(&scope->operands.call));
    after_arguments(launch)->api = record_api_id(scope->hook);
    launch->flags |= TRACE_LAUNCH_IN_LIBRARY_CALL;
}

/* A graph's node and a collective's kernel come after the call that describes them. */
static void add_earlier_call(struct call *call, const struct kernel *kernel, struct trace_launch *launch)
{
    struct operands *operands = (struct operands *)after_arguments(launch);

    if (call->is_draft ? !captured_recall(kernel, launch, operands)
                       : !batches_describe_launch(call, launch->stream, operands))
        return;
    if (operands->call.flags & TRACE_LIBRARY_CALL_COLLECTIVE)
        launch->flags |= TRACE_LAUNCH_COLLECTIVE;
    launch->flags |= TRACE_LAUNCH_IN_LIBRARY_CALL;
}

/* The launches of a library call have its stack. */
static struct caller caller_of(struct caller direct)
{
    return unlikely(self.library) ? self.library->caller : program_caller(direct);
}

/* Also gives the call its stack. Graph nodes are stored whole, and guards read the arguments from the record.
 */
static struct match match_at_site(struct call *call, struct trace_launch *launch)
{
    if (call->is_draft)
        return (struct match){0};

    struct site *site =
        site_at(&self.workspace->sites, caller_of(call->caller), pointer_argument(call, FUNCTION));
    if (!call->stack)
        call->stack = site->stack.id;
    if (call->on_recorded)
        return (struct match){0};
    return patterns_match(&self.workspace->patterns, &site->choice, launch, size_of(launch));
}

static void record_launch(struct call *call, struct trace_launch *launch)
{
    struct match match = match_at_site(call, launch);

    if (!match.pattern) {
        memcpy(record_payload(call, size_of(launch)), launch, size_of(launch));
        return;
    }
    match_write(match, launch, record_payload(call, match_size(match)));
    call->record->record.op = TRACE_OP_PATCHED_LAUNCH;
    call->payload = launch;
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
    struct trace_launch *launch = (void *)self.workspace->launch;
    bool records_events = false; /* here record_events sees to them */

    if (config)
        set_argument(call, STREAM, (uintptr_t)config->hStream);
    *launch = config ? shape_from_config(config, &records_events) : shape_from_arguments(call);
    launch->function_context = function_context(argument(call, FUNCTION));
    add_arguments(launch, kernel, pointer_argument(call, PARAMETERS), pointer_argument(call, EXTRA));
    if (self.library && !call->is_draft)
        add_library_call(launch, self.library);
    else
        add_earlier_call(call, kernel, launch);
    record_launch(call, launch);
}

static void finish_launch(struct call *call)
{
    struct trace_launch *launch = payload_of(call);

    if (!capture_of_stream(stream_in_full(call->hook, launch->stream)).is_active)
        return;
    /* The node may name a CUkernel by its function. */
    binaries_note_kernel(pointer_argument(call, FUNCTION));
    if (launch->flags & TRACE_LAUNCH_IN_LIBRARY_CALL)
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

struct request {
    const void *function; /* NULL if the call needs more than a launch's record, or is of another form */
    void *const *values, *const *extra;
};

/* Reads the two forms that frameworks use by position, as their rows in calls.def have them. */
static struct request read_request(const struct hook *hook, const struct thunk_frame *frame,
                                   struct trace_launch *launch)
{
#define AT(index) frame_argument(frame, index)
    if (hook == &hooks[HOOK_cuLaunchKernel] || hook == &hooks[HOOK_cuLaunchKernel_ptsz]) {
        *launch = (struct trace_launch){.stream = AT(8),
                                        .grid = {AT(1), AT(2), AT(3)},
                                        .block = {AT(4), AT(5), AT(6)},
                                        .shared_bytes = AT(7)};
        return (struct request){(void *)AT(0), (void *)AT(9), (void *)AT(10)};
    }

    const CUlaunchConfig *config = (const void *)AT(0);
    bool records_events = false;
    if (unlikely(hook->encoder != &encode_launch_with_attributes || !config))
        return (struct request){0};
    *launch = shape_from_config(config, &records_events);
    return (struct request){records_events ? NULL : (void *)AT(1), (void *)AT(2), (void *)AT(3)};
#undef AT
}

static bool is_prepared(const struct site *site, const struct hook *hook, uint16_t context)
{
    return likely(site->hook == hook) && likely(site->runtime_hook == self.runtime.hook) &&
           likely(site->context == context);
}

/* NULL while there is more to learn of the kernel. */
__attribute__((noinline)) static struct site *prepare_site(struct site *site, struct hook *hook,
                                                           const struct thunk_frame *frame,
                                                           const void *function, uint16_t context)
{
    if (!site)
        site = site_at(&self.workspace->sites, caller_of(frame_caller(frame)), function);
    if (site->routine_epoch == self.routine_epoch && is_prepared(site, hook, context))
        return site;
    site->kernel = kernel_if_known(&self.workspace->kernels, (void *)function);
    site->routine_epoch = site->kernel ? self.routine_epoch : NO_ROUTINE;
    site->hook = hook;
    site->runtime_hook = self.runtime.hook;
    site->context = context;
    site->function_context = function_context((uintptr_t)function);
    site->head = record_repeat_head(hook, context, site->stack.id);
    site->quiet = (struct quiet_stream){0};
    return site->kernel ? site : NULL;
}

__attribute__((noinline)) static bool is_in_range(void)
{
    return ranges_encoded().size;
}

struct repeat launch_record_repeat(struct hook *hook, const struct thunk_frame *frame)
{
    struct trace_launch *launch = (void *)self.workspace->launch;
    struct request request = read_request(hook, frame, launch);

    if (unlikely(!request.function || (self.ranges && is_in_range()) ||
                 batches_may_claim(frame_caller(frame))))
        return (struct repeat){0};

    uint16_t context = current_context_id_for_repeat();
    struct site *site =
        site_expected(&self.workspace->sites, caller_of(frame_caller(frame)), request.function);
    if ((unlikely(!site) || !is_prepared(site, hook, context)) &&
        !(site = prepare_site(site, hook, frame, request.function, context)))
        return (struct repeat){0};
    launch->function_context = site->function_context;
    add_arguments(launch, site->kernel, request.values, request.extra);
    if (unlikely(self.library))
        add_library_call(launch, self.library);

    struct match match = patterns_match(&self.workspace->patterns, &site->choice, launch, size_of(launch));
    if (unlikely(!match.pattern))
        return (struct repeat){0};
    return (struct repeat){record_repeat_entry(&site->head, match, launch), site};
}

const struct encoder encode_launch = {TRACE_OP_LAUNCH, .enter = write_launch, .leave = finish_launch};
const struct encoder encode_launch_with_attributes = {TRACE_OP_LAUNCH, .enter = write_launch,
                                                      .leave = finish_launch, .follow = record_events};
const struct encoder encode_launch_cooperative = {TRACE_OP_LAUNCH, .variant = TRACE_LAUNCH_COOPERATIVE,
                                                  .enter = write_launch, .leave = finish_launch};
