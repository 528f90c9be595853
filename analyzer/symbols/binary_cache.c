#include "analyzer/symbols/binary_cache.h"

#include <pthread.h>

enum {
    /* More than the stacks of one program pass through. A test suite has far more programs. */
    MOST_IDLE_BINARIES = 48
};

struct shared_binary {
    struct binary_cache *cache;
    GBytes *key;
    unsigned users;
    GList idle; /* its link in the cache's list, while it has no users */

    pthread_mutex_t lock; /* libdw allows one thread at a time */
    struct binary *binary;
    GHashTable *locations; /* by address */
};

struct binary_cache {
    pthread_mutex_t lock;
    GHashTable *binaries;
    GQueue idle; /* longest unused first */
};

static void free_binary(void *data)
{
    struct shared_binary *shared = data;

    g_hash_table_unref(shared->locations);
    binary_close(shared->binary);
    g_bytes_unref(shared->key);
    g_free(shared);
}

struct binary_cache *binary_cache_new(void)
{
    struct binary_cache cache = {PTHREAD_MUTEX_INITIALIZER,
                                 .binaries =
                                     g_hash_table_new_full(g_bytes_hash, g_bytes_equal, NULL, free_binary)};

    return g_memdup2(&cache, sizeof cache);
}

void binary_cache_free(struct binary_cache *cache)
{
    g_hash_table_unref(cache->binaries);
    g_free(cache);
}

static GBytes *key_of(const struct trace_module *module)
{
    GString *key = g_string_new(module->path);

    g_string_append_len(g_string_append_c(key, '\0'), (const char *)module->build_id, module->build_id_size);
    return g_string_free_to_bytes(key);
}

struct shared_binary *binary_cache_take(struct binary_cache *cache, const struct trace_module *module,
                                        const struct folders *folders)
{
    g_autoptr(GBytes) key = key_of(module);

    pthread_mutex_lock(&cache->lock);
    struct shared_binary *shared = g_hash_table_lookup(cache->binaries, key);

    if (!shared) {
        shared = g_new(struct shared_binary, 1);
        *shared = (struct shared_binary){
            cache, g_bytes_ref(key), .idle.data = shared, .lock = PTHREAD_MUTEX_INITIALIZER,
            .locations = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
        g_hash_table_insert(cache->binaries, shared->key, shared);
    } else if (!shared->users) {
        g_queue_unlink(&cache->idle, &shared->idle);
    }
    shared->users++;
    pthread_mutex_unlock(&cache->lock);

    pthread_mutex_lock(&shared->lock);
    if (!shared->binary)
        shared->binary = binary_open(module, folders);
    pthread_mutex_unlock(&shared->lock);
    return shared;
}

void shared_binary_release(struct shared_binary *shared)
{
    struct binary_cache *cache = shared->cache;

    pthread_mutex_lock(&cache->lock);
    if (!--shared->users)
        g_queue_push_tail_link(&cache->idle, &shared->idle);
    if (cache->idle.length > MOST_IDLE_BINARIES)
        g_hash_table_remove(cache->binaries,
                            ((struct shared_binary *)g_queue_pop_head_link(&cache->idle)->data)->key);
    pthread_mutex_unlock(&cache->lock);
}

enum binary_state shared_binary_state(const struct shared_binary *shared)
{
    return binary_state(shared->binary);
}

const GArray *shared_binary_locate(struct shared_binary *shared, uint64_t address)
{
    pthread_mutex_lock(&shared->lock);
    GArray *locations = g_hash_table_lookup(shared->locations, GSIZE_TO_POINTER(address));

    if (!locations) {
        locations = binary_locate(shared->binary, address);
        g_hash_table_insert(shared->locations, GSIZE_TO_POINTER(address), locations);
    }
    pthread_mutex_unlock(&shared->lock);
    return locations;
}
