// Collectives, sends and receives. Each communicator of a group gets one kernel, when the group ends.
#include "comm.h"

#include <string.h>
#include <unistd.h>

static _Thread_local struct {
    int depth, error;
    unsigned count;
    struct comm *comms[MOST_RANKS];
} group;

int ncclGroupStart(void)
{
    group.depth++;
    return 0;
}

static void carry_out(struct comm *comm)
{
    if (comm->child)
        __atomic_store_n(comm->childs_place, comm->child, __ATOMIC_RELEASE);
    else
        progress_launch(comm);
    comm->child = NULL;
}

static void *launch_later(void *data)
{
    struct comm *comm = data;

    usleep(PAUSE_MICROSECONDS);
    carry_out(comm);
    comm->is_in_progress = false;
    return NULL;
}

static int launch(struct comm *comm)
{
    pthread_t thread;

    if (comm->is_blocking) {
        carry_out(comm);
        return 0;
    }
    comm->is_in_progress = true;
    pthread_create(&thread, NULL, launch_later, comm);
    pthread_detach(thread);
    return NCCL_IN_PROGRESS;
}

static void drop(struct comm *comm)
{
    comm->collectives = 0;
    memset(comm->sends, 0, sizeof comm->sends);
    memset(comm->receives, 0, sizeof comm->receives);
}

int ncclGroupEnd(void)
{
    int status = group.error;

    if (!group.depth)
        return NCCL_INVALID_USAGE;
    if (--group.depth)
        return 0;
    for (unsigned i = 0; i < group.count; i++) {
        if (group.error)
            drop(group.comms[i]);
        else
            status |= launch(group.comms[i]);
    }
    group.error = 0;
    group.count = 0;
    return status;
}

int group_add_split(struct comm *parent)
{
    ncclGroupStart();
    group.comms[group.count++] = parent;
    return ncclGroupEnd();
}

static int add(struct comm *comm, CUstream stream, size_t count, int type, int *counter)
{
    unsigned at = 0;

    ncclGroupStart();
    if (type >= NCCL_TYPE_COUNT) {
        group.error = NCCL_INVALID_ARGUMENT;
    } else if (count) {
        while (at < group.count && group.comms[at] != comm)
            at++;
        group.comms[at] = comm;
        group.count += at == group.count;
        comm->stream = stream;
        comm->hash_of_calls = 31 * comm->hash_of_calls + count;
        ++*counter;
    }
    int error = group.error, status = ncclGroupEnd();

    return error ? error : status;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define COLLECTIVE(name, ...)                                                                                \
    int name(NCCL_BUFFERS, __VA_ARGS__)                                                                      \
    {                                                                                                        \
        return add(comm, stream, count, type, &comm->collectives);                                           \
    }

// NOLINTBEGIN(misc-unused-parameters)
COLLECTIVE(ncclAllReduce, int op, struct comm *comm, CUstream stream)
COLLECTIVE(pncclAllReduce, int op, struct comm *comm, CUstream stream)
COLLECTIVE(ncclAllReduceConfig, int op, struct comm *comm, CUstream stream, const void *settings)
COLLECTIVE(ncclReduce, int op, int root, struct comm *comm, CUstream stream)
COLLECTIVE(ncclReduceScatter, int op, struct comm *comm, CUstream stream)
COLLECTIVE(ncclBroadcast, int root, struct comm *comm, CUstream stream)
COLLECTIVE(ncclAllGather, struct comm *comm, CUstream stream)
COLLECTIVE(ncclAlltoAll, struct comm *comm, CUstream stream)
COLLECTIVE(ncclGather, int root, struct comm *comm, CUstream stream)
COLLECTIVE(ncclScatter, int root, struct comm *comm, CUstream stream)

int ncclBcast(CUdeviceptr buffer, size_t count, int type, int root, struct comm *comm, CUstream stream)
{
    return ncclBroadcast(buffer, buffer, count, type, root, comm, stream);
}

int ncclSend(CUdeviceptr from, size_t count, int type, int peer, struct comm *comm, CUstream stream)
{
    return add(comm, stream, count, type, &comm->sends[peer % MOST_RANKS]);
}

int ncclRecv(CUdeviceptr to, size_t count, int type, int peer, struct comm *comm, CUstream stream)
{
    return add(comm, stream, count, type, &comm->receives[peer % MOST_RANKS]);
}
// NOLINTEND(misc-unused-parameters)
