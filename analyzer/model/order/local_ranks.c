#include "analyzer/model/order/local_ranks.h"

#include "analyzer/read/call.h"

static bool holds_several_ranks(const struct trace *trace)
{
    const GPtrArray *all = trace_definitions(trace, TRACE_COMMUNICATOR);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    for (unsigned i = 0; i < all->len; i++)
        if (!g_hash_table_add(seen, (void *)((const struct trace_communicator *)all->pdata[i])->identity))
            return true;
    return false;
}

static bool is_before(const struct operation *first, const struct operation *second)
{
    return first->timeline == second->timeline
               ? first->tick < second->tick
               : first->tick <= clock_knows(&second->past->clock, first->timeline);
}

static const struct operation *find_collective(const struct model *model, const struct operation *operation,
                                               bool is_ahead)
{
    for (unsigned i = 0; i < model->timelines->len; i++) {
        const struct timeline *timeline = model->timelines->pdata[i];

        for (const GList *at = timeline->pending.tail; at; at = at->prev) {
            const struct operation *each = at->data;

            if (!is_ahead && each->tick < operation->tick)
                break;
            if (call_collective(&each->call) &&
                (is_ahead ? is_before(each, operation) : is_before(operation, each)))
                return each;
        }
    }
    return NULL;
}

const struct operation *collective_between(const struct model *model, const struct operation *other,
                                           const struct operation *held)
{
    if (root_of(other->stream.context) == root_of(held->stream.context) || !holds_several_ranks(model->trace))
        return NULL;
    return find_collective(model, held, true);
}

bool precedes_collective(const struct model *model, const struct operation *operation)
{
    return find_collective(model, operation, false);
}
