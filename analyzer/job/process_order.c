#include "analyzer/job/process_order.h"

#include "analyzer/base/compare.h"

enum {
    /* Each recorder extrapolates the clock by itself. This much doubt counts in favour of order. */
    CLOCK_ERROR_NS = 5000,
    /* The one after so many observations of other events is taken for the right one. */
    MOST_SEARCHED = 1024,
};

struct process_order {
    GArray *observations; /* of all processes, by time */
    GHashTable *relays;   /* by event: the work that records it behind a wait; NULL if several do */
};

static int by_time(const void *left, const void *right)
{
    return COMPARE(((const struct observation *)left)->time, ((const struct observation *)right)->time);
}

struct process_order *process_order_new(const GPtrArray *works)
{
    struct process_order order = {g_array_new(false, false, sizeof(struct observation)),
                                  g_hash_table_new(NULL, NULL)};

    for (unsigned i = 0; i < works->len; i++) {
        struct shared_work *work = works->pdata[i];
        g_autoptr(GList) relays = g_hash_table_get_keys(work->relays);

        g_array_append_vals(order.observations, work->observations->data, work->observations->len);
        for (const GList *at = relays; at; at = at->next)
            g_hash_table_insert(order.relays, at->data,
                                g_hash_table_contains(order.relays, at->data) ? NULL : work);
    }
    g_array_sort(order.observations, by_time);
    return g_memdup2(&order, sizeof order);
}

void process_order_free(struct process_order *order)
{
    g_array_unref(order->observations);
    g_hash_table_unref(order->relays);
    g_free(order);
}

/* An event that another process records behind a wait of its own may pass on any. */
static bool is_relayed(const struct process_order *order, const struct shared_work *work, uint64_t event)
{
    void *relay;

    return g_hash_table_lookup_extended(order->relays, (void *)event, NULL, &relay) && relay != work;
}

/* A wait is for the last record before it. A later record of the same event is taken to cover the first. */
static bool awaits(const struct process_order *order, const struct shared_work *work,
                   const struct event_uses *records, struct event_use wait)
{
    for (const struct event_use *record = records->at; record < records->at + records->count; record++)
        if (record->event != HIDDEN_LINK && wait.event != HIDDEN_LINK &&
            record->time <= wait.time + CLOCK_ERROR_NS &&
            (record->event == wait.event || record->event == ANY_EVENT || wait.event == ANY_EVENT ||
             is_relayed(order, work, wait.event)))
            return true;
    return false;
}

static unsigned first_observation_from(const GArray *observations, uint64_t time)
{
    unsigned low = 0, high = observations->len;

    while (low < high) {
        unsigned middle = low + (high - low) / 2;

        if (g_array_index(observations, struct observation, middle).time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint64_t process_order_end(const struct process_order *order, const struct shared_work *work,
                           const struct shared_operation *operation)
{
    const GArray *observations = order->observations;
    unsigned first = first_observation_from(observations, operation->queued);
    uint64_t end = operation->seen_done;

    for (unsigned i = first; operation->records.count && i < observations->len; i++) {
        const struct observation *each = &g_array_index(observations, struct observation, i);

        if (each->time >= end || i - first == MOST_SEARCHED ||
            awaits(order, work, &operation->records, each->wait)) {
            end = MIN(end, each->time);
            break;
        }
    }
    return end - MIN(end, CLOCK_ERROR_NS);
}

static bool has_hidden_link(const struct event_uses *uses, uint64_t until)
{
    for (unsigned i = 0; i < uses->count; i++)
        if (uses->at[i].event == HIDDEN_LINK && uses->at[i].time <= until)
            return true;
    return false;
}

enum order_verdict process_order_of(const struct process_order *order, const struct shared_work *work,
                                    const struct shared_operation *earlier,
                                    const struct shared_operation *later)
{
    for (unsigned i = 0; i < later->waits.count; i++)
        if (awaits(order, work, &earlier->records, later->waits.at[i]))
            return ORDERED;
    return has_hidden_link(&earlier->records, later->queued + CLOCK_ERROR_NS) ||
                   has_hidden_link(&earlier->waits, UINT64_MAX) || has_hidden_link(&later->waits, UINT64_MAX)
               ? MAYBE_ORDERED
               : UNORDERED;
}
