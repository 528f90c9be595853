#include "analyzer/model/order/lifetimes.h"

#include "analyzer/model/objects/handles.h"
#include "analyzer/model/order/pending.h"

#include <cuda.h>

/* Its work is over, one way or the other. What it owned ends with it: see state_of. */
static void end_context(struct model *model, struct context *context, struct site site)
{
    if (!context || context->lifetime.state != ALIVE)
        return;
    pending_complete(model, &context->all);
    context->lifetime.state = RELEASED;
    context->lifetime.ended = site;
    shrink_context(model, context);
}

static void end_primary(struct model *model, const struct step *step)
{
    for (unsigned i = model->primary_contexts->len; i--;) {
        struct context *context = model->primary_contexts->pdata[i];

        if (context->device == step->call->handles.device)
            end_context(model, context, step->site);
    }
}

struct region *end_region(struct model *model, const struct step *step)
{
    struct region *region = regions_at(&model->regions, step->call->memory.address);

    if (!region_is_alive(region) || region->start != step->call->memory.address)
        return NULL;
    if (region->reopened && step->call->memory.kind == TRACE_MEMORY_FOREIGN) {
        region->reopened--;
        return NULL;
    }
    regions_end(&model->regions, region, step->site);
    return region;
}

static void usually_waits_for(struct context *context, struct wait *wait)
{
    if (context)
        wait_for_clock(&wait->usual, &root_of(context)->all);
}

static void free_memory(struct model *model, const struct step *step, struct wait *wait)
{
    const struct region *region = end_region(model, step);
    bool never_waits = region && (region->kind == TRACE_MEMORY_POOL || region->kind == TRACE_MEMORY_RESERVED);

    if (!step->call->memory.address || step->stream || never_waits)
        return;
    usually_waits_for(step->context, wait);
    usually_waits_for(region ? region->lifetime.context : NULL, wait);
}

static void unmap(struct model *model, const struct step *step, struct wait *wait)
{
    uint64_t at = step->call->memory.address, end = at + step->call->memory.size;

    for (struct region *mapping; at < end && (mapping = regions_first_in(&model->mappings, at, end));) {
        at = mapping->end;
        if (region_is_alive(mapping))
            regions_end(&model->mappings, mapping, step->site);
    }
    usually_waits_for(step->context, wait);
}

static void unload_variables(struct model *model, const struct step *step)
{
    GSList *variables = g_hash_table_lookup(model->variables, (void *)step->call->handles.object);

    for (const GSList *at = variables; at; at = at->next)
        regions_end(&model->regions, at->data, step->site);
    g_hash_table_remove(model->variables, (void *)step->call->handles.object);
}

void end_objects(struct model *model, const struct step *step, struct wait *wait)
{
    const struct trace_handles *handles = &step->call->handles;

    switch (step_op(step)) {
    case TRACE_OP_THREAD_EXIT:
        end_thread(model, step->thread);
        break;
    case TRACE_OP_PRIMARY_RELEASE:
        if (handles->flags)
            end_primary(model, step);
        break;
    case TRACE_OP_PRIMARY_RESET:
        end_primary(model, step);
        break;
    case TRACE_OP_CONTEXT_DESTROY:
        end_context(model, find_context(model, handles->object), step->site);
        break;
    case TRACE_OP_PEER_DISABLE:
        if (step->context)
            g_hash_table_remove(root_of(step->context)->peers, root_of(find_context(model, handles->object)));
        break;
    case TRACE_OP_STREAM_DESTROY:
        if (step->stream && step->stream->label.number)
            destroy_stream_of(model, step);
        break;
    case TRACE_OP_EVENT_DESTROY:
        destroy_event_of(model, step);
        break;
    case TRACE_OP_MODULE_UNLOAD:
        unload_variables(model, step);
        break;
    case TRACE_OP_UNMAP:
        unmap(model, step, wait);
        break;
    case TRACE_OP_FREE:
        free_memory(model, step, wait);
        break;
    default:
        break;
    }
}

static void remember_variable(struct model *model, struct region *region, uint64_t module)
{
    GSList *variables = g_hash_table_lookup(model->variables, (void *)module);

    g_hash_table_steal(model->variables, (void *)module);
    g_hash_table_insert(model->variables, (void *)module, g_slist_prepend(variables, region_ref(region)));
}

void allocate(struct model *model, const struct step *step)
{
    const struct trace_memory *memory = &step->call->memory;
    struct region *region = regions_at(&model->regions, memory->address);
    bool is_lookup = memory->kind == TRACE_MEMORY_GLOBAL || memory->kind == TRACE_MEMORY_FOREIGN;

    if (!memory->address || !memory->size)
        return;
    if (is_lookup && region_is_alive(region) && region->kind == memory->kind &&
        region->start == memory->address) {
        region->reopened += memory->kind == TRACE_MEMORY_FOREIGN;
        return;
    }
    region = regions_add(&model->regions, memory->address, memory->size, memory->kind);
    region->lifetime = lifetime_from(step);
    if (memory->kind == TRACE_MEMORY_DEVICE && step->context)
        region->device = step->context->device;
    if (memory->kind == TRACE_MEMORY_POOL)
        region->pool_context = region->lifetime.context;
    /* These outlive a reset. */
    if (memory->kind == TRACE_MEMORY_POOL || memory->kind == TRACE_MEMORY_RESERVED)
        region->lifetime.context = NULL;
    if (memory->kind == TRACE_MEMORY_GLOBAL)
        remember_variable(model, region, memory->owner);
}

