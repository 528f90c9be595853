#include "analyzer/model/order/polling_kernels.h"

#include "analyzer/model/memory/accesses.h"
#include "analyzer/model/order/flag_writes.h"

/* Blocks of one kernel often wait for each other; a lone block can only be waiting for someone else. */
static bool waits_for_others(struct model *model, struct operation *operation)
{
    const uint32_t *grid = operation->call.launch.grid;

    if (is_dropped_kernel(model, operation))
        return true;
    if (operation_kind(operation) != TRACE_OP_LAUNCH ||
        (!(grid[0] == 1 && grid[1] == 1 && grid[2] == 1) && !reaches_host(operation)))
        return false;
    return code_flags_of(model, operation) & FOOTPRINT_POLLS;
}

/* The search goes on from where it last stopped, so that each operation is looked at once. */
static const struct moment *poller_until(struct model *model, struct timeline *timeline, tick until)
{
    struct timeline_flags *flags = &timeline->flags;
    bool is_gone = flags->searched <= MAX(timeline->done, timeline->forgotten);

    for (const GList *at = is_gone ? timeline->pending.head : flags->last_searched->next;
         at && was_awaited(timeline, flags->poller.tick) && flags->searched < until; at = at->next) {
        struct operation *operation = at->data;

        if (waits_for_others(model, operation))
            flags->poller = (struct moment){operation->site, operation->tick};
        flags->searched = operation->tick;
        flags->last_searched = at;
    }
    return flags->poller.tick <= until && !was_awaited(timeline, flags->poller.tick) ? &flags->poller : NULL;
}

static tick last_before(const struct operation *operation, const struct timeline *timeline)
{
    if (!operation)
        return 0;
    return timeline == operation->timeline ? operation->tick : clock_knows(&operation->past->clock, timeline);
}

/* Only a timeline's oldest is known, so that one stands for any that may follow it. */
static struct poller poller_between(struct model *model, struct clock_entry until,
                                    const struct operation *other)
{
    const struct moment *found = until.tick > last_before(other, until.timeline)
                                     ? poller_until(model, until.timeline, until.tick)
                                     : NULL;

    return found ? (struct poller){until.timeline, *found} : (struct poller){0};
}

struct poller poller_before(struct model *model, const struct operation *held, const struct operation *other)
{
    const struct clock *past = &held->past->clock;
    struct poller poller = poller_between(model, (struct clock_entry){held->timeline, held->tick}, other);

    for (unsigned i = 0; !poller.timeline && i < clock_width(past); i++)
        poller = poller_between(model, *clock_entry_at(past, i), other);
    return poller;
}
