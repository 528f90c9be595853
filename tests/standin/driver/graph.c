// Graphs of the simplest kind: the kernels that one stream captures, in a chain. None is ever freed.
#include "driver.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_NODES = 64
};

struct CUgraphNode_st {
    CUDA_KERNEL_NODE_PARAMS kernel;
};

struct CUgraph_st {
    size_t count;
    CUgraphNode nodes[MOST_NODES];
};

CUresult capture_kernel(CUgraph graph, const CUlaunchConfig *config, CUfunction function,
                        const struct cubin_symbol *kernel, void **arguments)
{
    if (!arguments || graph->count == MOST_NODES)
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;

    CUgraphNode node = malloc(sizeof *node + kernel->parameter_count * sizeof(void *) + kernel->size);
    if (!node)
        return CUDA_ERROR_OUT_OF_MEMORY;
    void **copies = (void **)(node + 1);
    char *bytes = (char *)(copies + kernel->parameter_count);

    for (size_t i = 0; i < kernel->parameter_count; i++)
        copies[i] = memcpy(bytes + kernel->parameters[i].offset, arguments[i], kernel->parameters[i].size);
    node->kernel =
        (CUDA_KERNEL_NODE_PARAMS){function,          config->gridDimX,       config->gridDimY,
                                  config->gridDimZ,  config->blockDimX,      config->blockDimY,
                                  config->blockDimZ, config->sharedMemBytes, .kernelParams = copies};
    graph->nodes[graph->count++] = node;
    return CUDA_SUCCESS;
}

TWIN_ENTRIES(cuStreamBeginCapture, _v2, _ptsz, 10010, (CUstream, stream), (CUstreamCaptureMode, mode))
{
    TRY(resolve_stream(&stream));
    stream->capture_is_invalidated = false;
    stream->capture = calloc(1, sizeof *stream->capture);
    return stream->capture ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

TWIN_ENTRIES(cuStreamEndCapture, , _ptsz, 10000, (CUstream, stream), (CUgraph *, graph))
{
    TRY(resolve_stream(&stream));
    TRY(ANSWER(graph, stream->capture));
    stream->capture = NULL;
    return stream->capture_is_invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
}

TWIN_ENTRIES(cuStreamIsCapturing, , _ptsz, 10000, (CUstream, stream), (CUstreamCaptureStatus *, status))
{
    TRY(resolve_stream(&stream));
    return ANSWER(status, stream->capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE);
}

TWIN_ENTRIES(cuStreamGetCaptureInfo, _v3, _ptsz, 12030, (CUstream, stream), (CUstreamCaptureStatus *, status),
             (cuuint64_t *, id), (CUgraph *, graph), (const CUgraphNode **, last),
             (const CUgraphEdgeData **, edges), (size_t *, count))
{
    TRY(resolve_stream(&stream));
    CUgraph capture = stream->capture;

    if (id)
        *id = (uintptr_t)capture;
    if (graph)
        *graph = capture;
    if (count)
        *count = capture && capture->count;
    if (last && capture && capture->count)
        *last = &capture->nodes[capture->count - 1];
    return ANSWER(status, capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE);
}

ENTRY(cuGraphGetNodes, , 10000, NEEDS_INIT, (CUgraph, graph), (CUgraphNode *, nodes), (size_t *, count))
{
    for (size_t i = 0; nodes && i < graph->count && i < *count; i++)
        nodes[i] = graph->nodes[i];
    return ANSWER(count, graph->count);
}

ENTRY(cuGraphGetEdges, _v2, 12030, NEEDS_INIT, (CUgraph, graph), (CUgraphNode *, from), (CUgraphNode *, to),
      (CUgraphEdgeData *, data), (size_t *, count))
{
    for (size_t i = 0; from && i + 1 < graph->count && i < *count; i++) {
        from[i] = graph->nodes[i];
        to[i] = graph->nodes[i + 1];
    }
    return ANSWER(count, graph->count ? graph->count - 1 : 0);
}

ENTRY(cuGraphNodeGetType, , 10000, NEEDS_INIT, (CUgraphNode, node), (CUgraphNodeType *, type))
{
    return ANSWER(type, CU_GRAPH_NODE_TYPE_KERNEL);
}

ENTRY(cuGraphKernelNodeGetParams, _v2, 12000, NEEDS_INIT, (CUgraphNode, node),
      (CUDA_KERNEL_NODE_PARAMS *, kernel))
{
    return ANSWER(kernel, node->kernel);
}

ENTRY(cuGraphInstantiateWithFlags, , 11040, NEEDS_CONTEXT, (CUgraphExec *, executable), (CUgraph, graph),
      (unsigned long long, flags))
{
    return ANSWER(executable, (CUgraphExec)graph);
}

TWIN_ENTRIES(cuGraphLaunch, , _ptsz, 10000, (CUgraphExec, executable), (CUstream, stream))
{
    TRY(resolve_stream(&stream));
    queue_work(stream);
    return CUDA_SUCCESS;
}
