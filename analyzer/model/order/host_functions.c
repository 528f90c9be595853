#include "analyzer/model/order/host_functions.h"

#include "analyzer/model/objects/timelines.h"
#include "analyzer/model/order/pending.h"

static void free_function(void *data)
{
    struct host_function *function = data;

    g_queue_unlink(&function->place.timeline->functions, &function->link);
    clock_clear(&function->earlier);
    g_free(function);
}

void host_functions_init(struct model *model)
{
    model->host_functions = g_hash_table_new_full(NULL, NULL, NULL, free_function);
}

void host_functions_clear(struct model *model)
{
    g_hash_table_unref(model->host_functions);
}

/* Not the stream's, since one can return before the stream's next operation starts. Those in a row share it.
 */
static struct timeline *timeline_after(struct model *model, const struct clock *clock)
{
    for (unsigned i = 0; i < clock_width(clock); i++) {
        const struct clock_entry *entry = clock_entry_at(clock, i);

        if (entry->timeline->functions.head && entry->tick == entry->timeline->last)
            return entry->timeline;
    }

    struct timeline *timeline = open_timeline(model);
    timeline->closed = true;
    return timeline;
}

static struct host_function *queue(struct model *model, struct stream *stream, struct site site,
                                   uint64_t number)
{
    struct clock *clock = &stream->clock;
    struct timeline *timeline = timeline_after(model, clock);
    struct host_function *function = g_new(struct host_function, 1);

    timeline->last = ++model->now;
    *function = (struct host_function){.link.data = function,
                                       .number = number,
                                       .site = site,
                                       .stream = stream->label,
                                       .place = {timeline, timeline->last}};
    g_queue_push_tail_link(&timeline->functions, &function->link);
    g_hash_table_insert(model->host_functions, (void *)function->number, function);
    clock_copy(&function->earlier, clock);
    clock_advance(clock, timeline, timeline->last);
    return function;
}

void queue_host_function(struct model *model, const struct step *step)
{
    queue(model, step->stream, step->site, step->call->handles.object);
}

/* The recorder's numbers count up, and these down. */
void queue_unknown_wait(struct model *model, struct stream *stream, struct site site)
{
    queue(model, stream, site, ~model->now)->is_unknown_call = true;
}

static struct host_function *function_of(const struct model *model, const struct call *call)
{
    return g_hash_table_lookup(model->host_functions, (void *)call->handles.object);
}

void start_host_function(struct model *model, const struct call *call)
{
    struct host_function *function = function_of(model, call);

    if (!function)
        return;
    note_unpromised_wait(&function->earlier, function->site, true);
    /* It has not run yet, so it cannot have waited for what its start has just shown. */
    tell_of_progress(model);
    clock_clear(&function->earlier);
    function->has_started = true;
    function->start_time = call->head.time;
}

void end_host_function(struct model *model, const struct call *call)
{
    const struct host_function *function = function_of(model, call);

    if (!function)
        return;

    struct clock_entry place = function->place;
    pending_complete(model, &(struct clock){.own = {&place, .count = 1}});
    tell_of_progress(model);
}

void retire_host_functions(struct model *model, struct timeline *timeline)
{
    for (const struct host_function *function;
         (function = g_queue_peek_head(&timeline->functions)) && function->place.tick <= timeline->done;)
        g_hash_table_remove(model->host_functions, (void *)function->number);
}

const struct host_function *host_function_before(const struct model *model, const struct clock *clock,
                                                 const struct clock *except)
{
    const struct host_function *found = NULL;

    for (unsigned i = 0; g_hash_table_size(model->host_functions) && i < clock_width(clock); i++) {
        const struct clock_entry *entry = clock_entry_at(clock, i);
        const struct host_function *oldest = g_queue_peek_head(&entry->timeline->functions);

        if (oldest && !was_awaited(entry->timeline, entry->tick) &&
            entry->tick > clock_knows(except, entry->timeline) && (!found || oldest->has_started))
            found = oldest;
    }
    return found;
}
