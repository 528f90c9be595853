/* The wrappers of NCCL's collectives, sends and receives. */
#include "preload/library/nccl/entry.h"

#define LIST(...) __VA_ARGS__

/* The rest are members of the trace_collective. Each of these functions ends in a communicator and a stream.
 */
#define TRANSFER_AS(name, parameters, arguments, ...)                                                        \
    NCCL_HOOK(name, parameters, arguments,                                                                   \
              nccl_record_transfer(&call, handle,                                                            \
                                   (struct trace_collective){.stream = stream,                               \
                                                             .count = count,                                 \
                                                             .type = type < UINT8_MAX ? type : UINT8_MAX,    \
                                                             __VA_ARGS__}), )

#define TRANSFER(name, parameters, arguments, ...)                                                           \
    TRANSFER_AS(name, (LIST parameters, void *handle, uint64_t stream), (LIST arguments, handle, stream),    \
                __VA_ARGS__)

/* Each has a twin that also takes settings. */
#define COLLECTIVE(name, what, parameters, arguments, ...)                                                   \
    TRANSFER(name, (uint64_t from, uint64_t to, size_t count, LIST parameters),                              \
             (from, to, count, LIST arguments), .kind = (what), .send = from, .receive = to, __VA_ARGS__)    \
    TRANSFER_AS(name##Config,                                                                                \
                (uint64_t from, uint64_t to, size_t count, LIST parameters, void *handle, uint64_t stream,   \
                 const void *settings),                                                                      \
                (from, to, count, LIST arguments, handle, stream, settings), .kind = (what), .send = from,   \
                .receive = to, __VA_ARGS__)

static uint8_t reduction_of(unsigned op)
{
    return op < TRACE_REDUCTION_CUSTOM ? op : TRACE_REDUCTION_CUSTOM;
}

COLLECTIVE(ncclAllReduce, TRACE_ALL_REDUCE, (unsigned type, unsigned op), (type, op),
           .reduction = reduction_of(op))
COLLECTIVE(ncclReduce, TRACE_REDUCE, (unsigned type, unsigned op, int root), (type, op, root),
           .reduction = reduction_of(op), .peer = root)
COLLECTIVE(ncclReduceScatter, TRACE_REDUCE_SCATTER, (unsigned type, unsigned op), (type, op),
           .reduction = reduction_of(op))
COLLECTIVE(ncclBroadcast, TRACE_BROADCAST, (unsigned type, int root), (type, root), .peer = root)
COLLECTIVE(ncclAllGather, TRACE_ALL_GATHER, (unsigned type), (type), )
COLLECTIVE(ncclAlltoAll, TRACE_ALL_TO_ALL, (unsigned type), (type), )
COLLECTIVE(ncclGather, TRACE_GATHER, (unsigned type, int root), (type, root), .peer = root)
COLLECTIVE(ncclScatter, TRACE_SCATTER, (unsigned type, int root), (type, root), .peer = root)

TRANSFER(ncclBcast, (uint64_t buffer, size_t count, unsigned type, int root), (buffer, count, type, root),
         .kind = TRACE_BROADCAST, .send = buffer, .receive = buffer, .peer = root)
TRANSFER(ncclSend, (uint64_t from, size_t count, unsigned type, int peer), (from, count, type, peer),
         .kind = TRACE_SEND, .send = from, .peer = peer)
TRANSFER(ncclRecv, (uint64_t to, size_t count, unsigned type, int peer), (to, count, type, peer),
         .kind = TRACE_RECEIVE, .receive = to, .peer = peer)

/* Recorded so that the report can say that they are not matched. */
#define ONE_SIDED(name, parameters, arguments)                                                               \
    NCCL_HOOK(name, (LIST parameters, void *handle, uint64_t stream), (LIST arguments, handle, stream),      \
              nccl_record(&call, communicator_find(handle),                                                  \
                          (struct trace_collective){.stream = stream, .kind = TRACE_ONE_SIDED}), )

ONE_SIDED(ncclPutSignal,
          (const void *from, size_t count, unsigned type, int peer, void *window, size_t offset, int signal,
           int context, unsigned flags),
          (from, count, type, peer, window, offset, signal, context, flags))
ONE_SIDED(ncclSignal, (int peer, int signal, int context, unsigned flags), (peer, signal, context, flags))
ONE_SIDED(ncclWaitSignal, (int count, void *signals), (count, signals))
