/* What makes a communicator the same one in every rank. */
#ifndef PRELOAD_LIBRARY_NCCL_IDENTITY_H
#define PRELOAD_LIBRARY_NCCL_IDENTITY_H

#include <stdint.h>

/* NCCL's ncclUniqueId. It holds an address and the secret that admits a rank, so it is never stored. */
struct unique_id {
    char bytes[128];
};

/* A hash that, unlike those for tables, cannot be run backwards. */
uint64_t identity_of_unique_id(const struct unique_id *id);

/* Tells apart the times that a rank has used one `identity`, as it does when NCCL_COMM_ID fixes the id. */
uint64_t identity_of_next_use(uint64_t identity, uint32_t rank);

#endif
