/* What the decoders read from and write to. Nothing in the input is trusted. */
#ifndef PRELOAD_COMPRESSION_BYTES_H
#define PRELOAD_COMPRESSION_BYTES_H

#include "preload/util/base.h"

#include <string.h>

struct input {
    const uint8_t *at;
    size_t left;
};

struct output {
    uint8_t *bytes;
    size_t used, size;
};

/* Splits `size` bytes off the front. */
static inline bool take_bytes(struct input *input, size_t size, struct input *part)
{
    if (size > input->left)
        return false;
    *part = (struct input){input->at, size};
    input->at += size;
    input->left -= size;
    return true;
}

/* A little-endian number of up to 8 bytes. */
static inline bool take_number(struct input *input, size_t size, uint64_t *number)
{
    struct input part;

    *number = 0;
    if (!take_bytes(input, size, &part))
        return false;
    memcpy(number, part.at, size);
    return true;
}

static inline bool put_literals(struct output *output, struct input *input, size_t size)
{
    struct input part;

    if (size > output->size - output->used || !take_bytes(input, size, &part))
        return false;
    memcpy(output->bytes + output->used, part.at, size);
    output->used += size;
    return true;
}

/* A match that is longer than its distance repeats itself, so each pass can copy twice as much. */
static inline bool put_match(struct output *output, size_t distance, size_t size)
{
    if (!distance || distance > output->used || size > output->size - output->used)
        return false;

    uint8_t *target = output->bytes + output->used;
    const uint8_t *source = target - distance;

    output->used += size;
    for (; size > distance; distance *= 2) {
        memcpy(target, source, distance);
        target += distance;
        size -= distance;
    }
    memcpy(target, source, size);
    return true;
}

#endif
