#include "analyzer/checks/shared_order.h"

#include "analyzer/findings/messages.h"
#include "analyzer/model/order/host_functions.h"

enum {
    MOST_OPERATIONS = 1 << 17,
    MOST_OBSERVATIONS = 1 << 20,
    /* Older unfinished operations count as covered by every record, and older waits as seen to end. */
    MOST_FOLLOWED = 256,
    /* An event may be exported after it is used, so until the end it goes by a number, from here on. */
    FIRST_EVENT_NUMBER = HIDDEN_LINK + 1,
};

struct followed_operation {
    struct operation_mark mark;
    unsigned index;
};

struct followed_wait {
    struct operation_mark mark;
    struct event_use use;
};

struct shared_order {
    const struct model *model;
    struct shared_work *work;
    uint64_t now;
    bool has_lost_calls;
    GHashTable *events;     /* its number, by an event's handle in this process */
    GArray *event_hashes;   /* by number */
    GHashTable *unfinished; /* an operation's index, by its tick */
    GArray *operations;     /* struct followed_operation, oldest first */
    GArray *waits;          /* struct followed_wait, oldest first */
    unsigned last_query;    /* its observation's index plus one, while it may be repeated unrecorded */
};

struct shared_order *shared_order_new(const struct model *model, struct shared_work *work, uint64_t now)
{
    struct shared_order order = {
        model,
        work,
        now,
        .has_lost_calls = model->horizon,
        .events = g_hash_table_new(NULL, NULL),
        .event_hashes = g_array_set_size(g_array_new(false, true, sizeof(uint64_t)), FIRST_EVENT_NUMBER),
        .unfinished = g_hash_table_new(NULL, NULL),
        .operations = g_array_new(false, false, sizeof(struct followed_operation)),
        .waits = g_array_new(false, false, sizeof(struct followed_wait)),
    };

    g_array_index(order.event_hashes, uint64_t, HIDDEN_LINK) = HIDDEN_LINK;
    return g_memdup2(&order, sizeof order);
}

static struct shared_operation *operation_at(const struct shared_order *order, unsigned index)
{
    return &g_array_index(order->work->operations, struct shared_operation, index);
}

static uint64_t end_of_call(const struct call *call)
{
    return call->head.time + (uint64_t)call->head.duration * TRACE_DURATION_UNIT_NS;
}

static uint64_t number_of_event(struct shared_order *order, uint64_t handle)
{
    uint64_t number = (uint64_t)g_hash_table_lookup(order->events, (void *)handle);

    if (!number) {
        number = order->event_hashes->len;
        g_array_set_size(order->event_hashes, number + 1);
        g_hash_table_insert(order->events, (void *)handle, (void *)number);
    }
    return number;
}

void shared_order_name_event(struct shared_order *order, const struct call *call)
{
    if (call->head.record.op == TRACE_OP_EVENT_CREATE)
        g_hash_table_remove(order->events, (void *)call->handles.event);
    if (!call->handles.object)
        return;

    uint64_t number = number_of_event(order, call->handles.event);
    g_array_index(order->event_hashes, uint64_t, number) = call->handles.object;
}

static void observe(struct shared_order *order, struct event_use wait)
{
    if (wait.event != HIDDEN_LINK && order->work->observations->len < MOST_OBSERVATIONS)
        g_array_append_vals(order->work->observations, &(struct observation){wait, order->now}, 1);
}

static void follow_wait(struct shared_order *order, struct operation_mark mark, struct event_use use)
{
    if (order->waits->len == MOST_FOLLOWED) {
        observe(order, g_array_index(order->waits, struct followed_wait, 0).use);
        g_array_remove_index(order->waits, 0);
    }
    g_array_append_vals(order->waits, &(struct followed_wait){mark, use}, 1);
}

void shared_order_await(struct shared_order *order, const struct operation *operation)
{
    follow_wait(order, mark_of(operation), (struct event_use){HIDDEN_LINK, order->now});
}

static bool covers(const struct clock *clock, struct operation_mark mark)
{
    return is_unfinished(mark) && mark.tick <= clock_knows(clock, mark.timeline);
}

