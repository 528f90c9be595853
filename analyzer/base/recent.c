#include "analyzer/base/recent.h"

struct recent recent_new(unsigned capacity, GDestroyNotify free_value)
{
    return (struct recent){g_hash_table_new_full(NULL, NULL, NULL, free_value),
                           g_hash_table_new_full(NULL, NULL, NULL, free_value), capacity};
}

void recent_clear(struct recent *recent)
{
    g_hash_table_unref(recent->newer);
    g_hash_table_unref(recent->older);
}

void recent_insert(struct recent *recent, uint64_t key, void *value)
{
    if (g_hash_table_size(recent->newer) == recent->capacity) {
        GHashTable *emptied = recent->older;

        g_hash_table_remove_all(emptied);
        recent->older = recent->newer;
        recent->newer = emptied;
    }
    g_hash_table_insert(recent->newer, (void *)key, value);
}

void *recent_lookup(const struct recent *recent, uint64_t key)
{
    void *value = g_hash_table_lookup(recent->newer, (void *)key);

    return value ? value : g_hash_table_lookup(recent->older, (void *)key);
}
