#include "analyzer/model/order/pending_returns.h"

static bool is_sooner(const struct exit *a, const struct exit *b)
{
    return call_exit(&a->call) < call_exit(&b->call);
}

void exits_add(GPtrArray *exits, const struct exit *exit)
{
    unsigned at = exits->len;

    g_ptr_array_add(exits, NULL);
    for (; at && is_sooner(exit, exits->pdata[(at - 1) / 2]); at = (at - 1) / 2)
        exits->pdata[at] = exits->pdata[(at - 1) / 2];
    exits->pdata[at] = g_memdup2(exit, sizeof *exit);
}

struct exit *exits_take(GPtrArray *exits)
{
    struct exit *soonest = g_ptr_array_steal_index_fast(exits, 0);
    void **heap = exits->pdata;

    for (unsigned at = 0, child; (child = 2 * at + 1) < exits->len; at = child) {
        void *sinking = heap[at];

        child += child + 1 < exits->len && is_sooner(heap[child + 1], heap[child]);
        if (!is_sooner(heap[child], sinking))
            break;
        heap[at] = heap[child];
        heap[child] = sinking;
    }
    return soonest;
}
