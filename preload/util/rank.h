/* The process's place in a parallel job, from its launcher's variables. */
#ifndef PRELOAD_UTIL_RANK_H
#define PRELOAD_UTIL_RANK_H

#include <stdint.h>

/* 0 outside a job. */
uint32_t rank_plus_one(void);

#endif
