/* The descriptor that tensor copies go through. Its layout is undocumented: this is what the driver writes.
 */
#ifndef ANALYZER_KERNEL_SASS_TENSOR_MAP_H
#define ANALYZER_KERNEL_SASS_TENSOR_MAP_H

#include "analyzer/kernel/sass/lattice.h"

enum {
    TENSOR_MAP_BYTES = 64, /* the rest of a CUtensorMap is unused, and cuBLAS leaves it out */
    MOST_DIMENSIONS = 5,
};

struct tensor_map {
    uint64_t address;
    unsigned rank;
    bool has_plain_tiles; /* a copy moves every element of a box, and nothing else */
    struct dimension {
        uint64_t size, stride; /* in elements and bytes; the first stride is the size of an element */
        uint32_t box;
    } dimensions[MOST_DIMENSIONS];
};

/* False if the bytes are not a map whose extent can be told. */
bool tensor_map_decode(const unsigned char bytes[TENSOR_MAP_BYTES], struct tensor_map *map);

/* The bytes of the first `counts` elements along each dimension, from `start`. */
struct lattice tensor_map_part(const struct tensor_map *map, uint64_t start,
                               const uint64_t counts[MOST_DIMENSIONS]);

/* The whole tensor. */
struct lattice tensor_map_extent(const struct tensor_map *map);

#endif
