#include "analyzer/model/memory/reach.h"

#include "analyzer/model/memory/addresses.h"
#include "analyzer/model/memory/tensor_uses.h"

struct search {
    const struct operation *operation;
    struct touch *touch;
};

static void widen(struct touch *touch, uint64_t low, uint64_t high)
{
    touch->low = touch->high ? MIN(touch->low, low) : low;
    touch->high = MAX(touch->high, high);
}

/* A pointer to a tensor's first byte is taken to stay in it. Any other may be offset from elsewhere. */
static void add_pointer(struct model *model G_GNUC_UNUSED, uint64_t address, void *data)
{
    const struct search *search = data;
    const struct region *region = search->touch->region;

    if (address < region->start || address >= region->end)
        return;

    const struct tensor *tensor = touched_tensor(search->operation, address);
    if (tensor && tensor->interval.start == address)
        widen(search->touch, address, tensor->interval.end);
    else
        widen(search->touch, 0, UINT64_MAX);
}

void find_reach(struct model *model, const struct operation *operation, struct touch *touch)
{
    const struct call *call = &operation->call;
    struct extent extent;

    if (touch->high)
        return;
    if (operation_kind(operation) == TRACE_OP_LAUNCH && !operation->measurement)
        visit_addresses(model, call, add_pointer, &(struct search){operation, touch});
    for (enum trace_operand operand = TRACE_TARGET;
         op_payload(operation_kind(operation)) == PAYLOAD_COPY && operand <= last_operand(call); operand++)
        if (copy_extent(call, operand, &extent) && extent.start >= touch->region->start &&
            extent.start < touch->region->end)
            widen(touch, extent.start, extent_end(&extent));
    if (!touch->high)
        widen(touch, 0, UINT64_MAX);
}
