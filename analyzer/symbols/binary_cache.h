/* Opens each binary once, for all the traces that name it. Threads may share a cache. */
#ifndef ANALYZER_SYMBOLS_BINARY_CACHE_H
#define ANALYZER_SYMBOLS_BINARY_CACHE_H

#include "analyzer/symbols/binary.h"

struct binary_cache;
struct shared_binary;

struct binary_cache *binary_cache_new(void);
void binary_cache_free(struct binary_cache *cache);

/* Every use of one cache gives the same `folders`. */
struct shared_binary *binary_cache_take(struct binary_cache *cache, const struct trace_module *module,
                                        const struct folders *folders);
void shared_binary_release(struct shared_binary *shared);

enum binary_state shared_binary_state(const struct shared_binary *shared);

/* As binary_locate, but the result lasts until the binary is released. */
const GArray *shared_binary_locate(struct shared_binary *shared, uint64_t address);

#endif
