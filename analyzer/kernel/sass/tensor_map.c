#include "analyzer/kernel/sass/tensor_map.h"

#include <string.h>

enum {
    STRIDE_UNIT = 16,
    IM2COL_FLAG = 1,
};

struct encoded_map {
    uint64_t address;
    uint32_t format;
    uint32_t strides[MOST_DIMENSIONS - 1];
    uint32_t stride_tops;
    uint32_t last_indexes[MOST_DIMENSIONS];
    uint16_t steps;
    uint8_t reserved;
    uint8_t last_in_box[MOST_DIMENSIONS];
};

G_STATIC_ASSERT(sizeof(struct encoded_map) == TENSOR_MAP_BYTES);

static unsigned field(uint32_t word, unsigned first, unsigned count)
{
    return word >> first & ((1U << count) - 1);
}

bool tensor_map_decode(const unsigned char bytes[TENSOR_MAP_BYTES], struct tensor_map *map)
{
    /* As ptxas encodes tensormap.replace. Higher numbers are for types of less than a byte. */
    static const uint8_t element_sizes[] = {1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2};
    struct encoded_map encoded;

    memcpy(&encoded, bytes, sizeof encoded);

    unsigned type = field(encoded.format, 7, 4), interleave = field(encoded.format, 11, 2);
    *map = (struct tensor_map){
        .address = encoded.address,
        .rank = field(encoded.format, 4, 3) + 1,
        .has_plain_tiles = !(encoded.format & IM2COL_FLAG),
    };
    if (map->rank > MOST_DIMENSIONS || interleave || type >= sizeof element_sizes)
        return false;
    for (unsigned i = 0; i < map->rank; i++) {
        struct dimension *dimension = &map->dimensions[i];
        uint64_t top = i ? field(encoded.stride_tops, 4 * (i - 1), 4) : 0;

        *dimension = (struct dimension){
            .size = (uint64_t)encoded.last_indexes[i] + 1,
            .stride = i ? (top << 32 | encoded.strides[i - 1]) * STRIDE_UNIT : element_sizes[type],
            .box = encoded.last_in_box[i] + 1,
        };
        if (dimension->stride && dimension->size - 1 > FARTHEST / dimension->stride)
            return false;
        map->has_plain_tiles &= dimension->box == 1 || !field(encoded.steps, 3 * i, 3);
    }
    return true;
}

struct lattice tensor_map_part(const struct tensor_map *map, uint64_t start,
                               const uint64_t counts[MOST_DIMENSIONS])
{
    struct lattice part = {.start = start, .width = map->dimensions[0].stride};

    for (unsigned i = 0; i < map->rank; i++)
        lattice_repeat(&part, (int64_t)map->dimensions[i].stride, counts[i]);
    return part;
}

struct lattice tensor_map_extent(const struct tensor_map *map)
{
    uint64_t sizes[MOST_DIMENSIONS];

    for (unsigned i = 0; i < MOST_DIMENSIONS; i++)
        sizes[i] = map->dimensions[i].size;
    return tensor_map_part(map, map->address, sizes);
}
