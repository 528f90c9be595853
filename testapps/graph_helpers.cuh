// Capturing and instantiating, for programs in which neither is under test.
#ifndef TESTAPPS_GRAPH_HELPERS_CUH
#define TESTAPPS_GRAPH_HELPERS_CUH

#include "testapps/two_streams.cuh"

template <typename Work> cudaGraph_t captured(cudaStream_t stream, Work enqueue)
{
    cudaGraph_t graph = nullptr;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    enqueue();
    CHECK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

inline cudaGraphExec_t instantiated(cudaGraph_t graph, unsigned flags = 0)
{
    cudaGraphExec_t exec = nullptr;
    if (!CHECK(cudaGraphInstantiateWithFlags(&exec, graph, flags)))
        std::exit(1);
    return exec;
}

#endif
