#include "preload/library/cudnn/descriptor.h"

#include "preload/util/shared_map.h"

#include <string.h>

static struct shared_map descriptors = SHARED_MAP(1 << 18);

static size_t size_of(const struct descriptor *descriptor)
{
    if (descriptor->type == CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
        return offsetof(struct descriptor, pack) + sizeof descriptor->pack;
    return offsetof(struct descriptor, tensors) + descriptor->tensor_count * sizeof *descriptor->tensors;
}

_Static_assert(offsetof(struct descriptor, tensors[1]) <=
                   offsetof(struct descriptor, pack) + sizeof(struct variant_pack),
               "clearing a pack clears one tensor");

void descriptor_create(const void *handle, int type)
{
    struct descriptor descriptor;

    /* A framework makes one for each call, so the room for further tensors is left alone. */
    memset(&descriptor, 0, offsetof(struct descriptor, pack) + sizeof descriptor.pack);
    descriptor.type = type;
    descriptor.tensor_count = type == CUDNN_BACKEND_TENSOR_DESCRIPTOR;
    descriptor_store(handle, &descriptor);
}

void descriptor_destroy(const void *handle)
{
    shared_map_remove(&descriptors, (uintptr_t)handle);
}

bool descriptor_load(const void *handle, struct descriptor *descriptor)
{
    return shared_map_get(&descriptors, (uintptr_t)handle, descriptor, sizeof *descriptor);
}

struct descriptor *descriptor_find(const void *handle)
{
    return shared_map_find(&descriptors, (uintptr_t)handle);
}

void descriptor_store(const void *handle, const struct descriptor *descriptor)
{
    shared_map_put(&descriptors, (uintptr_t)handle, descriptor, size_of(descriptor));
}

void descriptor_add_tensor(struct descriptor *descriptor, const struct tensor *tensor)
{
    if (descriptor->tensor_count < MOST_TENSORS)
        descriptor->tensors[descriptor->tensor_count++] = *tensor;
    else
        descriptor->is_partial = true;
}
