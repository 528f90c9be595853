#include "analyzer/model/memory/tensor_uses.h"

#include "analyzer/model/memory/addresses.h"

void track_tensor(struct model *model, const struct step *step)
{
    const struct trace_memory *memory = &step->call->memory;
    struct tensor *tensor;

    if (step_op(step) == TRACE_OP_TENSOR_DESTROY) {
        if ((tensor = tensors_at(&model->tensors, memory->address)))
            tensors_end(&model->tensors, tensor);
        return;
    }
    tensor = tensors_add(&model->tensors, memory->address, memory->size, memory->owner);
    /* What is born in a capture comes from the graph's private pool, which ordinary allocations leave alone.
     */
    if (tensor && step->stream && !step_has(step, TRACE_CALL_CAPTURED))
        tensor->owner = step->stream->label;
}

static void add_tensor_at(struct model *model, uint64_t address, void *tensors)
{
    struct tensor *tensor = tensors_at(&model->tensors, address);

    if (tensor && tensor->last_use <= model->now) {
        tensor->last_use = model->now + 1;
        g_ptr_array_add(tensors, tensor);
    }
}

void list_tensors(struct model *model, const struct step *step, GPtrArray *tensors)
{
    const struct trace_measurement *measurement = step->measurement;

    tensors->len = 0;
    if (!model->tensors.tree)
        return;
    visit_addresses(model, step->call, add_tensor_at, tensors);
    for (uint32_t i = 0; measurement && i < measurement->range_count; i++)
        add_tensor_at(model, measurement->ranges[i].start, tensors);
}

static void note_foreign_use(struct tensor *tensor, struct operation *operation)
{
    struct tensor_use use = {operation->timeline, operation->tick, operation, .first = operation->tick};

    if (!tensor->foreign_uses)
        tensor->foreign_uses = g_array_new(false, false, sizeof use);
    for (unsigned i = 0; i < tensor->foreign_uses->len; i++) {
        struct tensor_use *old = &g_array_index(tensor->foreign_uses, struct tensor_use, i);

        if (old->tick <= clock_knows(&operation->past->clock, old->timeline) ||
            old->timeline == use.timeline) {
            if (old->timeline == use.timeline)
                use.first = old->first;
            *old = use;
            return;
        }
    }
    g_array_append_val(tensor->foreign_uses, use);
}

void note_tensor_uses(struct operation *operation)
{
    for (unsigned i = 0; i < operation->tensor_count; i++) {
        struct tensor *tensor = operation->tensors[i];

        if (!tensor->first_use.thread)
            tensor->first_use = operation->site;
        if (tensor->owner.context && !is_same_stream(&tensor->owner, &operation->stream))
            note_foreign_use(tensor, operation);
    }
}

struct tensor *touched_tensor(const struct operation *operation, uint64_t address)
{
    for (unsigned i = 0; i < operation->tensor_count; i++)
        if (address >= operation->tensors[i]->interval.start && address < operation->tensors[i]->interval.end)
            return operation->tensors[i];
    return NULL;
}
