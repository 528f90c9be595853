#include "analyzer/model/objects/tensors.h"

void tensor_unref(struct tensor *tensor)
{
    if (--tensor->references)
        return;
    g_clear_pointer(&tensor->foreign_uses, g_array_unref);
    g_free(tensor);
}

void tensors_end(struct tensors *tensors, struct tensor *tensor)
{
    intervals_remove(&tensors->tree, &tensor->interval);
    tensor->is_alive = false;
    tensor_unref(tensor);
}

void tensors_clear(struct tensors *tensors)
{
    while (tensors->tree)
        tensors_end(tensors, (struct tensor *)tensors->tree);
}

struct tensor *tensors_add(struct tensors *tensors, uint64_t start, uint64_t size, uint64_t block_size)
{
    uint64_t end = start + MIN(MAX(size, block_size), UINT64_MAX - start);

    if (start == end)
        return NULL;
    for (struct interval *old; (old = intervals_first(tensors->tree, start, end));)
        tensors_end(tensors, (struct tensor *)old);

    struct tensor *tensor = g_new(struct tensor, 1);
    *tensor = (struct tensor){.interval = {.start = start, .end = end},
                              .size = size ? MIN(size, end - start) : end - start,
                              .size_is_known = size,
                              .is_alive = true,
                              .references = 1};
    tensors->lowest = tensors->highest ? MIN(tensors->lowest, start) : start;
    tensors->highest = MAX(tensors->highest, end);
    intervals_insert(&tensors->tree, &tensor->interval);
    return tensor;
}
