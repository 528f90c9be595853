/* The process's place in a parallel job, from its launcher's variables. */
#ifndef PRELOAD_UTIL_RANK_H
#define PRELOAD_UTIL_RANK_H

#include <stdint.h>

/* Each is 0 outside a job, or if the launcher does not say. */
struct job_place {
    uint32_t rank_plus_one;
    uint32_t size, local_size;
};

struct job_place job_place(void);

#endif
