#include "pool.h"

#include <stdint.h>
#include <string.h>

void *pool_take(struct pool *pool, void *owner)
{
    struct slot *slot = pool->free;
    if (slot)
        pool->free = slot->next_free;
    else if (pool->used < pool->capacity)
        slot = (struct slot *)((char *)pool->slots + pool->used++ * pool->slot_size);
    else
        return NULL;
    memset(slot, 0, pool->slot_size);
    slot->live = true;
    slot->owner = owner;
    return slot;
}

void pool_release(struct pool *pool, void *object)
{
    struct slot *slot = object;
    slot->live = false;
    slot->next_free = pool->free;
    pool->free = slot;
}

void pool_release_owned(struct pool *pool, const void *owner)
{
    for (void *object = NULL; (object = pool_next_owned(pool, owner, object));)
        pool_release(pool, object);
}

bool pool_holds(const struct pool *pool, const void *handle)
{
    size_t offset = (uintptr_t)handle - (uintptr_t)pool->slots;
    return handle && offset < pool->used * pool->slot_size && offset % pool->slot_size == 0 &&
           ((const struct slot *)handle)->live;
}

void *pool_next_owned(const struct pool *pool, const void *owner, void *previous)
{
    char *end = (char *)pool->slots + pool->used * pool->slot_size;
    for (char *at = previous ? (char *)previous + pool->slot_size : pool->slots; at < end;
         at += pool->slot_size) {
        struct slot *slot = (struct slot *)at;
        if (slot->live && slot->owner == owner)
            return slot;
    }
    return NULL;
}
