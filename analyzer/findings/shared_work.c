#include "analyzer/findings/shared_work.h"

struct shared_work *shared_work_new(void)
{
    struct shared_work work = {
        g_array_new(false, false, sizeof(struct shared_operation)),
        g_array_new(false, false, sizeof(struct shared_access)),
        g_array_new(false, false, sizeof(struct observation)),
        g_hash_table_new(NULL, NULL),
        g_string_chunk_new(256),
    };

    return g_memdup2(&work, sizeof work);
}

void shared_work_free(struct shared_work *work)
{
    if (!work)
        return;
    g_array_unref(work->operations);
    g_array_unref(work->accesses);
    g_array_unref(work->observations);
    g_hash_table_unref(work->relays);
    g_string_chunk_free(work->places);
    g_free(work);
}

void event_uses_add(struct event_uses *uses, struct event_use use)
{
    for (unsigned i = 0; i < uses->count; i++)
        if (uses->at[i].event == use.event)
            return;
    if (uses->count == MOST_EVENT_USES - 1)
        use.event = ANY_EVENT;
    if (uses->count < MOST_EVENT_USES)
        uses->at[uses->count++] = use;
}
