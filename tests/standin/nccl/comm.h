// A stand-in for NCCL that moves no data. Ranks meet in a shared file, and a rank's kernels hold its stand-in
// GPU back until the other ranks have launched as many. As in NCCL, arguments are not compared.
//
// With STANDIN_NCCL_ALONE a rank waits for nobody, so that a job of any size can run one rank at a time.
// Graphs need that too: their launches do not tell the other ranks.
#ifndef STANDIN_NCCL_COMM_H
#define STANDIN_NCCL_COMM_H

#include "nccl.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

enum {
    MOST_RANKS = 16,
    PAUSE_MICROSECONDS = 1000
};

// What the ranks tell each other.
struct board {
    atomic_int joined;
    atomic_int collectives[MOST_RANKS], sent[MOST_RANKS][MOST_RANKS];
    atomic_int splits[MOST_RANKS], colours[2][MOST_RANKS];
};

struct comm {
    struct comm *next;
    struct nccl_id id;
    struct board *board;
    int rank, size, device;
    CUcontext context;
    CUfunction kernel;
    bool is_blocking, is_alone;
    atomic_bool is_ended, is_in_progress;
    atomic_int received[MOST_RANKS];

    // A split's handle reaches the program only when the split is complete.
    struct comm *child, **childs_place;

    // The open group's.
    CUstream stream;
    size_t hash_of_calls;
    int collectives, sends[MOST_RANKS], receives[MOST_RANKS];
};

// Finishes the parent's split: at the end of the group, and if it does not block, later still.
int group_add_split(struct comm *parent);

// Has the kernels of this process wait for the communicator's other ranks too.
void progress_watch(struct comm *comm);

// Launches the kernel for the communicator's group.
void progress_launch(struct comm *comm);

#endif
