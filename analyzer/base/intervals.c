#include "analyzer/base/intervals.h"

#include <glib.h>

static uint32_t random_priority(const struct interval *node)
{
    uint64_t mixed = ((uintptr_t)node ^ node->start << 16) * UINT64_C(0x9e3779b97f4a7c15);

    return (mixed ^ mixed >> 29) * UINT64_C(0xbf58476d1ce4e5b9) >> 33;
}

/* A twin goes to the right. */
static int side_of(const struct interval *node, const struct interval *other)
{
    if (other->start != node->start)
        return other->start > node->start;
    return other->end != node->end ? other->end > node->end : other->owner >= node->owner;
}

static uint64_t furthest_below(const struct interval *node)
{
    uint64_t left = node->below[0] ? node->below[0]->furthest : 0;
    uint64_t right = node->below[1] ? node->below[1]->furthest : 0;

    return MAX(node->end, MAX(left, right));
}

static void outdate_summaries(struct interval *node)
{
    for (; node && node->is_summarized; node = node->above)
        node->is_summarized = false;
}

static struct interval **link_to(struct interval **root, const struct interval *node)
{
    return node->above ? &node->above->below[node->above->below[1] == node] : root;
}

static void attach(struct interval **link, struct interval *above, struct interval *node)
{
    *link = node;
    if (node)
        node->above = above;
}

static void rotate_up(struct interval **root, struct interval *node)
{
    struct interval *parent = node->above;
    int side = parent->below[1] == node;

    outdate_summaries(parent);
    node->is_summarized = false;
    attach(link_to(root, parent), parent->above, node);
    attach(&parent->below[side], parent, node->below[!side]);
    attach(&node->below[!side], node, parent);
    node->furthest = parent->furthest;
    parent->furthest = furthest_below(parent);
}

void intervals_insert(struct interval **root, struct interval *interval)
{
    struct interval **link = root, *above = NULL;

    for (; *link; link = &above->below[side_of(above, interval)]) {
        above = *link;
        above->furthest = MAX(above->furthest, interval->end);
    }
    outdate_summaries(above);
    interval->below[0] = interval->below[1] = NULL;
    interval->furthest = interval->end;
    interval->priority = random_priority(interval);
    interval->is_summarized = false;
    attach(link, above, interval);
    while (interval->above && interval->above->priority < interval->priority)
        rotate_up(root, interval);
}

void intervals_remove(struct interval **root, struct interval *interval)
{
    struct interval **below = interval->below;

    while (below[0] && below[1])
        rotate_up(root, below[below[1]->priority > below[0]->priority]);
    attach(link_to(root, interval), interval->above, below[!below[0]]);
    for (struct interval *node = interval->above; node && node->furthest == interval->end;
         node = node->above) {
        node->furthest = furthest_below(node);
        if (node->furthest == interval->end)
            break;
    }
}

void intervals_replace(struct interval **root, struct interval *old, struct interval *interval)
{
    *interval = *old;
    *link_to(root, old) = interval;
    for (int side = 0; side < 2; side++)
        attach(&interval->below[side], interval, old->below[side]);
    outdate_summaries(interval);
}

struct interval *intervals_twin(struct interval *root, const struct interval *interval)
{
    struct interval *twin = NULL;

    for (; root; root = root->below[side_of(root, interval)])
        if (intervals_are_twins(root, interval))
            twin = root;
    return twin;
}

static bool reaches(const struct interval *subtree, uint64_t start)
{
    return subtree && subtree->furthest > start;
}

/* If the first that ends after `start` begins too late, so do all that follow it. */
struct interval *intervals_first(struct interval *root, uint64_t start, uint64_t end)
{
    if (!reaches(root, start))
        return NULL;
    for (;;) {
        if (reaches(root->below[0], start))
            root = root->below[0];
        else if (root->start >= end)
            return NULL;
        else if (root->end > start)
            return root;
        else
            root = root->below[1];
    }
}

struct interval *intervals_next(struct interval *interval, uint64_t start, uint64_t end)
{
    do {
        if (reaches(interval->below[1], start))
            return intervals_first(interval->below[1], start, end);
        while (interval->above && interval->above->below[1] == interval)
            interval = interval->above;
        interval = interval->above;
        if (!interval || interval->start >= end)
            return NULL;
    } while (interval->end <= start);
    return interval;
}
