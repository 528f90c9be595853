#include "analyzer/base/intervals.h"

static uint64_t priority(const struct interval *node)
{
    uint64_t mixed = (uintptr_t)node * UINT64_C(0x9e3779b97f4a7c15);

    return (mixed ^ mixed >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
}

/* Addresses break ties, so that a node can be found again. */
static int side_of(const struct interval *node, const struct interval *other)
{
    return other->start != node->start ? other->start > node->start : (uintptr_t)other > (uintptr_t)node;
}

static struct interval *updated(struct interval *node)
{
    node->furthest = node->end;
    for (int side = 0; side < 2; side++)
        if (node->below[side])
            node->furthest = MAX(node->furthest, node->below[side]->furthest);
    return node;
}

static struct interval *with(struct interval *node, struct interval *added)
{
    if (!node)
        return updated(added);

    int side = side_of(node, added);
    struct interval *child = node->below[side] = with(node->below[side], added);
    if (priority(child) <= priority(node))
        return updated(node);
    node->below[side] = child->below[!side];
    child->below[!side] = updated(node);
    return updated(child);
}

static struct interval *joined(struct interval *left, struct interval *right)
{
    if (!left || !right)
        return left ? left : right;
    if (priority(left) > priority(right)) {
        left->below[1] = joined(left->below[1], right);
        return updated(left);
    }
    right->below[0] = joined(left, right->below[0]);
    return updated(right);
}

static struct interval *without(struct interval *node, const struct interval *removed)
{
    if (node == removed)
        return joined(node->below[0], node->below[1]);

    int side = side_of(node, removed);
    node->below[side] = without(node->below[side], removed);
    return updated(node);
}

void intervals_insert(struct interval **root, struct interval *interval)
{
    interval->below[0] = interval->below[1] = NULL;
    *root = with(*root, interval);
}

void intervals_remove(struct interval **root, struct interval *interval)
{
    *root = without(*root, interval);
}

void intervals_find(struct interval *root, uint64_t start, uint64_t end, GPtrArray *found)
{
    for (; root && root->furthest > start; root = root->below[1]) {
        intervals_find(root->below[0], start, end, found);
        if (root->start >= end)
            return;
        if (root->end > start)
            g_ptr_array_add(found, root);
    }
}
