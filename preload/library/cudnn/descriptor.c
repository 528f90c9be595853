#include "preload/library/cudnn/descriptor.h"

#include "preload/util/shared_map.h"

static struct shared_map descriptors = SHARED_MAP(1 << 18);

static size_t size_of(const struct descriptor *descriptor)
{
    if (descriptor->type == CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
        return offsetof(struct descriptor, pack) + sizeof descriptor->pack;
    return offsetof(struct descriptor, tensors) + descriptor->tensor_count * sizeof *descriptor->tensors;
}

void descriptor_create(const void *handle, int type)
{
    descriptor_store(handle,
                     &(struct descriptor){type, .tensor_count = type == CUDNN_BACKEND_TENSOR_DESCRIPTOR});
}

void descriptor_destroy(const void *handle)
{
    shared_map_remove(&descriptors, (uintptr_t)handle);
}

bool descriptor_load(const void *handle, struct descriptor *descriptor)
{
    return shared_map_get(&descriptors, (uintptr_t)handle, descriptor, sizeof *descriptor);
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