static struct event_uses waits_before(const struct shared_order *order, const struct operation *operation)
{
    struct event_uses waits = {0};

    if (operation->gated || host_function_before(order->model, &operation->past->clock, &(struct clock){0}))
        event_uses_add(&waits, (struct event_use){HIDDEN_LINK, order->now});
    for (unsigned i = order->waits->len; i--;) {
        const struct followed_wait *wait = &g_array_index(order->waits, struct followed_wait, i);

        if (wait->mark.timeline == operation->timeline ? wait->mark.tick <= operation->tick
                                                       : covers(&operation->past->clock, wait->mark))
            event_uses_add(&waits, wait->use);
    }
    return waits;
}

static void add_record(const struct shared_order *order, unsigned index, uint64_t event)
{
    event_uses_add(&operation_at(order, index)->records, (struct event_use){event, order->now});
}

static void follow_operation(struct shared_order *order, const struct operation *operation, unsigned index)
{
    if (order->operations->len == MOST_FOLLOWED) {
        unsigned oldest = g_array_index(order->operations, struct followed_operation, 0).index;

        add_record(order, oldest, ANY_EVENT);
        add_record(order, oldest, HIDDEN_LINK);
        g_array_remove_index(order->operations, 0);
    }
    g_array_append_vals(order->operations, &(struct followed_operation){mark_of(operation), index}, 1);
    g_hash_table_insert(order->unfinished, (void *)operation->tick, GUINT_TO_POINTER(index));
    /* It is older than the handle to its memory, and so is a record behind it. */
    if (operation->tick <= operation->timeline->signalled)
        add_record(order, index, ANY_EVENT);
}

int shared_order_add(struct shared_order *order, const struct operation *operation)
{
    struct shared_work *work = order->work;
    unsigned index = work->operations->len;
    void *known;

    if (g_hash_table_lookup_extended(order->unfinished, (void *)operation->tick, NULL, &known))
        return GPOINTER_TO_INT(known);
    if (work->operations->len == MOST_OPERATIONS || work->observations->len == MOST_OBSERVATIONS)
        return -1;

    g_autofree char *place = stream_place(&operation->stream);
    struct shared_operation added = {.site = operation->site,
                                     .noun = operation_noun(operation),
                                     .place = g_string_chunk_insert_const(work->places, place),
                                     .queued = order->now,
                                     .seen_done = UINT64_MAX,
                                     .waits = waits_before(order, operation)};
    g_array_append_val(work->operations, added);
    follow_operation(order, operation, index);
    return (int)index;
}

static void record_after(struct shared_order *order, const struct clock *clock, uint64_t event)
{
    for (unsigned i = 0; i < order->operations->len; i++) {
        const struct followed_operation *each =
            &g_array_index(order->operations, struct followed_operation, i);

        if (covers(clock, each->mark))
            add_record(order, each->index, event);
    }
}

void shared_order_signal(struct shared_order *order, const struct clock *clock)
{
    record_after(order, clock, HIDDEN_LINK);
}

static bool covers_any_wait(const struct shared_order *order, const struct clock *clock)
{
    for (unsigned i = 0; i < order->waits->len; i++)
        if (covers(clock, g_array_index(order->waits, struct followed_wait, i).mark))
            return true;
    return false;
}

static void use_event(struct shared_order *order, const struct step *step)
{
    enum trace_op op = step_op(step);
    struct event_use use = {number_of_event(order, step->call->handles.event), end_of_call(step->call)};

    if (op == TRACE_OP_EVENT_RECORD || op == TRACE_OP_CONTEXT_RECORD) {
        record_after(order, &step->event->clock, use.event);
        if (covers_any_wait(order, &step->event->clock))
            g_hash_table_add(order->work->relays, (void *)use.event);
    } else if (op == TRACE_OP_STREAM_WAIT && step->stream && step->stream->timeline) {
        struct timeline *timeline = step->stream->timeline;

        follow_wait(order, (struct operation_mark){timeline, timeline->last, step->stream->label}, use);
    } else {
        order->now = use.time;
        observe(order, use);
        order->last_query = op == TRACE_OP_EVENT_QUERY ? order->work->observations->len : 0;
    }
}

