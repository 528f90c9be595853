#include "analyzer/views/copy_direction.h"

#include "analyzer/model/order/transfers.h"

static int device_at(struct model *model, uint64_t address)
{
    const struct region *region = regions_at(&model->regions, address);

    if (!region_is_alive(region))
        return -1;
    return region->pool_context ? region->pool_context->device : region->device;
}

struct copy_direction copy_direction_of(struct model *model, const struct call *call)
{
    struct copy_direction direction = {.target = operand_kind(model, call, TRACE_TARGET)};

    if (call->head.record.op != TRACE_OP_COPY)
        return direction;

    int target = device_at(model, call->copy.address[TRACE_TARGET]);
    int source = device_at(model, call->copy.address[TRACE_SOURCE]);
    direction.source = operand_kind(model, call, TRACE_SOURCE);
    direction.is_peer = target >= 0 && source >= 0 && target != source;
    return direction;
}

static const char *side_name(enum trace_memory_kind kind)
{
    if (is_host(kind))
        return "host";
    return kind == TRACE_MEMORY_MANAGED ? "managed" : "device";
}

char *copy_direction_name(struct copy_direction direction)
{
    return direction.is_peer
               ? g_strdup("peer-to-peer")
               : g_strconcat(side_name(direction.source), "-to-", side_name(direction.target), NULL);
}

const char *copy_direction_pinning(struct copy_direction direction)
{
    if (direction.source == TRACE_MEMORY_PAGEABLE || direction.target == TRACE_MEMORY_PAGEABLE)
        return "pageable";
    return is_host(direction.source) || is_host(direction.target) ? "pinned" : NULL;
}
