#include "analyzer/model/memory/access_history.h"

#include "analyzer/model/memory/accesses.h"
#include "analyzer/model/memory/conflicts.h"
#include "analyzer/model/memory/reach.h"

/* A region with more is crowded: until that work is done, accesses are placed without asking each user. */
enum {
    MOST_CONTESTING_USERS = 8,
    MOST_ORDERED_USERS = 64
};

/* Beyond so many, it is cheaper to place them than to pass over them again and again. */
enum {
    MOST_PASSED_OVER = 256
};

struct operation *pending_user_of(const struct region *region)
{
    struct operation *newest = region->crowd.tail ? region->crowd.tail->data : NULL;

    for (const struct region_user *user = region->users; user; user = user->next)
        if (user->newest && (!newest || user->newest->tick > newest->tick))
            newest = user->newest;
    return newest;
}

GPtrArray *pending_users_of(const struct region *region)
{
    GPtrArray *users = g_ptr_array_new();
    g_autoptr(GHashTable) timelines = region->crowd.head ? g_hash_table_new(NULL, NULL) : NULL;

    for (const GList *at = region->crowd.tail; at; at = at->prev)
        if (g_hash_table_add(timelines, ((const struct operation *)at->data)->timeline))
            g_ptr_array_add(users, at->data);
    for (const struct region_user *user = region->users; user; user = user->next)
        if (user->newest && !(timelines && g_hash_table_contains(timelines, user->timeline)))
            g_ptr_array_add(users, user->newest);
    return users;
}

static void unlist_touch(struct touch *touch)
{
    if (touch->link.data)
        g_queue_unlink(touch->user ? &touch->user->unplaced : &touch->region->crowd, &touch->link);
    touch->link.data = NULL;
}

static void list_touch(GQueue *list, struct operation *operation, struct touch *touch)
{
    touch->link.data = operation;
    g_queue_push_tail_link(list, &touch->link);
}

/* An access that a later one has replaced is not missed. */
static bool still_counts(const struct operation *operation, const struct touch *touch)
{
    for (unsigned i = 0; i < operation->access_count; i++)
        if (operation->accesses[i].region == touch->region && operation->accesses[i].in_tree)
            return true;
    return touch->user && touch->link.data;
}

void users_remove(const struct operation *operation, struct touch *touch)
{
    const struct timeline *timeline = operation->timeline;

    /* Otherwise its user tells of the loss, and only to operations that are not ordered after it. */
    if (operation->tick > timeline->done && (touch->region->crowd.head || timeline->closed) &&
        still_counts(operation, touch))
        touch->region->has_forgotten_uses = true;
    unlist_touch(touch);
    if (touch->user && touch->user->newest == operation)
        touch->user->newest = NULL;
}

static void place_touch(struct model *model, struct operation *operation, const struct touch *touch,
                        const struct clock *clock)
{
    resolve_accesses(model, operation);
    for (unsigned i = 0; i < operation->access_count; i++)
        if (operation->accesses[i].region == touch->region)
            place_access(&operation->accesses[i], clock, model->scratch_conflicts);
}

/* Places a rival's work after `known` that is within reach of `met`, newest first. False if room ran out. */
static bool place_rival(struct model *model, struct region_user *rival, tick known, const struct touch *met)
{
    unsigned passed_over = 0;

    for (GList *at = rival->unplaced.tail; at && ((struct operation *)at->data)->tick > known;) {
        struct operation *operation = at->data;
        struct touch *touch = (struct touch *)at;

        at = at->prev;
        if (met && passed_over < MOST_PASSED_OVER) {
            find_reach(model, operation, touch);
            if (touch->high <= met->low || met->high <= touch->low) {
                passed_over++;
                continue;
            }
        }
        if (model->pending_bytes > MOST_PENDING_BYTES + MOST_PENDING_BYTES / 4)
            return false;
        place_touch(model, operation, touch, NULL);
        unlist_touch(touch);
    }
    return true;
}

static void start_crowd(struct model *model, struct region *region)
{
    for (struct region_user *user = region->users; user; user = user->next)
        if (!place_rival(model, user, 0, NULL) || user->timeline->forgotten > user->timeline->done)
            region->has_forgotten_uses = true;
}

struct survey {
    struct region_user *own;
    unsigned others;
    bool is_contested;
};

/* Drops the users whose work is done, and places the accesses of those that `clock` does not cover. */
static struct survey survey_users(struct model *model, const struct operation *operation, struct touch *touch,
                                  const struct clock *clock)
{
    struct region *region = touch->region;
    struct survey survey = {0};

    for (struct region_user **link = &region->users, *user; (user = *link);) {
        if (user->timeline == operation->timeline) {
            survey.own = user;
        } else if (user->latest <= user->timeline->done) {
            *link = user->next;
            g_free(user);
            continue;
        } else {
            tick known = clock_knows(clock, user->timeline);

            survey.others++;
            if (user->latest > known && region_is_alive(region)) {
                survey.is_contested = true;
                find_reach(model, operation, touch);
                model->gaps.forgotten_conflicts +=
                    !place_rival(model, user, known, touch) || known < user->timeline->forgotten;
            }
        }
        link = &user->next;
    }
    return survey;
}

static struct region_user *new_user(struct region *region, struct timeline *timeline)
{
    struct region_user *user = g_new(struct region_user, 1);

    *user = (struct region_user){.next = region->users, .timeline = timeline};
    return region->users = user;
}

void users_add(struct model *model, struct operation *operation, struct touch *touch,
               const struct clock *clock)
{
    struct region *region = touch->region;

    model->gaps.forgotten_conflicts += region->has_forgotten_uses;
    if (!region->crowd.head || !region_is_alive(region)) {
        struct survey survey = survey_users(model, operation, touch, clock);

        if (survey.others < (survey.is_contested ? MOST_CONTESTING_USERS : MOST_ORDERED_USERS) ||
            !region_is_alive(region)) {
            touch->user = survey.own ? survey.own : new_user(region, operation->timeline);
            touch->user->latest = operation->tick;
            touch->user->newest = operation;
            if (survey.is_contested && may_meet_rival(operation, touch, clock))
                place_touch(model, operation, touch, clock);
            else
                list_touch(&touch->user->unplaced, operation, touch);
            return;
        }
        start_crowd(model, region);
    }
    list_touch(&region->crowd, operation, touch);
    place_touch(model, operation, touch, clock);
}
