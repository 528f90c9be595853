/* The wrappers of the functions that create and end communicators. */
#include "preload/library/nccl/entry.h"
#include "preload/library/nccl/identity.h"

#include <unistd.h>

enum {
    NO_COLOUR = -1,
    SHRINK_ABORTS = 1
};

static void create(struct nccl_call *call, const struct unique_id *id, int rank, int size)
{
    uint64_t identity = id ? identity_of_next_use(identity_of_unique_id(id), rank) : 0;

    nccl_record(call, communicator_new(identity, rank, size),
                (struct trace_collective){.kind = TRACE_CREATE, .count = (uint32_t)size});
}

static void created(const struct nccl_call *call, struct communicator *communicator, void **handle,
                    int status)
{
    if (!communicator || !handle || nccl_has_failed(status))
        return;
    communicator_expect(communicator, handle, nccl_is_in_group());
    if (!status && !nccl_is_in_group() && *handle)
        communicator_ready(&call->scope, *handle);
}

NCCL_HOOK(ncclCommInitRank, (void **handle, int size, struct unique_id id, int rank),
          (handle, size, id, rank), create(&call, &id, rank, size),
          created(&call, call.setup.communicator, handle, status))

NCCL_HOOK(ncclCommInitRankConfig, (void **handle, int size, struct unique_id id, int rank, void *settings),
          (handle, size, id, rank, settings), create(&call, &id, rank, size),
          created(&call, call.setup.communicator, handle, status))

NCCL_HOOK(ncclCommInitRankScalable,
          (void **handle, int size, int rank, int id_count, const struct unique_id *ids, void *settings),
          (handle, size, rank, id_count, ids, settings), create(&call, id_count > 0 ? ids : NULL, rank, size),
          created(&call, call.setup.communicator, handle, status))

static void created_all(const struct nccl_call *call, void **handles, int size, int status)
{
    uint64_t identity = hash_word(hash_word(wall_clock_ns(), getpid()), (uintptr_t)handles);

    for (int rank = 0; !nccl_has_failed(status) && rank < size; rank++)
        created(call, communicator_new(identity, rank, size), &handles[rank], status);
}

NCCL_HOOK(ncclCommInitAll, (void **handles, int size, const int *devices), (handles, size, devices),
          nccl_record(&call, NULL, (struct trace_collective){.kind = TRACE_CREATE, .count = (uint32_t)size}),
          created_all(&call, handles, size, status))

/* Every rank of the parent counts the split, even one that has no colour. */
static void finish_split(const struct nccl_call *call, int colour, void **handle, int status)
{
    const struct communicator *parent = call->setup.communicator;

    if (call->is_withdrawn)
        collective_withdraw(&call->setup);
    if (!parent || colour == NO_COLOUR)
        return;
    uint64_t identity = hash_word(hash_word(parent->identity, call->setup.record.sequence), (uint32_t)colour);

    created(call, communicator_new(parent->identity ? identity : 0, 0, 0), handle, status);
}

NCCL_HOOK(ncclCommSplit, (void *parent, int colour, int key, void **handle, void *settings),
          (parent, colour, key, handle, settings),
          nccl_record(&call, communicator_find(parent),
                      (struct trace_collective){.kind = TRACE_SPLIT, .peer = colour}),
          finish_split(&call, colour, handle, status))

/* The excluded ranks do not call, so the survivors are known by whom they leave out, in any order. */
static void finish_shrink(const struct nccl_call *call, void *parent_handle, const int *excluded, int count,
                          void **handle, int status)
{
    const struct communicator *parent = communicator_find(parent_handle);
    uint64_t identity = 0;

    if (!parent || nccl_has_failed(status))
        return;
    for (int i = 0; i < count; i++)
        identity += hash_word(hash_word(parent->identity, 0), excluded[i]);
    created(call, communicator_new(parent->identity ? identity_of_next_use(identity, parent->rank) : 0, 0, 0),
            handle, status);
}

static void end(struct nccl_call *call, void *handle, enum trace_collective_kind kind, bool frees_handle)
{
    nccl_record(call, communicator_find(handle), (struct trace_collective){.kind = kind});
    if (frees_handle)
        communicator_forget(handle);
}

NCCL_HOOK(ncclCommShrink,
          (void *parent, const int *excluded, int count, void **handle, void *settings, int flags),
          (parent, excluded, count, handle, settings, flags),
          if (flags & SHRINK_ABORTS) end(&call, parent, TRACE_ABORT, false),
          finish_shrink(&call, parent, excluded, count, handle, status))

NCCL_HOOK(ncclCommFinalize, (void *handle), (handle), end(&call, handle, TRACE_DESTROY, false), )
NCCL_HOOK(ncclCommRevoke, (void *handle, int flags), (handle, flags),
          end(&call, handle, TRACE_ABORT, false), )
NCCL_HOOK(ncclCommDestroy, (void *handle), (handle), end(&call, handle, TRACE_DESTROY, true),
          batches_retire(call.setup.communicator))
NCCL_HOOK(ncclCommAbort, (void *handle), (handle), end(&call, handle, TRACE_ABORT, true),
          batches_retire(call.setup.communicator))

/* How a program learns that a non-blocking split is complete. The recorder only looks for its handle. */
NCCL_HOOK(ncclCommGetAsyncError, (void *handle, int *state), (handle, state), , communicator_find(handle))
