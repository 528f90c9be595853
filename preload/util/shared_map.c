#include "preload/util/shared_map.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct item {
    uint64_t key;
    size_t size;
    unsigned char value[];
};

static int by_key(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

    return (a > b) - (a < b);
}

static struct item *find(struct shared_map *map, uint64_t key)
{
    if (map->recent && map->recent->key == key)
        return map->recent;

    struct item **node = tfind(&key, &map->root, by_key);
    return node ? map->recent = *node : NULL;
}

static void discard(struct shared_map *map, struct item *entry)
{
    if (!entry)
        return;
    tdelete(entry, &map->root, by_key);
    map->count--;
    map->recent = NULL;
    free(entry);
}

static struct item *add(struct shared_map *map, uint64_t key, size_t size)
{
    struct item *entry = map->count < map->limit ? malloc(sizeof *entry + size) : NULL;

    if (!entry)
        return NULL;
    *entry = (struct item){key, size};
    if (!tsearch(entry, &map->root, by_key)) {
        free(entry);
        return NULL;
    }
    map->count++;
    return map->recent = entry;
}

void shared_map_put(struct shared_map *map, uint64_t key, const void *value, size_t size)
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

void shared_map_remove(struct shared_map *map, uint64_t key)
{
    pthread_mutex_lock(&map->lock);
    discard(map, find(map, key));
    pthread_mutex_unlock(&map->lock);
}
