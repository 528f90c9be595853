#include "analyzer/model/objects/timelines.h"

enum {
    FEW_ABANDONED = 64
};

struct timeline *open_timeline(struct model *model)
{
    GPtrArray *idle = model->idle_timelines;

    if (idle->len)
        return g_ptr_array_steal_index_fast(idle, idle->len - 1);

    struct timeline *timeline = g_new0(struct timeline, 1);
    timeline->index = model->timelines->len;
    g_ptr_array_add(model->timelines, timeline);
    return timeline;
}

static void reopen(struct model *model, struct timeline *timeline)
{
    if (timeline->abandoned.data)
        g_queue_unlink(&model->abandoned_timelines, &timeline->abandoned);
    model->open_gates -= timeline->is_gate;
    timeline->abandoned.data = NULL;
    timeline->closed = timeline->is_gate = false;
    timeline->history = (struct timeline_history){0};
}

void recycle_timeline(struct model *model, struct timeline *timeline)
{
    if (!timeline->closed || timeline->done < timeline->last)
        return;
    reopen(model, timeline);
    g_ptr_array_add(model->idle_timelines, timeline);
}

void close_timeline(struct model *model, struct timeline *timeline)
{
    timeline->closed = true;
    recycle_timeline(model, timeline);
    if (timeline->closed && !timeline->is_gate) {
        timeline->abandoned.data = timeline;
        g_queue_push_tail_link(&model->abandoned_timelines, &timeline->abandoned);
    }
}

struct timeline *inherit_timeline(struct model *model, const struct clock *clock)
{
    for (unsigned i = 0; model->abandoned_timelines.length > FEW_ABANDONED && i < clock_width(clock); i++) {
        struct timeline *timeline = clock_entry_at(clock, i)->timeline;

        if (timeline->abandoned.data && clock_entry_at(clock, i)->tick >= timeline->last) {
            reopen(model, timeline);
            return timeline;
        }
    }
    return NULL;
}
