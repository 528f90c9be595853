#include "tests/analyzer/cuda_calls.h"

#include "analyzer/kernel/stored.h"

struct call *with_handles(const char *name, enum trace_op op, struct trace_handles handles)
{
    struct call *call = add_call(name, op, 0);

    call->handles = handles;
    return call;
}

struct call *on_stream(const char *name, enum trace_op op, uint64_t stream, uint64_t event)
{
    return flagged(with_handles(name, op, (struct trace_handles){.stream = stream, .event = event}),
                   TRACE_CALL_ASYNC);
}

struct call *retain_primary(enum test_context context)
{
    return with_handles("cuDevicePrimaryCtxRetain", TRACE_OP_PRIMARY_RETAIN,
                        (struct trace_handles){.object = context, .device = context == SECOND_GPU});
}

struct call *reset_primary(enum test_context context)
{
    return with_handles("cuDevicePrimaryCtxReset", TRACE_OP_PRIMARY_RESET,
                        (struct trace_handles){.device = context == SECOND_GPU});
}

struct call *create_context(void)
{
    return with_handles("cuCtxCreate", TRACE_OP_CONTEXT_CREATE,
                        (struct trace_handles){.object = OWN_CONTEXT});
}

struct call *destroy_context(void)
{
    return with_handles("cuCtxDestroy", TRACE_OP_CONTEXT_DESTROY,
                        (struct trace_handles){.object = OWN_CONTEXT});
}

struct call *enable_peer(enum test_context peer)
{
    return with_handles("cuCtxEnablePeerAccess", TRACE_OP_PEER_ENABLE,
                        (struct trace_handles){.object = peer});
}

struct call *sync_context(void)
{
    return with_handles("cuCtxSynchronize", TRACE_OP_CONTEXT_SYNC, (struct trace_handles){0});
}

struct call *create_stream(uint64_t stream, unsigned flags)
{
    return with_handles("cuStreamCreate", TRACE_OP_STREAM_CREATE,
                        (struct trace_handles){.stream = stream, .flags = flags});
}

struct call *destroy_stream(uint64_t stream)
{
    return on_stream("cuStreamDestroy", TRACE_OP_STREAM_DESTROY, stream, 0);
}

struct call *sync_stream(uint64_t stream)
{
    return on_stream("cuStreamSynchronize", TRACE_OP_STREAM_SYNC, stream, 0);
}

struct call *query_stream(uint64_t stream)
{
    return on_stream("cuStreamQuery", TRACE_OP_STREAM_QUERY, stream, 0);
}

struct call *create_event(uint64_t event, unsigned flags)
{
    return with_handles("cuEventCreate", TRACE_OP_EVENT_CREATE,
                        (struct trace_handles){.event = event, .flags = flags});
}

struct call *record_on(uint64_t event, uint64_t stream)
{
    return on_stream("cuEventRecord", TRACE_OP_EVENT_RECORD, stream, event);
}

struct call *wait_event(uint64_t stream, uint64_t event)
{
    return on_stream("cuStreamWaitEvent", TRACE_OP_STREAM_WAIT, stream, event);
}

struct call *destroy_event(uint64_t event)
{
    return with_handles("cuEventDestroy", TRACE_OP_EVENT_DESTROY, (struct trace_handles){.event = event});
}

struct call *sync_event(uint64_t event)
{
    return with_handles("cuEventSynchronize", TRACE_OP_EVENT_SYNC, (struct trace_handles){.event = event});
}

struct call *query_event(uint64_t event)
{
    return with_handles("cuEventQuery", TRACE_OP_EVENT_QUERY, (struct trace_handles){.event = event});
}

struct call *elapsed_time(uint64_t start, uint64_t end)
{
    return with_handles("cuEventElapsedTime", TRACE_OP_EVENT_ELAPSED,
                        (struct trace_handles){.event = end, .object = start});
}

static enum trace_memory_kind kind_at(uint64_t address)
{
    if (address < BUFFER || address >= PAGEABLE)
        return TRACE_MEMORY_PAGEABLE;
    if (address >= MANAGED)
        return TRACE_MEMORY_MANAGED;
    return address >= PINNED ? TRACE_MEMORY_PINNED : TRACE_MEMORY_DEVICE;
}

struct call *with_memory(const char *name, enum trace_op op, uint64_t address, uint64_t size,
                         enum trace_memory_kind kind)
{
    struct call *call = add_call(name, op, 0);

    call->memory = (struct trace_memory){.address = address, .size = size, .kind = kind};
    return call;
}

struct call *allocate_at(uint64_t address)
{
    return with_memory("cuMemAlloc", TRACE_OP_ALLOCATE, address, BUFFER_SIZE, kind_at(address));
}

struct call *register_host(uint64_t address, uint64_t size)
{
    return with_memory("cuMemHostRegister", TRACE_OP_ALLOCATE, address, size, TRACE_MEMORY_REGISTERED);
}

struct call *release(uint64_t address)
{
    return with_memory("cuMemFree", TRACE_OP_FREE, address, 0, kind_at(address));
}

