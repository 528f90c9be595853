#include "preload/util/shared_map.h"

#include "preload/util/base.h"

#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_BUCKETS = 256
};

struct item {
    struct item *next;
    uint64_t key;
    size_t size;
    unsigned char value[];
};

/* Where the key's item is linked, or would be. The map must have buckets. */
HOT_CALL static struct item **link_of(const struct shared_map *map, uint64_t key)
{
    struct item **link = &map->buckets[hash_word(0, key) & (map->bucket_count - 1)];

    while (*link && unlikely((*link)->key != key))
        link = &(*link)->next;
    return link;
}

static struct item *find(const struct shared_map *map, uint64_t key)
{
    return likely(map->count) ? *link_of(map, key) : NULL;
}

static void discard(struct shared_map *map, struct item *entry)
{
    if (!entry)
        return;
    *link_of(map, entry->key) = entry->next;
    map->count--;
    free(entry);
}

static void insert(struct shared_map *map, struct item *entry)
{
    entry->next = NULL;
    *link_of(map, entry->key) = entry;
}

SELDOM static bool grow(struct shared_map *map)
{
    struct item **old = map->buckets;
    size_t old_count = map->bucket_count, count = old_count ? 2 * old_count : FEWEST_BUCKETS;

    struct item **buckets = calloc(count, sizeof *buckets);
    if (!buckets)
        return false;
    map->buckets = buckets;
    map->bucket_count = count;
    for (size_t i = 0; i < old_count; i++) {
        for (struct item *entry; (entry = old[i]);) {
            old[i] = entry->next;
            insert(map, entry);
        }
    }
    free(old);
    return true;
}

static struct item *add(struct shared_map *map, uint64_t key, size_t size)
{
    bool has_room = likely(map->count < map->limit) && (likely(map->count < map->bucket_count) || grow(map));
    struct item *entry = has_room ? malloc(sizeof *entry + size) : NULL;

    if (unlikely(!entry))
        return NULL;
    *entry = (struct item){.key = key, size};
    insert(map, entry);
    map->count++;
    return entry;
}

HOT_CALL void shared_map_put(struct shared_map *map, uint64_t key, const void *value, size_t size)
{
    pthread_mutex_lock(&map->lock);
    struct item *entry = find(map, key);
    if (!entry || entry->size != size) {
        discard(map, entry);
        entry = add(map, key, size);
    }
    if (entry)
        memcpy(entry->value, value, size);
    pthread_mutex_unlock(&map->lock);
}

size_t shared_map_get(struct shared_map *map, uint64_t key, void *value, size_t capacity)
{
    pthread_mutex_lock(&map->lock);
    const struct item *entry = find(map, key);
    size_t size = entry && entry->size <= capacity ? entry->size : 0;
    if (size)
        memcpy(value, entry->value, size);
    pthread_mutex_unlock(&map->lock);
    return size;
}

HOT_CALL void *shared_map_find(struct shared_map *map, uint64_t key)
{
    pthread_mutex_lock(&map->lock);
    struct item *entry = find(map, key);
    pthread_mutex_unlock(&map->lock);
    return entry ? entry->value : NULL;
}

HOT_CALL void shared_map_remove(struct shared_map *map, uint64_t key)
{
    pthread_mutex_lock(&map->lock);
    discard(map, find(map, key));
    pthread_mutex_unlock(&map->lock);
}
