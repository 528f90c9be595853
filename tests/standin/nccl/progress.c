// The stand-in driver holds its work back until one flag is set, which a thread here does.
#include "comm.h"

#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct comm *comms;
static volatile int peers_have_come;

static bool is_satisfied(const struct comm *comm)
{
    const struct board *board = comm->board;

    for (int peer = 0; !comm->is_ended && !comm->is_alone && peer < comm->size; peer++)
        if (board->collectives[peer] < board->collectives[comm->rank] ||
            board->sent[peer][comm->rank] < comm->received[peer])
            return false;
    return true;
}

static void update_flag(void)
{
    bool all = true;

    for (const struct comm *comm = comms; comm; comm = comm->next)
        all &= is_satisfied(comm);
    peers_have_come = all;
}

static void *watch(void *unused)
{
    for (;; usleep(PAUSE_MICROSECONDS)) {
        pthread_mutex_lock(&lock);
        update_flag();
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

void progress_watch(struct comm *comm)
{
    pthread_t thread;

    pthread_mutex_lock(&lock);
    if (!comms) {
        setenv("STANDIN_WAITING_KERNEL", "ncclDevKernel", 1);
        pthread_create(&thread, NULL, watch, NULL);
    }
    comm->next = comms;
    comms = comm;
    pthread_mutex_unlock(&lock);
}

void progress_launch(struct comm *comm)
{
    const volatile int *flag = &peers_have_come;
    CUcontext previous;

    pthread_mutex_lock(&lock);
    if (!comm->is_alone)
        comm->board->collectives[comm->rank] += comm->collectives;
    comm->collectives = 0;
    for (int peer = 0; !comm->is_alone && peer < comm->size; peer++) {
        comm->board->sent[comm->rank][peer] += comm->sends[peer];
        comm->received[peer] += comm->receives[peer];
        comm->sends[peer] = comm->receives[peer] = 0;
    }
    update_flag();
    pthread_mutex_unlock(&lock);
    cuCtxPushCurrent(comm->context);
    cuLaunchKernel(comm->kernel, 1, 1, 1, 1, 1, 1, 0, comm->stream, (void *[]){&flag, &comm->hash_of_calls},
                   NULL);
    comm->hash_of_calls = 0;
    cuCtxPopCurrent(&previous);
}
