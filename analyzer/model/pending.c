#include "analyzer/model/pending.h"

#include "analyzer/model/footprint.h"
#include "analyzer/model/handles.h"
#include "analyzer/model/measured.h"

#include <string.h>

/* Past this, the oldest unfinished operations are forgotten, and the report says so if it matters. */
#define MOST_PENDING_BYTES ((size_t)96 << 20)

/* One timeline's use of one region. */
struct region_user {
    struct timeline *timeline;
    tick latest;
    struct operation *newest; /* NULL once forgotten */
    GQueue unplaced;          /* struct touch: operations whose accesses are not in the tree yet */
};

static void unlist_touch(struct touch *touch)
{
    if (touch->link.data)
        g_queue_unlink(&touch->user->unplaced, &touch->link);
    touch->link.data = NULL;
}

static void unplace(struct placed_access *placed)
{
    if (placed->in_tree)
        intervals_remove(&placed->region->accesses, &placed->interval);
    placed->in_tree = false;
}

static void retire_oldest(struct model *model, struct timeline *timeline)
{
    struct operation *operation = g_queue_pop_head_link(&timeline->pending)->data;

    for (unsigned i = 0; i < operation->access_count; i++)
        unplace(&operation->accesses[i]);
    for (struct touch *touch = operation->touches; touch < operation->touches + operation->touch_count;
         touch++) {
        unlist_touch(touch);
        if (touch->user->newest == operation)
            touch->user->newest = NULL;
        region_unref(touch->region);
    }
    model->pending_bytes -= operation->size;
    g_free(operation->accesses);
    g_free(operation);
}

void pending_complete(struct model *model, const struct clock *clock)
{
    for (const struct clock_entry *entry = clock->entries; entry < clock->entries + clock->count; entry++) {
        struct timeline *timeline = entry->timeline;

        if (entry->tick <= timeline->done)
            continue;
        timeline->done = entry->tick;
        while (timeline->pending.head &&
               ((struct operation *)timeline->pending.head->data)->tick <= timeline->done)
            retire_oldest(model, timeline);
        recycle_timeline(model, timeline);
    }
}

void pending_clear(struct model *model)
{
    for (unsigned i = 0; i < model->timelines->len; i++)
        for (struct timeline *timeline = model->timelines->pdata[i]; timeline->pending.head;)
            retire_oldest(model, timeline);
}

/* Takes the same share from every timeline, so that one pass makes room for many operations. */
static void forget_oldest(struct model *model)
{
    for (unsigned i = 0; i < model->timelines->len; i++) {
        struct timeline *timeline = model->timelines->pdata[i];

        for (unsigned left = (timeline->pending.length + 3) / 4; left; left--) {
            timeline->forgotten = ((struct operation *)timeline->pending.head->data)->tick;
            retire_oldest(model, timeline);
        }
    }
}

struct operation *pending_user_of(const struct region *region)
{
    struct operation *newest = NULL;

    for (unsigned i = 0; region->users && i < region->users->len; i++) {
        const struct region_user *user = region->users->pdata[i];

        if (user->newest && (!newest || user->newest->tick > newest->tick))
            newest = user->newest;
    }
    return newest;
}

/* Whatever would conflict with `replaced` from now on also conflicts with `placed`, as surely. */
static bool supersedes(const struct placed_access *placed, const struct placed_access *replaced)
{
    const struct access *newer = &placed->access, *older = &replaced->access;

    if (newer->certainty != CERTAIN && placed->operation->site.kernel != replaced->operation->site.kernel)
        return false;
    return (newer->mode == older->mode || newer->mode == ACCESS_WRITE) &&
           newer->certainty >= older->certainty &&
           (older->certainty != SOMEWHERE || newer->certainty == SOMEWHERE) &&
           extent_covers(&newer->extent, &older->extent);
}

static void note_conflict(struct model *model, const struct placed_access *earlier,
                          const struct placed_access *later)
{
    struct conflict conflict = {earlier, later, 0};

    if (MAX(earlier->access.mode, later->access.mode) > ACCESS_READ &&
        extents_overlap(&earlier->access.extent, &later->access.extent, &conflict.address))
        g_array_append_val(model->scratch_conflicts, conflict);
}

/* With a clock, also collects the conflicts. Without, the access is one that was placed late. */
static void place(struct model *model, struct placed_access *placed, const struct clock *clock)
{
    const struct operation *operation = placed->operation;
    GPtrArray *found = model->scratch_pointers;

    g_ptr_array_set_size(found, 0);
    intervals_find(placed->region->accesses, placed->interval.start, placed->interval.end, found);
    for (unsigned i = 0; i < found->len; i++) {
        struct placed_access *other = found->pdata[i];
        const struct operation *rival = other->operation;

        if (rival->timeline == operation->timeline && rival->tick >= operation->tick) {
            if (supersedes(other, placed))
                return;
        } else if (rival->timeline == operation->timeline ||
                   (clock && rival->tick <= clock_knows(clock, rival->timeline))) {
            if (supersedes(placed, other))
                unplace(other);
        } else if (clock) {
            note_conflict(model, other, placed);
        }
    }
    intervals_insert(&placed->region->accesses, &placed->interval);
    placed->in_tree = true;
}

