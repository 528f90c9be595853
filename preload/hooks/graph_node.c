#include "preload/hooks/graph_node.h"

#include "preload/hooks/encoders.h"
#include "preload/writer/record.h"
#include <string.h>

static void write_part(struct call *call)
{
    struct trace_graph_part *part = record_payload(call, sizeof *part + argument(call, BYTES));

    *part = (struct trace_graph_part){argument(call, FLAGS), argument(call, NODE), argument(call, GRAPH)};
    memmove(part + 1, pointer_argument(call, DESCRIPTION), argument(call, BYTES));
}

void record_graph_part(const struct call *call, enum trace_op op, struct trace_graph_part part,
                       const void *content, size_t size)
{
    const struct encoder encoder = {op, .enter = write_part};
    struct call sequel = sequel_of(call, &encoder);

    set_argument(&sequel, FLAGS, part.edge_kind);
    set_argument(&sequel, GRAPH, part.graph);
    set_argument(&sequel, NODE, part.node);
    set_argument(&sequel, DESCRIPTION, (uintptr_t)content);
    set_argument(&sequel, BYTES, size);
    record_whole(&sequel, 0);
}

static void describe_kernel(struct call *action, const CUDA_KERNEL_NODE_PARAMS_v3 *kernel)
{
    const unsigned shape[] = {kernel->gridDimX,  kernel->gridDimY,  kernel->gridDimZ,      kernel->blockDimX,
                              kernel->blockDimY, kernel->blockDimZ, kernel->sharedMemBytes};

    action->encoder = &encode_launch;
    set_argument(action, FUNCTION, kernel->func ? (uintptr_t)kernel->func : (uintptr_t)kernel->kern);
    set_argument(action, PARAMETERS, (uintptr_t)kernel->kernelParams);
    set_argument(action, EXTRA, (uintptr_t)kernel->extra);
    for (enum role role = GRID_X; role <= SHARED_BYTES; role++)
        set_argument(action, role, shape[role - GRID_X]);
}

static void describe_memset(struct call *action, const CUDA_MEMSET_NODE_PARAMS_v2 *set)
{
    action->encoder = &encode_memset;
    set_argument(action, TARGET_ON_DEVICE, set->dst);
    set_argument(action, TARGET_PITCH, set->pitch);
    set_argument(action, BYTES, set->width * set->elementSize);
    set_argument(action, HEIGHT, set->height);
}

static void describe_with(struct call *action, const struct encoder *encoder, enum role role, uint64_t value)
{
    action->encoder = encoder;
    set_argument(action, role, value);
}

static void describe(struct call *action, const CUgraphNodeParams *node)
{
    switch (node->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        describe_kernel(action, &node->kernel);
        break;
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        describe_with(action, &encode_copy_3d, DESCRIPTION, (uintptr_t)&node->memcpy.copyParams);
        break;
    case CU_GRAPH_NODE_TYPE_MEMSET:
        describe_memset(action, &node->memset);
        break;
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        describe_with(action, &encode_event_record, EVENT, (uintptr_t)node->eventRecord.event);
        break;
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        describe_with(action, &encode_stream_wait, EVENT, (uintptr_t)node->eventWait.event);
        break;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        describe_with(action, &encode_allocation_node, ADDRESS, node->alloc.dptr);
        set_argument(action, BYTES, node->alloc.bytesize);
        break;
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        describe_with(action, &encode_free_device, ADDRESS, node->free.dptr);
        break;
    case CU_GRAPH_NODE_TYPE_HOST:
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
        action->encoder = &encode_signal;
        break;
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT:
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
        action->encoder = &encode_await;
        break;
    case CU_GRAPH_NODE_TYPE_EMPTY:
    case CU_GRAPH_NODE_TYPE_GRAPH:
        action->encoder = &encode_stream_pass;
        break;
    default:
        action->encoder = &encode_unmodelled;
    }
}

const struct trace_call *record_node(const struct call *call, uint64_t graph, uint64_t node,
                                     const CUgraphNodeParams *parameters, unsigned launch_flags)
{
    struct call action = sequel_of(call, NULL);

    set_argument(&action, FLAGS, launch_flags);
    describe(&action, parameters);

    const struct trace_call *draft = record_draft(&action);
    record_graph_part(call, TRACE_OP_GRAPH_NODE, (struct trace_graph_part){.node = node, .graph = graph},
                      draft, trace_record_size(&draft->record));
    return draft;
}

static void set_node(const struct call *call, const CUgraphNodeParams *parameters)
{
    record_node(call, argument(call, OBJECT), argument(call, NODE), parameters, 0);
}

/* The variant is the size of this version of the structure, which later ones only extend. */
static void set_from_structure(const struct call *call, CUgraphNodeType type, size_t member)
{
    CUgraphNodeParams parameters = {.type = type};

    memcpy((char *)&parameters + member, pointer_argument(call, DESCRIPTION), call->encoder->variant);
    set_node(call, &parameters);
}

static void set_kernel(struct call *call)
{
    set_from_structure(call, CU_GRAPH_NODE_TYPE_KERNEL, offsetof(CUgraphNodeParams, kernel));
}

static void set_copy(struct call *call)
{
    set_from_structure(call, CU_GRAPH_NODE_TYPE_MEMCPY, offsetof(CUgraphNodeParams, memcpy.copyParams));
}

static void set_memset(struct call *call)
{
    set_from_structure(call, CU_GRAPH_NODE_TYPE_MEMSET, offsetof(CUgraphNodeParams, memset));
}

/* The variant is the node's type; both kinds hold the event alone. */
static void set_event(struct call *call)
{
    set_node(call, &(CUgraphNodeParams){.type = call->encoder->variant,
                                        .eventRecord.event = pointer_argument(call, EVENT)});
}

static void set_any(struct call *call)
{
    const CUgraphNodeParams *parameters = pointer_argument(call, DESCRIPTION);
    struct call change = sequel_of(call, &encode_graph_change);

    if (parameters->type != CU_GRAPH_NODE_TYPE_GRAPH) {
        set_node(call, parameters);
        return;
    }
    set_argument(&change, OBJECT, argument(call, OBJECT));
    record_whole(&change, 0);
}

#define SETS_NODE(detail, function)                                                                          \
    {                                                                                                        \
        TRACE_OP_OTHER, RECORD_FAILURES, .variant = (detail), .follow = (function)                           \
    }

const struct encoder encode_set_old_kernel_node = SETS_NODE(sizeof(CUDA_KERNEL_NODE_PARAMS_v1), set_kernel);
const struct encoder encode_set_kernel_node = SETS_NODE(sizeof(CUDA_KERNEL_NODE_PARAMS_v2), set_kernel);
const struct encoder encode_set_copy_node = SETS_NODE(sizeof(CUDA_MEMCPY3D), set_copy);
const struct encoder encode_set_memset_node = SETS_NODE(sizeof(CUDA_MEMSET_NODE_PARAMS_v1), set_memset);
const struct encoder encode_set_record_node = SETS_NODE(CU_GRAPH_NODE_TYPE_EVENT_RECORD, set_event);
const struct encoder encode_set_wait_node = SETS_NODE(CU_GRAPH_NODE_TYPE_WAIT_EVENT, set_event);
const struct encoder encode_set_any_node = SETS_NODE(0, set_any);
