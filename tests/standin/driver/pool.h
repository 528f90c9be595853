// Handles are slots of a static array: a stale or foreign one can be told without touching it,
// and the one freed last is the next one given out, as on a GPU.
#ifndef STANDIN_DRIVER_POOL_H
#define STANDIN_DRIVER_POOL_H

#include <stdbool.h>
#include <stddef.h>

// The first member of every pooled object.
struct slot {
    bool live;
    void *owner;
    struct slot *next_free;
};

struct pool {
    void *slots;
    size_t slot_size, capacity, used;
    struct slot *free;
};

#define POOL(name, type, count)                                                                              \
    static type name##_slots[count];                                                                         \
    static struct pool name = {.slots = name##_slots, .slot_size = sizeof(type), .capacity = (count)}

// A zeroed object, or NULL if the pool is full.
void *pool_take(struct pool *pool, void *owner);
void pool_release(struct pool *pool, void *object);
void pool_release_owned(struct pool *pool, const void *owner);
bool pool_holds(const struct pool *pool, const void *handle);
// The owner's first live object after `previous`, which may be NULL.
void *pool_next_owned(const struct pool *pool, const void *owner, void *previous);

#endif
