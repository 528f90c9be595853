#include "analyzer/model/order/external_sync.h"

#include "analyzer/model/objects/timelines.h"
#include "analyzer/model/order/host_functions.h"
#include "analyzer/model/order/ordering.h"

#include <cuda.h>

enum {
    REMEMBERED_WRITES = 16,
    COMPARISON_MASK = 0x3
};

/* The last values that streams were told to write to one address. */
struct written_values {
    unsigned count;
    struct {
        uint64_t value;
        struct clock clock;
    } writes[REMEMBERED_WRITES];
};

static void free_values(void *data)
{
    struct written_values *values = data;

    for (unsigned i = 0; i < REMEMBERED_WRITES; i++)
        clock_clear(&values->writes[i].clock);
    g_free(values);
}

void signals_init(struct model *model)
{
    host_functions_init(model);
    model->values = g_hash_table_new_full(NULL, NULL, NULL, free_values);
}

void signals_clear(struct model *model)
{
    host_functions_clear(model);
    g_hash_table_unref(model->values);
}

static struct timeline *new_gate(struct model *model)
{
    struct timeline *gate = open_timeline(model);

    gate->is_gate = gate->closed = true;
    model->open_gates++;
    return gate;
}

/*
 * Work after `clock` waits for a party that the trace does not show, so no race with it is provable.
 * A timeline of its own, so that it spreads and completes like any other work. Gates in a row share one.
 */
static void add_gate(struct model *model, const struct step *step, struct clock *clock)
{
    struct timeline *gate = NULL;

    for (unsigned i = 0; i < clock_width(clock) && !gate; i++) {
        const struct clock_entry *entry = clock_entry_at(clock, i);

        if (entry->timeline->is_gate && entry->tick == entry->timeline->last)
            gate = entry->timeline;
    }
    if (!gate)
        gate = new_gate(model);
    gate->last = ++model->now;
    gate->history.last_gate = (struct moment){step->site, gate->last};
    if (gate->history.first_gate.tick <= gate->done)
        gate->history.first_gate = gate->history.last_gate;
    clock_advance(clock, gate, gate->last);
}

void pass_unknown(struct model *model, const struct step *step, struct clock *clock)
{
    signal_completion(clock);
    add_gate(model, step, clock);
}

void allow_for_lost_functions(struct model *model, struct stream *stream)
{
    stream->may_have_lost_functions = false;
    add_gate(model, &(struct step){0}, &stream->clock);
    stream_publish(stream);
}

static gboolean is_settled(void *address, void *data, void *unused)
{
    const struct written_values *values = data;

    (void)address;
    (void)unused;
    for (unsigned i = 0; i < REMEMBERED_WRITES; i++)
        if (!clock_is_complete(&values->writes[i].clock))
            return false;
    return true;
}

/* Finished writes are never awaited. Sweeps each time that the table has doubled. */
static void drop_settled_values(struct model *model)
{
    if (g_hash_table_size(model->values) <= 2 * model->unsettled_values)
        return;
    g_hash_table_foreach_remove(model->values, is_settled, NULL);
    model->unsettled_values = g_hash_table_size(model->values);
}

static void write_value(struct model *model, const struct step *step)
{
    const struct trace_memory *memory = &step->call->memory;
    const struct region *region = regions_at(&model->regions, memory->address);
    struct written_values *values = g_hash_table_lookup(model->values, (void *)memory->address);

    if (!values) {
        drop_settled_values(model);
        values = g_new0(struct written_values, 1);
        g_hash_table_insert(model->values, (void *)memory->address, values);
    }

    unsigned slot = values->count++ % REMEMBERED_WRITES;
    values->writes[slot].value = memory->owner;
    clock_copy(&values->writes[slot].clock, &step->stream->clock);
    if (!region || region->kind != TRACE_MEMORY_DEVICE)
        signal_completion(&step->stream->clock);
}

static bool satisfies(uint64_t value, const struct trace_memory *wait)
{
    uint64_t mask = wait->size == sizeof(uint32_t) ? UINT32_MAX : UINT64_MAX;

    switch (wait->flags & COMPARISON_MASK) {
    case CU_STREAM_WAIT_VALUE_EQ:
        return value == wait->owner;
    case CU_STREAM_WAIT_VALUE_AND:
        return value & wait->owner;
    case CU_STREAM_WAIT_VALUE_NOR:
        return ~(value | wait->owner) & mask;
    default:
        return ((value - wait->owner) & mask) <= mask / 2;
    }
}

/*
 * Only an unfinished write counts as the one awaited: a finished one may have been overwritten
 * since, and the wait be for a write to come. Several candidates all count, which adds order.
 */
static void wait_for_value(struct model *model, const struct step *step)
{
    const struct written_values *values =
        g_hash_table_lookup(model->values, (void *)step->call->memory.address);
    bool has_writer = false;

    for (unsigned i = 0; values && i < MIN(values->count, REMEMBERED_WRITES); i++) {
        const struct clock *clock = &values->writes[i].clock;

        if (satisfies(values->writes[i].value, &step->call->memory) && !clock_is_complete(clock)) {
            clock_join(&step->stream->clock, clock);
            has_writer = true;
        }
    }
    if (!has_writer)
        add_gate(model, step, &step->stream->clock);
}

bool order_signal(struct model *model, const struct step *step)
{
    enum trace_op op = step_op(step);

    if (op == TRACE_OP_HOST_FUNCTION_START) {
        start_host_function(model, step->call);
        return true;
    }
    if (op == TRACE_OP_HOST_FUNCTION_END) {
        end_host_function(model, step->call);
        return true;
    }
    if (!step->stream || (op != TRACE_OP_HOST_FUNCTION && op != TRACE_OP_WRITE_VALUE &&
                          op != TRACE_OP_WAIT_VALUE && op != TRACE_OP_SIGNAL && op != TRACE_OP_AWAIT))
        return false;

    stream_catch_up(step->stream);
    if (op == TRACE_OP_HOST_FUNCTION && step->call->handles.object)
        queue_host_function(model, step);
    else if (op == TRACE_OP_HOST_FUNCTION)
        pass_unknown(model, step, &step->stream->clock);
    else if (op == TRACE_OP_WRITE_VALUE)
        write_value(model, step);
    else if (op == TRACE_OP_WAIT_VALUE)
        wait_for_value(model, step);
    else if (op == TRACE_OP_SIGNAL)
        signal_completion(&step->stream->clock);
    else
        add_gate(model, step, &step->stream->clock);
    stream_publish(step->stream);
    return true;
}
