/* Pointers by a 64-bit key. For lookups on every call: GHashTable takes several times as long. */
#ifndef ANALYZER_BASE_TABLE_H
#define ANALYZER_BASE_TABLE_H

#include "analyzer/base/hash.h"

#include <glib.h>

struct table_slot {
    uint64_t key;
    void *value; /* NULL if the slot is free */
};

/* Open addressing, at most half full. */
struct table {
    struct table_slot *slots;
    unsigned bits, count;
    GDestroyNotify free_value;
};

/* `free_value` may be NULL. */
struct table table_new(GDestroyNotify free_value);
void table_clear(struct table *table);

/* Frees the value that the key had. A value of NULL removes the key. */
void table_set(struct table *table, uint64_t key, void *value);
/* Removes the key, and hands its value over. */
void *table_take(struct table *table, uint64_t key);

static inline size_t table_capacity(const struct table *table)
{
    return (size_t)1 << table->bits;
}

static inline struct table_slot *table_slot_for(const struct table *table, uint64_t key)
{
    size_t at = hash_to_bits(key, table->bits);

    while (table->slots[at].key != key && table->slots[at].value)
        at = (at + 1) & (table_capacity(table) - 1);
    return &table->slots[at];
}

static inline void *table_get(const struct table *table, uint64_t key)
{
    return table_slot_for(table, key)->value;
}

#endif
