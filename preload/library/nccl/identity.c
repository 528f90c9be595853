#include "preload/library/nccl/identity.h"

#include "preload/util/base.h"
#include "preload/util/shared_map.h"

#include <string.h>

static uint64_t rotated(uint64_t word, unsigned bits)
{
    return word << bits | word >> (64 - bits);
}

/* SipHash's round function. */
static void stir(uint64_t v[4], unsigned rounds)
{
    while (rounds--) {
        v[0] += v[1];
        v[2] += v[3];
        v[1] = rotated(v[1], 13) ^ v[0];
        v[3] = rotated(v[3], 16) ^ v[2];
        v[0] = rotated(v[0], 32) + v[3];
        v[2] += v[1];
        v[1] = rotated(v[1], 17) ^ v[2];
        v[3] = rotated(v[3], 21) ^ v[0];
        v[2] = rotated(v[2], 32);
    }
}

/* The result keeps a quarter of the state, which leaves nothing to undo the rounds from. */
uint64_t identity_of_unique_id(const struct unique_id *id)
{
    uint64_t v[4] = {hash_word(0, 1), hash_word(0, 2), hash_word(0, 3), hash_word(0, 4)}, word;

    for (size_t at = 0; at < sizeof id->bytes; at += sizeof word) {
        memcpy(&word, id->bytes + at, sizeof word);
        v[3] ^= word;
        stir(v, 2);
        v[0] ^= word;
    }
    stir(v, 4);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}

uint64_t identity_of_next_use(uint64_t identity, uint32_t rank)
{
    static struct shared_map uses = SHARED_MAP(1 << 17);
    uint64_t key = hash_word(identity, rank), count = 0;

    shared_map_get(&uses, key, &count, sizeof count);
    count++;
    shared_map_put(&uses, key, &count, sizeof count);
    return hash_word(identity, count);
}
