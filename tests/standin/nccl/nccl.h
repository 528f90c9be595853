// The part of NCCL's interface that the stand-in has. Types and reductions are NCCL's numbers.
#ifndef STANDIN_NCCL_H
#define STANDIN_NCCL_H

#include <cuda.h>
#include <stddef.h>

#pragma GCC visibility push(default)

enum {
    NCCL_INVALID_ARGUMENT = 4,
    NCCL_INVALID_USAGE = 5,
    NCCL_IN_PROGRESS = 7,
};

enum {
    NCCL_INT32 = 2,
    NCCL_FLOAT32 = 7,
    NCCL_TYPE_COUNT = 12
};

enum {
    NCCL_SUM = 0,
    NCCL_MAX = 2
};

struct comm;

struct nccl_id {
    char bytes[128];
};

struct nccl_settings {
    size_t size;
    unsigned magic, version;
    int blocking;
};

int ncclGetUniqueId(struct nccl_id *id);
int ncclCommInitRank(struct comm **comm, int size, struct nccl_id id, int rank);
int ncclCommInitRankConfig(struct comm **comm, int size, struct nccl_id id, int rank,
                           const struct nccl_settings *settings);
int ncclCommInitAll(struct comm **comms, int size, const int *devices);
int ncclCommSplit(struct comm *parent, int colour, int key, struct comm **comm,
                  const struct nccl_settings *settings);
int ncclCommDestroy(struct comm *comm);
int ncclCommAbort(struct comm *comm);
int ncclCommGetAsyncError(struct comm *comm, int *state);
int ncclCommCount(struct comm *comm, int *size);
int ncclCommUserRank(struct comm *comm, int *rank);
int ncclCommCuDevice(struct comm *comm, int *device);

int ncclGroupStart(void);
int ncclGroupEnd(void);

#define NCCL_BUFFERS CUdeviceptr from, CUdeviceptr to, size_t count, int type

int ncclAllReduce(NCCL_BUFFERS, int op, struct comm *comm, CUstream stream);
int pncclAllReduce(NCCL_BUFFERS, int op, struct comm *comm, CUstream stream);
int ncclAllReduceConfig(NCCL_BUFFERS, int op, struct comm *comm, CUstream stream, const void *settings);
int ncclReduce(NCCL_BUFFERS, int op, int root, struct comm *comm, CUstream stream);
int ncclReduceScatter(NCCL_BUFFERS, int op, struct comm *comm, CUstream stream);
int ncclBroadcast(NCCL_BUFFERS, int root, struct comm *comm, CUstream stream);
int ncclAllGather(NCCL_BUFFERS, struct comm *comm, CUstream stream);
int ncclAlltoAll(NCCL_BUFFERS, struct comm *comm, CUstream stream);
int ncclGather(NCCL_BUFFERS, int root, struct comm *comm, CUstream stream);
int ncclScatter(NCCL_BUFFERS, int root, struct comm *comm, CUstream stream);
int ncclBcast(CUdeviceptr buffer, size_t count, int type, int root, struct comm *comm, CUstream stream);
int ncclSend(CUdeviceptr from, size_t count, int type, int peer, struct comm *comm, CUstream stream);
int ncclRecv(CUdeviceptr to, size_t count, int type, int peer, struct comm *comm, CUstream stream);

#pragma GCC visibility pop

#endif
