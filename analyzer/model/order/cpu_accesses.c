#include "analyzer/model/order/cpu_accesses.h"

#include "analyzer/model/memory/access_history.h"
#include "analyzer/model/memory/accesses.h"
#include "analyzer/model/order/flag_writes.h"

enum {
    SEARCHED_OPERATIONS = 4096, /* on each stream, from its newest use of the region */
    MOST_RIVALS = 16,           /* of each stream, and as many bounds, which must not crowd the others out */
    POLLING_READS = 3,          /* in a row, of one byte; compilers often peel the first off the loop */
};

static bool touches(const struct operation *operation, const struct region *region)
{
    for (unsigned i = 0; i < operation->touch_count; i++)
        if (operation->touches[i].region == region)
            return true;
    return false;
}

static void find_rivals(struct model *model, const struct operation *newest, const struct region *region,
                        const struct access *cpu, GPtrArray *rivals)
{
    const GList *at = &newest->link;
    unsigned bounds = 0, others = 0, left = SEARCHED_OPERATIONS;
    uint64_t shared;

    for (; at && left && others < MOST_RIVALS; left--, at = at->prev) {
        struct operation *operation = at->data;

        if (is_allocator_operation(operation) || !touches(operation, region))
            continue;
        resolve_accesses(model, operation);
        for (unsigned i = 0; i < operation->access_count; i++) {
            struct placed_access *placed = &operation->accesses[i];
            bool may_write = placed->is_implied && placed->access.mode == ACCESS_UNKNOWN;

            if ((may_write || modes_conflict(placed->access.mode, cpu->mode)) &&
                extents_overlap(&placed->access.extent, &cpu->extent, &shared) &&
                (placed->access.is_bound ? bounds++ : others++) < MOST_RIVALS)
                g_ptr_array_add(rivals, placed);
        }
    }
    model->gaps.forgotten_conflicts += at && !left && !bounds && !others;
}

bool is_polling_memory(const struct thread *thread)
{
    return thread->poll.is_loop;
}

/* A loop may ask between its reads whether the stream has failed. */
bool continues_polling(const struct step *step)
{
    const struct trace_memory *memory = &step->call->memory;

    if (step_op(step) == TRACE_OP_HOST_ACCESS)
        return memory->flags == TRACE_HOST_READ && memory->address == step->thread->poll.address;
    return step_op(step) == TRACE_OP_HOST_ORDER || step->call->head.result == CUDA_ERROR_NOT_READY;
}

static void note_read(const struct step *step, const GPtrArray *rivals)
{
    struct memory_poll *poll = &step->thread->poll;

    poll->is_loop |= ++poll->reads >= POLLING_READS && poll->last_stack == step->site.stack;
    poll->last_stack = step->site.stack;
    poll->address = step->call->memory.address;
    for (unsigned i = 0; i < rivals->len; i++) {
        const struct placed_access *placed = rivals->pdata[i];

        note_watched(placed->operation);
        if (poll->is_loop && !placed->access.is_bound)
            note_signalled(placed->operation);
    }
}

void track_cpu_accesses(struct model *model, const struct step *step)
{
    const struct trace_memory *memory = &step->call->memory;

    if (step->thread->poll.reads && !continues_polling(step))
        step->thread->poll = (struct memory_poll){0};
    if (step_op(step) != TRACE_OP_HOST_ACCESS || !call_succeeded(step->call) ||
        memory->flags > TRACE_HOST_UNGUARDED)
        return;

    const struct region *region = regions_at(&model->regions, memory->address);
    struct access cpu = {extent_linear(memory->address, memory->size),
                         .mode = memory->flags == TRACE_HOST_WRITE ? ACCESS_WRITE : ACCESS_READ};
    if (!region_is_alive(region) || !extent_normalize(&cpu.extent) || !pending_user_of(region))
        return;
    if (memory->flags == TRACE_HOST_UNGUARDED) {
        model->gaps.unguarded_buffers++;
        note_watched(pending_user_of(region));
        return;
    }

    g_autoptr(GPtrArray) rivals = g_ptr_array_new();
    g_autoptr(GPtrArray) users = pending_users_of(region);
    for (unsigned i = 0; i < users->len; i++)
        find_rivals(model, users->pdata[i], region, &cpu, rivals);
    if (rivals->len && model->observer.cpu_access)
        model->observer.cpu_access(model->observer.data, step, rivals);
    if (rivals->len && cpu.mode == ACCESS_READ)
        note_read(step, rivals);
}
