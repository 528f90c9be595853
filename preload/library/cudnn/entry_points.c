/* The entry points of cuDNN's backend API, on which its C++ front end and the frameworks build. */
#include "preload/library/cudnn/attributes.h"
#include "preload/library/hook.h"
#include "preload/ring/ring.h"
#include "preload/state/thread.h"

#include <string.h>

enum {
    OLDEST_VERSION = 8000,
    FIRST_UNKNOWN_VERSION = 100000
};

/* cuDNN's own calls, made inside the program's, tell nothing more. */
static THREAD_LOCAL unsigned depth;

/* Passes the call on, and runs `note` if it was the program's and succeeded. */
#define FORWARD_AND_NOTE(note, ...)                                                                          \
    ({                                                                                                       \
        depth++;                                                                                             \
        int status = LIBRARY_FORWARD(__VA_ARGS__), saved_errno = *own_errno();                               \
        if (likely(!--depth) && likely(status == 0) && likely(ring_is_open()))                               \
            note;                                                                                            \
        *own_errno() = saved_errno;                                                                          \
        status;                                                                                              \
    })

LIBRARY_HOOK(HOT_PATH int, cudnnBackendCreateDescriptor, (int descriptorType, void **descriptor))
{
    return FORWARD_AND_NOTE(descriptor_create(*descriptor, descriptorType), cudnnBackendCreateDescriptor,
                            descriptorType, descriptor);
}

/* Beforehand, since another thread may be given the same handle at once. */
LIBRARY_HOOK(HOT_PATH int, cudnnBackendDestroyDescriptor, (void *descriptor))
{
    if (ring_is_open())
        descriptor_destroy(descriptor);
    return LIBRARY_FORWARD(cudnnBackendDestroyDescriptor, descriptor);
}

LIBRARY_HOOK(HOT_PATH int, cudnnBackendSetAttribute,
             (void *descriptor, int attributeName, int attributeType, int64_t elementCount,
              const void *arrayOfElements))
{
    struct attribute attribute = {attributeName, attributeType, elementCount, arrayOfElements};

    return FORWARD_AND_NOTE(attribute_was_set(descriptor, attribute), cudnnBackendSetAttribute, descriptor,
                            attributeName, attributeType, elementCount, arrayOfElements);
}

static int64_t count_given(int64_t requested, const int64_t *available)
{
    return available && *available < requested ? *available : requested;
}

LIBRARY_HOOK(int, cudnnBackendGetAttribute,
             (void *descriptor, int attributeName, int attributeType, int64_t requestedElementCount,
              int64_t *elementCount, void *arrayOfElements))
{
    return FORWARD_AND_NOTE(
        attribute_was_read(descriptor, (struct attribute){attributeName, attributeType,
                                                          count_given(requestedElementCount, elementCount),
                                                          arrayOfElements}),
        cudnnBackendGetAttribute, descriptor, attributeName, attributeType, requestedElementCount,
        elementCount, arrayOfElements);
}

/* Several operations may name one tensor. */
static void drop_repeated_buffer(struct trace_library_call *call)
{
    for (uint32_t i = 0; i + 1 < call->count; i++)
        if (unlikely(call->buffers[i].start == call->buffers[call->count - 1].start) &&
            memcmp(&call->buffers[i], &call->buffers[call->count - 1], sizeof *call->buffers) == 0)
            call->count--;
}

static void add_tensor(struct operands *operands, const struct tensor *tensor,
                       const struct variant_pack *pack)
{
    uint32_t at = 0;

    while (at < pack->uid_count && pack->uids[at] != tensor->uid)
        at++;
    if (unlikely(at == pack->uid_count) || unlikely(tensor->is_opaque)) {
        operands_set_partial(operands);
        return;
    }
    operands_add_at(operands, tensor->name, tensor->use, pack->pointers[at], &tensor->layout);
    drop_repeated_buffer(&operands->call);
}

SELDOM static bool is_known_version(const struct library_scope *scope)
{
    __typeof__(cudnnGetVersion) *get_version = LIBRARY_SIBLING(scope, cudnnGetVersion);
    size_t version = get_version ? get_version() : 0;

    return version >= OLDEST_VERSION && version < FIRST_UNKNOWN_VERSION;
}

/* A plan that was read from JSON has no tensors here. */
HOT_CALL static void describe(struct library_scope *scope, const void *plan_handle, const void *pack_handle)
{
    struct operands *operands = &scope->operands;
    const struct descriptor *plan = descriptor_find(plan_handle), *pack = descriptor_find(pack_handle);

    if (unlikely(!library_is_understood(scope, is_known_version) || !plan || !pack ||
                 plan->type != CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR ||
                 pack->type != CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR || pack->is_partial ||
                 pack->pack.uid_count != pack->pack.pointer_count)) {
        operands_set_partial(operands);
        return;
    }
    if (unlikely(plan->is_partial | !plan->tensor_count |
                 ((pack->pack.workspace != NULL) & !plan->knows_workspace)))
        operands_set_partial(operands);
    if (likely(plan->knows_workspace))
        operands_add_bytes(operands, TRACE_OPERAND_WORKSPACE, WRITES | MAYBE, pack->pack.workspace,
                           plan->workspace_size);
    for (uint32_t i = 0; i < plan->tensor_count; i++)
        add_tensor(operands, &plan->tensors[i], &pack->pack);
}

LIBRARY_CALL(cudnnBackendExecute, (void *handle, void *executionPlan, void *variantPack),
             (handle, executionPlan, variantPack), describe(&scope, executionPlan, variantPack))
