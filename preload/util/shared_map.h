/* A map from words to small values, for all threads. Not for a forked child: it has a lock. */
#ifndef PRELOAD_UTIL_SHARED_MAP_H
#define PRELOAD_UTIL_SHARED_MAP_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct shared_map {
    pthread_mutex_t lock;
    size_t limit; /* of the entries */
    size_t count, bucket_count;
    struct item **buckets;
};

#define SHARED_MAP(most_entries)                                                                             \
    {                                                                                                        \
        .lock = PTHREAD_MUTEX_INITIALIZER, .limit = (most_entries)                                           \
    }

/* Copies the value in. If there is no room, the key is left without one. */
void shared_map_put(struct shared_map *map, uint64_t key, const void *value, size_t size);

/* Copies the value out, and returns its size; 0 if there is none, or if it does not fit. */
size_t shared_map_get(struct shared_map *map, uint64_t key, void *value, size_t capacity);

/* The value where it lies, or NULL. It stays there until the key is removed, or put with another size. */
void *shared_map_find(struct shared_map *map, uint64_t key);

void shared_map_remove(struct shared_map *map, uint64_t key);

#endif
