#include "analyzer/views/copy_direction.h"

#include "analyzer/model/order/transfers.h"

static int device_at(struct model *model, uint64_t address)
{
    const struct region *region = regions_at(&model->regions, address);

    if (!region_is_alive(region))
        return -1;
    return region->pool_context ? region->pool_context->device : region->device;
}

struct route route_of(struct model *model, const struct call *call)
{
    struct route route = {.target = operand_kind(model, call, TRACE_TARGET)};

    if (call->head.record.op != TRACE_OP_COPY)
        return route;

    int target = device_at(model, call->copy.address[TRACE_TARGET]);
    int source = device_at(model, call->copy.address[TRACE_SOURCE]);
    route.source = operand_kind(model, call, TRACE_SOURCE);
    route.is_peer = target >= 0 && source >= 0 && target != source;
    return route;
}

static const char *side_name(enum trace_memory_kind kind)
{
    if (is_host(kind))
        return "host";
    return kind == TRACE_MEMORY_MANAGED ? "managed" : "device";
}

char *route_direction(struct route route)
{
    return route.is_peer ? g_strdup("peer-to-peer")
                         : g_strconcat(side_name(route.source), "-to-", side_name(route.target), NULL);
}

const char *route_pinning(struct route route)
{
    if (route.source == TRACE_MEMORY_PAGEABLE || route.target == TRACE_MEMORY_PAGEABLE)
        return "pageable";
    return is_host(route.source) || is_host(route.target) ? "pinned" : NULL;
}
