#include "preload/util/rank.h"

#include "preload/util/base.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_DIGITS = 9
};

/* Launchers nest, and the innermost is the one that tells processes apart: Slurm, then MPI, then torchrun. */
static const struct {
    const char *rank;
    const char *witness; /* must be set too, where the rank's variable alone proves no launcher */
} sources[] = {
    {"RANK", "LOCAL_RANK"},
    {"OMPI_COMM_WORLD_RANK", NULL},
    {"MV2_COMM_WORLD_RANK", NULL},
    {"PMI_RANK", NULL},
    {"PMIX_RANK", NULL},
    {"PALS_RANKID", NULL},
    {"RANK", "WORLD_SIZE"},            /* a cluster may set these two for a whole machine */
    {"SLURM_PROCID", "SLURM_STEP_ID"}, /* a batch script has the first too, but is no task */
};

static bool is_rank(const char *text)
{
    return text && *text && strlen(text) <= MOST_DIGITS && !text[strspn(text, "0123456789")];
}

uint32_t rank_plus_one(void)
{
    for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
        const char *rank = secure_getenv(sources[i].rank);

        if (is_rank(rank) && (!sources[i].witness || secure_getenv(sources[i].witness)))
            return strtoul(rank, NULL, 10) + 1;
    }
    return 0;
}
