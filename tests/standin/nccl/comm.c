// Creating and ending communicators.
#include "comm.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

__asm__(".section .rodata; .balign 16; kernel_image: .incbin \"kernel.fatbin\"; .text");
extern const char kernel_image[] __attribute__((visibility("hidden")));

// An id is the name of a file in the working folder.
int ncclGetUniqueId(struct nccl_id *id)
{
    static atomic_int count;

    *id = (struct nccl_id){0};
    snprintf(id->bytes, sizeof id->bytes, "nccl-%d-%ld-%d", getpid(), time(NULL), count++);
    return 0;
}

static struct comm *join(int size, const struct nccl_id *id, int rank)
{
    struct comm *comm = calloc(1, sizeof *comm);
    bool is_alone = getenv("STANDIN_NCCL_ALONE");
    int file =
        is_alone ? memfd_create("board", MFD_CLOEXEC) : open(id->bytes, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    CUmodule module;

    if (!comm || ftruncate(file, sizeof *comm->board))
        abort();
    *comm = (struct comm){.id = *id, .rank = rank, .size = size, .is_blocking = true, .is_alone = is_alone};
    comm->board = mmap(NULL, sizeof *comm->board, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    cuCtxGetCurrent(&comm->context);
    cuCtxGetDevice(&comm->device);
    cuModuleLoadData(&module, kernel_image);
    cuModuleGetFunction(&comm->kernel, module, "ncclDevKernel_StandIn");
    if (is_alone)
        comm->board->joined = size;
    else if (++comm->board->joined == size)
        unlink(id->bytes);
    progress_watch(comm);
    return comm;
}

int ncclCommInitRankConfig(struct comm **comm, int size, struct nccl_id id, int rank,
                           const struct nccl_settings *settings)
{
    if (rank < 0 || rank >= size || (size > MOST_RANKS && !getenv("STANDIN_NCCL_ALONE")))
        return NCCL_INVALID_ARGUMENT;
    *comm = join(size, &id, rank);
    (*comm)->is_blocking = !settings || settings->blocking;
    while ((*comm)->is_blocking && (*comm)->board->joined < size)
        usleep(PAUSE_MICROSECONDS);
    return (*comm)->is_blocking ? 0 : NCCL_IN_PROGRESS;
}

// Through the dynamic linker, as NCCL calls some of its own entry points.
int ncclCommInitRank(struct comm **comm, int size, struct nccl_id id, int rank)
{
    return ncclCommInitRankConfig(comm, size, id, rank, NULL);
}

int ncclCommInitAll(struct comm **comms, int size, const int *devices)
{
    struct nccl_id id;
    CUcontext context;

    ncclGetUniqueId(&id);
    for (int rank = 0; rank < size; rank++) {
        cuDevicePrimaryCtxRetain(&context, devices ? devices[rank] : rank);
        cuCtxPushCurrent(context);
        comms[rank] = join(size, &id, rank);
        cuCtxPopCurrent(&context);
    }
    return 0;
}

// The ranks keep their order, whatever their keys.
int ncclCommSplit(struct comm *parent, int colour, int key, struct comm **comm,
                  const struct nccl_settings *settings)
{
    struct board *board = parent->board;
    int round = board->splits[parent->rank] + 1, rank = 0, size = 0;
    struct nccl_id id = {0};

    (void)key;
    *comm = NULL;
    board->colours[round % 2][parent->rank] = colour;
    board->splits[parent->rank] = round;
    for (int peer = 0; peer < parent->size; peer++) {
        while (board->splits[peer] < round)
            usleep(PAUSE_MICROSECONDS);
        size += board->colours[round % 2][peer] == colour;
        rank += board->colours[round % 2][peer] == colour && peer < parent->rank;
    }
    snprintf(id.bytes, sizeof id.bytes, "%.100s.%d.%d", parent->id.bytes, round, colour);
    if (colour < 0)
        return 0;
    ncclCommInitRankConfig(&parent->child, size, id, rank, settings);
    parent->childs_place = comm;
    return group_add_split(parent);
}

int ncclCommAbort(struct comm *comm)
{
    comm->is_ended = true;
    return 0;
}

int ncclCommDestroy(struct comm *comm)
{
    cuCtxSynchronize();
    comm->is_ended = true;
    return 0;
}

int ncclCommGetAsyncError(struct comm *comm, int *state)
{
    *state = comm->is_in_progress || comm->board->joined < comm->size ? NCCL_IN_PROGRESS : 0;
    return 0;
}

// NCCL fails here. To abort shows a recorder that asks too early.
static int answer(struct comm *comm, int *place, int value)
{
    if (comm->is_in_progress || comm->board->joined < comm->size)
        abort();
    *place = value;
    return 0;
}

int ncclCommCount(struct comm *comm, int *size)
{
    return answer(comm, size, comm->size);
}

int ncclCommUserRank(struct comm *comm, int *rank)
{
    return answer(comm, rank, comm->rank);
}

int ncclCommCuDevice(struct comm *comm, int *device)
{
    return answer(comm, device, comm->device);
}
