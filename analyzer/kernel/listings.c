#include "analyzer/kernel/listings.h"

#include "analyzer/kernel/nvdisasm.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

enum {
    MOST_KEPT_BYTES = 32 << 20
};

struct entry {
    pthread_mutex_t lock;
    char *listing; /* or NULL */
};

static pthread_mutex_t entries_lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *entries;
static atomic_size_t kept_bytes;

/* By the bytes themselves: one trace's word for a hash must not decide what another's kernels do. */
static struct entry *entry_for(unsigned architecture, const GByteArray *code)
{
    g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256, code->data, code->len);
    g_autofree char *key = g_strdup_printf("%u %s", architecture, digest);

    pthread_mutex_lock(&entries_lock);
    if (!entries)
        entries = g_hash_table_new(g_str_hash, g_str_equal);

    struct entry *entry = g_hash_table_lookup(entries, key);
    if (!entry) {
        entry = g_new(struct entry, 1);
        *entry = (struct entry){.lock = PTHREAD_MUTEX_INITIALIZER};
        g_hash_table_insert(entries, g_steal_pointer(&key), entry);
    }
    pthread_mutex_unlock(&entries_lock);
    return entry;
}

char *listing_of(const char *nvdisasm, unsigned architecture, const GByteArray *code, GError **error)
{
    struct entry *entry = entry_for(architecture, code);

    pthread_mutex_lock(&entry->lock);

    char *listing = g_strdup(entry->listing);
    bool has_room = kept_bytes < MOST_KEPT_BYTES;
    if (!listing && has_room) {
        listing = nvdisasm_run(nvdisasm, architecture, code->data, code->len, error);
        entry->listing = g_strdup(listing);
        kept_bytes += listing ? strlen(listing) : 0;
    }
    pthread_mutex_unlock(&entry->lock);
    /* Outside the lock: nobody should wait for a listing that will not be kept. */
    return listing || has_room ? listing : nvdisasm_run(nvdisasm, architecture, code->data, code->len, error);
}
