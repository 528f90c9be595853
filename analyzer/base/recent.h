/* A table that keeps at least the last `capacity` keys that were inserted, and at most twice as many. */
#ifndef ANALYZER_BASE_RECENT_H
#define ANALYZER_BASE_RECENT_H

#include <glib.h>
#include <stdint.h>

struct recent {
    GHashTable *newer, *older;
    unsigned capacity;
};

/* `free_value` may be NULL. */
struct recent recent_new(unsigned capacity, GDestroyNotify free_value);
void recent_clear(struct recent *recent);

void recent_insert(struct recent *recent, uint64_t key, void *value);
void *recent_lookup(const struct recent *recent, uint64_t key);

#endif