static void make_context(struct model *model, const struct step *step)
{
    const struct trace_handles *handles = &step->call->handles;
    struct context *context = find_context(model, handles->object);
    bool is_primary = step_op(step) == TRACE_OP_PRIMARY_RETAIN;

    if (!is_primary || !context || context->lifetime.state != ALIVE) {
        context = is_primary ? add_primary_context(model, handles->object, handles->device)
                             : add_context(model, handles->object, handles->device, false);
        context->sync_memops = !is_primary && handles->flags & CU_CTX_SYNC_MEMOPS;
    }
    if (!context->lifetime.made.thread)
        context->lifetime.made = step->site;
}

static void make_green_context(struct model *model, const struct step *step)
{
    struct context *green = add_context(model, step->call->handles.object, step->call->handles.device, false);

    green->lifetime.made = step->site;
    for (unsigned i = 0; i < model->primary_contexts->len; i++) {
        struct context *context = model->primary_contexts->pdata[i];

        if (context->device == green->device)
            green->parent = context;
    }
    /* It retains the primary context, whose handle the trace may only show later. */
    if (!green->parent)
        green->parent = add_context(model, 0, green->device, true);
}

static void make_stream(struct model *model, const struct step *step)
{
    const struct trace_handles *handles = &step->call->handles;
    struct lifetime lifetime = lifetime_from(step);

    lifetime.context = handles->object ? find_context(model, handles->object) : step->context;
    if (!lifetime.context)
        return;

    enum stream_kind kind = handles->flags & CU_STREAM_NON_BLOCKING ? STREAM_NON_BLOCKING : STREAM_BLOCKING;
    add_stream(model, handles->stream, lifetime, kind)->may_have_lost_functions &=
        step->call->head.entry <= model->horizon;
}

static void map(struct model *model, const struct step *step)
{
    const struct trace_memory *memory = &step->call->memory;
    const struct region *other =
        regions_at(&model->mappings, (uint64_t)g_hash_table_lookup(model->mapped_at, (void *)memory->owner));

    if (!memory->size)
        return;
    model->gaps.aliased_mappings +=
        memory->owner && region_is_alive(other) && other->physical == memory->owner;
    g_hash_table_insert(model->mapped_at, (void *)memory->owner, (void *)memory->address);

    struct region *mapping =
        regions_add(&model->mappings, memory->address, memory->size, TRACE_MEMORY_DEVICE);
    mapping->lifetime.made = step->site;
    mapping->physical = memory->owner;
}

static void set_primary_flags(struct model *model, int device, unsigned flags)
{
    model->sync_memops_devices &= ~device_bit(device);
    if (flags & CU_CTX_SYNC_MEMOPS)
        model->sync_memops_devices |= device_bit(device);
}

static void make_in_context(struct model *model, const struct step *step)
{
    const struct trace_handles *handles = &step->call->handles;
    struct event *event;

    switch (step_op(step)) {
    case TRACE_OP_CONTEXT_FLAGS:
        step->context->sync_memops = handles->flags & CU_CTX_SYNC_MEMOPS;
        if (step->context->is_primary)
            set_primary_flags(model, step->context->device, 0);
        break;
    case TRACE_OP_PEER_ENABLE:
        g_hash_table_add(root_of(step->context)->peers, root_of(find_context(model, handles->object)));
        break;
    case TRACE_OP_EVENT_CREATE:
        event = add_event(model, handles->event, lifetime_from(step));
        event->untimed = handles->flags & CU_EVENT_DISABLE_TIMING;
        event->interprocess = handles->flags & CU_EVENT_INTERPROCESS;
        event->history_known = step->call->head.entry > model->horizon && !event->interprocess;
        break;
    default:
        break;
    }
}

void make_objects(struct model *model, const struct step *step)
{
    struct region *region;

    switch (step_op(step)) {
    case TRACE_OP_PRIMARY_RETAIN:
    case TRACE_OP_CONTEXT_CREATE:
        make_context(model, step);
        break;
    case TRACE_OP_ALLOCATE:
        allocate(model, step);
        if (step->stream && step->stream->timeline && step->call->head.entry > model->horizon)
            stream_queue(model, step);
        break;
    case TRACE_OP_PRIMARY_FLAGS:
        set_primary_flags(model, step->call->handles.device, step->call->handles.flags);
        break;
    case TRACE_OP_MAP:
        map(model, step);
        break;
    case TRACE_OP_STREAM_CREATE:
        make_stream(model, step);
        break;
    case TRACE_OP_GREEN_CREATE:
        make_green_context(model, step);
        break;
    case TRACE_OP_GREEN_CONTEXT:
        table_set(&model->contexts, step->call->handles.object,
                  find_context(model, step->call->handles.event));
        break;
    case TRACE_OP_SYNC_MEMOPS:
        if ((region = regions_at(&model->regions, step->call->memory.address)))
            region->sync_memops = step->call->memory.flags;
        break;
    default:
        if (step->context)
            make_in_context(model, step);
    }
}