static struct call *transfer(const char *name, uint64_t target, uint64_t source, uint64_t stream)
{
    struct call *call = add_call(name, source ? TRACE_OP_COPY : TRACE_OP_MEMSET, 0);

    call->copy =
        (struct trace_copy){.stream = stream,
                            .address = {target, source},
                            .width = BUFFER_SIZE,
                            .found = {kind_at(target), source ? kind_at(source) : TRACE_MEMORY_UNKNOWN},
                            .height = 1,
                            .depth = 1};
    return call;
}

struct call *copy_sync(uint64_t target, uint64_t source)
{
    return transfer("cuMemcpy", target, source, DEFAULT_STREAM);
}

struct call *copy_async(uint64_t target, uint64_t source, uint64_t stream)
{
    return flagged(transfer("cuMemcpyAsync", target, source, stream), TRACE_CALL_ASYNC);
}

struct call *fill_sync(uint64_t target)
{
    return stated(transfer("cuMemsetD8", target, 0, DEFAULT_STREAM), TRACE_SIDE_DEVICE, TRACE_SIDE_UNSTATED);
}

struct call *fill(uint64_t target, uint64_t stream)
{
    return stated(flagged(transfer("cuMemsetD8Async", target, 0, stream), TRACE_CALL_ASYNC),
                  TRACE_SIDE_DEVICE, TRACE_SIDE_UNSTATED);
}

struct call *launch(enum test_kernel kernel, uint64_t pointer, uint64_t number, uint64_t stream)
{
    struct call *call = add_call("cuLaunchKernel", TRACE_OP_LAUNCH, TRACE_CALL_ASYNC);
    uint64_t arguments[] = {pointer, number};

    call->launch = (struct trace_launch){.stream = stream,
                                         .kernel = kernel,
                                         .grid = {1, 1, 1},
                                         .block = {32, 1, 1},
                                         .argument_bytes = sizeof arguments};
    call->tail = g_memdup2(arguments, sizeof arguments);
    call->tail_size = sizeof arguments;
    return call;
}

struct call *launch_inferred_on(uint64_t pointer, uint64_t stream, unsigned flags,
                                const struct access *access)
{
    struct call *call = launch(INFERRED, pointer, stream, stream);
    struct trace_kernel *kernel = g_malloc0(sizeof *kernel + 2 * sizeof *kernel->parameters);
    struct footprint *footprint = g_malloc(sizeof *footprint + sizeof *access);

    *kernel = (struct trace_kernel){.code_hash = 1, .parameter_count = 2};
    kernel->parameters[0] = (struct trace_parameter){0, 8};
    kernel->parameters[1] = (struct trace_parameter){8, 8};
    *footprint = (struct footprint){flags, access != NULL};
    if (access)
        footprint->accesses[0] = *access;
    add_definition(&footprint_encode(footprint, footprint_key(kernel, call))->head);
    g_free(footprint);
    g_free(kernel);
    return call;
}

struct call *launch_inferred(uint64_t stream, unsigned flags, const struct access *access)
{
    return launch_inferred_on(OTHER_BUFFER, stream, flags, access);
}

struct access certain(enum access_mode mode, uint64_t start, uint64_t width)
{
    return (struct access){extent_linear(start, width), mode, EVIDENCE_INFERRED, CERTAIN, .parameter = 0};
}

struct call *cpu(enum trace_host_access what, uint64_t address)
{
    struct call *call = add_call("CPU", TRACE_OP_HOST_ACCESS, 0);

    call->memory = (struct trace_memory){.address = address, .size = 1, .flags = what};
    return call;
}

struct call *queue_function(uint64_t number, uint64_t stream)
{
    struct call *call = on_stream("cuLaunchHostFunc", TRACE_OP_HOST_FUNCTION, stream, 0);

    program_header()->flags |= TRACE_FILE_HOST_FUNCTIONS;
    call->handles.object = number;
    return call;
}

static struct call *on_drivers_thread(const char *name, enum trace_op op, uint64_t number)
{
    struct call *call = with_handles(name, op, (struct trace_handles){.object = number});

    call->head.thread = DRIVER_THREAD;
    return call;
}

struct call *start_function(uint64_t number)
{
    return on_drivers_thread("host_function", TRACE_OP_HOST_FUNCTION_START, number);
}

struct call *end_function(uint64_t number)
{
    return on_drivers_thread("host_function_end", TRACE_OP_HOST_FUNCTION_END, number);
}

struct call *unmodelled_call(void)
{
    return add_call("cuFutureCall", TRACE_OP_UNMODELLED, 0);
}

struct call *sized(struct call *call, uint64_t width)
{
    call->copy.width = width;
    return call;
}

struct call *stated(struct call *call, enum trace_side target, enum trace_side source)
{
    call->copy.stated[TRACE_TARGET] = target;
    call->copy.stated[TRACE_SOURCE] = source;
    return call;
}

struct call *with_stale_target(struct call *call)
{
    call->copy.found[TRACE_TARGET] = TRACE_MEMORY_PAGEABLE;
    return call;
}