void shared_order_begin_call(struct shared_order *order, const struct call *call)
{
    order->now = call->head.time;
    /* The waits that the size limit has taken may have been for anything. */
    if (order->has_lost_calls && call->head.entry > order->model->horizon) {
        observe(order, (struct event_use){ANY_EVENT, order->now});
        order->has_lost_calls = false;
    }
    if (!order->last_query)
        return;

    struct event_use *query =
        &g_array_index(order->work->observations, struct observation, order->last_query - 1).wait;
    query->time = MAX(query->time, order->now);
    if (!op_is(call->head.record.op, OP_QUERIES))
        order->last_query = 0;
}

void shared_order_end_call(struct shared_order *order, const struct step *step)
{
    enum trace_op op = step_op(step);
    bool may_signal = op == TRACE_OP_WRITE_VALUE || op == TRACE_OP_SIGNAL || op == TRACE_OP_HOST_FUNCTION ||
                      op == TRACE_OP_UNMODELLED;

    if (step->event && step->event->interprocess && op_is(op, OP_ORDERS))
        use_event(order, step);
    else if (may_signal && (step->stream || step->context))
        shared_order_signal(order, step->stream ? &step->stream->clock : &step->context->all);
}

void shared_order_end_wait(struct shared_order *order, const struct call *wait)
{
    order->now = end_of_call(wait);
}

void shared_order_retire(struct shared_order *order, const struct operation *operation)
{
    void *index;

    if (g_hash_table_steal_extended(order->unfinished, (void *)operation->tick, NULL, &index))
        operation_at(order, GPOINTER_TO_UINT(index))->seen_done = order->now;
}

void shared_order_progress(struct shared_order *order)
{
    for (unsigned i = order->operations->len; i--;)
        if (!is_unfinished(g_array_index(order->operations, struct followed_operation, i).mark))
            g_array_remove_index(order->operations, i);
    for (unsigned i = order->waits->len; i--;) {
        struct followed_wait wait = g_array_index(order->waits, struct followed_wait, i);

        if (was_awaited(wait.mark.timeline, wait.mark.tick)) {
            observe(order, wait.use);
            g_array_remove_index(order->waits, i);
        }
    }
}

static uint64_t hash_of_event(const struct shared_order *order, uint64_t number)
{
    return g_array_index(order->event_hashes, uint64_t, number);
}

static void put_hashes(const struct shared_order *order, struct event_uses *uses)
{
    for (unsigned i = 0; i < uses->count; i++)
        uses->at[i].event = hash_of_event(order, uses->at[i].event);
}

/* What is unfinished when a trace ends may have been waited for unrecorded, or have ended with its process.
 */
static void close_work(const struct shared_order *order, struct shared_work *work)
{
    uint64_t end = MAX(order->now, trace_facts(order->model->trace)->ending.alive_time);
    g_autoptr(GList) relays = g_hash_table_get_keys(work->relays);

    for (unsigned i = 0; i < work->operations->len; i++) {
        struct shared_operation *operation = operation_at(order, i);

        put_hashes(order, &operation->waits);
        put_hashes(order, &operation->records);
        operation->seen_done = MIN(operation->seen_done, end);
    }
    for (unsigned i = 0; i < work->observations->len; i++) {
        struct event_use *wait = &g_array_index(work->observations, struct observation, i).wait;

        wait->event = hash_of_event(order, wait->event);
    }
    g_hash_table_remove_all(work->relays);
    for (const GList *at = relays; at; at = at->next)
        g_hash_table_add(work->relays, (void *)hash_of_event(order, (uint64_t)at->data));
}

void shared_order_free(struct shared_order *order)
{
    close_work(order, order->work);
    g_hash_table_unref(order->events);
    g_array_unref(order->event_hashes);
    g_hash_table_unref(order->unfinished);
    g_array_unref(order->operations);
    g_array_unref(order->waits);
    g_free(order);
}