static void place_touch(struct model *model, struct operation *operation, struct touch *touch,
                        const struct clock *clock)
{
    unlist_touch(touch);
    resolve_accesses(model, operation);
    for (unsigned i = 0; i < operation->access_count; i++)
        if (operation->accesses[i].region == touch->region)
            place(model, &operation->accesses[i], clock);
}

/* Places what a rival timeline has done to a region after `known`, newest first. */
static void place_rival(struct model *model, struct region_user *rival, tick known)
{
    for (struct operation *operation;
         (operation = g_queue_peek_tail(&rival->unplaced)) && operation->tick > known;)
        place_touch(model, operation, (struct touch *)rival->unplaced.tail, NULL);
    model->gaps.forgotten_conflicts += known < rival->timeline->forgotten;
}

static void add_touch(struct model *model, struct operation *operation, struct touch *touch,
                      const struct clock *clock)
{
    struct region *region = touch->region;
    bool contested = false;

    if (!region->users)
        region->users = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = region->users->len; i--;) {
        struct region_user *user = region->users->pdata[i];

        if (user->timeline == operation->timeline) {
            touch->user = user;
        } else if (user->latest <= user->timeline->done) {
            g_ptr_array_remove_index_fast(region->users, i);
        } else if (user->latest > clock_knows(clock, user->timeline) && region_is_alive(region)) {
            place_rival(model, user, clock_knows(clock, user->timeline));
            contested = true;
        }
    }
    if (!touch->user) {
        touch->user = g_new0(struct region_user, 1);
        touch->user->timeline = operation->timeline;
        g_ptr_array_add(region->users, touch->user);
    }
    touch->user->latest = operation->tick;
    touch->user->newest = operation;
    touch->link.data = operation;
    g_queue_push_tail_link(&touch->user->unplaced, &touch->link);
    if (contested)
        place_touch(model, operation, touch, clock);
}

static struct operation *new_operation(struct model *model, const struct step *step)
{
    const struct call *call = step->call;
    GPtrArray *regions = model->scratch_pointers;

    g_ptr_array_set_size(regions, 0);
    list_regions(model, call, regions);
    if (step->measurement) {
        list_measured_regions(model, step->measurement, regions);
        model->gaps.measured_launches++;
        model->gaps.partly_measured_launches += !measurement_is_complete(step->measurement);
    }

    size_t tail_at = sizeof(struct operation) + regions->len * sizeof(struct touch);
    struct operation *operation = g_malloc(tail_at + call->tail_size);
    *operation = (struct operation){.link.data = operation,
                                    .measurement = step->measurement,
                                    .call = *call,
                                    .size = tail_at + call->tail_size,
                                    .touch_count = regions->len};
    operation->call.record = NULL;
    operation->call.tail = (unsigned char *)operation + tail_at;
    if (call->tail_size)
        memcpy((unsigned char *)operation + tail_at, call->tail, call->tail_size);
    for (unsigned i = 0; i < regions->len; i++)
        operation->touches[i] = (struct touch){.region = region_ref(regions->pdata[i])};
    return operation;
}

static bool holds_gate(const struct clock *clock)
{
    for (const struct clock_entry *entry = clock->entries; entry < clock->entries + clock->count; entry++)
        if (entry->timeline->is_gate && entry->tick > entry->timeline->done)
            return true;
    return false;
}

struct operation *pending_add(struct model *model, const struct step *step, struct timeline *timeline,
                              struct clock *clock)
{
    GArray *conflicts = model->scratch_conflicts;

    if (model->pending_bytes > MOST_PENDING_BYTES)
        forget_oldest(model);

    struct operation *operation = new_operation(model, step);
    operation->site = step->site;
    operation->replay = step->replay;
    operation->gated = model->open_gates && holds_gate(clock);
    operation->tick = timeline->last = ++model->now;
    operation->timeline = timeline;
    operation->stream = step->stream->label;
    g_queue_push_tail_link(&timeline->pending, &operation->link);
    model->pending_bytes += operation->size;

    g_array_set_size(conflicts, 0);
    for (unsigned i = 0; i < operation->touch_count; i++)
        add_touch(model, operation, &operation->touches[i], clock);
    clock_advance(clock, timeline, operation->tick);

    model->observer.operation(model->observer.data, step, operation);
    if (conflicts->len && model->observer.conflicts)
        model->observer.conflicts(model->observer.data, (const struct conflict *)conflicts->data,
                                  conflicts->len);
    return operation;
}
