/* A process's place in a parallel job, from its launcher's variables. */
#ifndef TRACE_LAUNCHERS_H
#define TRACE_LAUNCHERS_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define TRACE_RANK_DIGITS_MAX 9

/* Each is 0 outside a job, or if the launcher does not say. */
struct job_place {
    uint32_t rank_plus_one;
    uint32_t size, local_size;
};

/* -1 if the variable holds no number. */
static inline long launcher_number(const char *variable)
{
    const char *text = variable ? secure_getenv(variable) : NULL;

    if (!text || !*text || strlen(text) > TRACE_RANK_DIGITS_MAX || text[strspn(text, "0123456789")])
        return -1;
    return strtol(text, NULL, 10);
}

static inline struct job_place job_place(void)
{
    /* Launchers nest, and the innermost is the one that tells processes apart: Slurm, then MPI, then
     * torchrun. */
    static const struct {
        const char *rank;
        const char *witness; /* must be set too, where the rank's variable alone proves no launcher */
        const char *size, *local_size;
    } sources[] = {
        {"RANK", "LOCAL_RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE"},
        {"OMPI_COMM_WORLD_RANK", NULL, "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"},
        {"MV2_COMM_WORLD_RANK", NULL, "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_SIZE"},
        {"PMI_RANK", NULL, "PMI_SIZE", "MPI_LOCALNRANKS"},
        {"PMIX_RANK", NULL, "SLURM_STEP_NUM_TASKS", NULL},
        {"PALS_RANKID", NULL, NULL, "PALS_LOCAL_SIZE"},
        /* A cluster may set these two for a whole machine. */
        {"RANK", "WORLD_SIZE", "WORLD_SIZE", NULL},
        /* A batch script has the first too, but is no task. */
        {"SLURM_PROCID", "SLURM_STEP_ID", "SLURM_STEP_NUM_TASKS", NULL},
    };

    for (size_t i = 0; i < sizeof sources / sizeof *sources; i++) {
        long rank = launcher_number(sources[i].rank), size = launcher_number(sources[i].size);
        long local_size = launcher_number(sources[i].local_size);

        if (rank >= 0 && (!sources[i].witness || secure_getenv(sources[i].witness)))
            return (struct job_place){rank + 1, size > rank ? size : 0, local_size > 0 ? local_size : 0};
    }
    return (struct job_place){0};
}

#endif
