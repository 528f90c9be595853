#include "preload/compression/lz4.h"

enum {
    LONG_LENGTH = 15,
    SHORTEST_MATCH = 4
};

/* Continues a length that has filled its half of the token. */
static bool take_length(struct input *input, size_t *length)
{
    uint64_t more = *length == LONG_LENGTH ? UINT8_MAX : 0;

    for (; more == UINT8_MAX; *length += more)
        if (!take_number(input, 1, &more))
            return false;
    return true;
}

bool lz4_decode(struct input input, struct output output)
{
    for (uint64_t token, distance; take_number(&input, 1, &token);) {
        size_t literals = token >> 4, match = token & LONG_LENGTH;

        if (!take_length(&input, &literals) || !put_literals(&output, &input, literals))
            return false;
        if (output.used == output.size)
            return true;
        if (!take_number(&input, 2, &distance) || !take_length(&input, &match) ||
            !put_match(&output, distance, match + SHORTEST_MATCH))
            return false;
    }
    return false;
}
