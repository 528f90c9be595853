#include "preload/cuda/code/saved.h"

#include "preload/ring/ring.h"
#include "preload/state/define.h"
#include "preload/util/safe_read.h"
#include "trace/code.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    PIECE_SIZE = 4096, /* small, since a piece that does not fit wastes the rest of a chunk */
    /* Definitions are never recycled, so code may take only one part in this many of the ring. */
    RING_PARTS = 4
};

static struct {
    pthread_mutex_t lock;
    uint64_t *hashes;
    size_t count, capacity;
    uint64_t bytes;
} saved = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool is_saved(uint64_t hash)
{
    for (size_t i = 0; i < saved.count; i++)
        if (saved.hashes[i] == hash)
            return true;
    return false;
}

static bool make_room(void)
{
    if (saved.count < saved.capacity)
        return true;

    size_t capacity = saved.capacity ? 2 * saved.capacity : 64;
    uint64_t *grown = realloc(saved.hashes, capacity * sizeof *grown);
    if (!grown)
        return false;
    saved.hashes = grown;
    saved.capacity = capacity;
    return true;
}

static bool write_pieces(const struct machine_code *code, const unsigned char *bytes)
{
    struct trace_code piece = {.hash = code->hash,
                               .architecture = code->architecture,
                               .parameter_base = code->parameter_base,
                               .total_size = code->size};

    for (; piece.offset < code->size; piece.offset += piece.size) {
        piece.size = code->size - piece.offset < PIECE_SIZE ? code->size - piece.offset : PIECE_SIZE;
        if (!define(TRACE_CODE, &piece, sizeof piece, bytes + piece.offset, piece.size))
            return false;
    }
    return true;
}

/* True if the trace holds the code now. */
static bool save_once(const struct machine_code *code, const unsigned char *image)
{
    uint64_t cost = code->size + (code->size / PIECE_SIZE + 1) * sizeof(struct trace_code);

    if (is_saved(code->hash))
        return true;
    if (!image || saved.bytes + cost > ring_size_limit() / RING_PARTS || !make_room())
        return false;

    unsigned char *bytes = safe_copy(image + code->offset, code->size);
    bool written = bytes && cubin_code_hash(code, bytes) == code->hash && write_pieces(code, bytes);
    free(bytes);
    if (written) {
        saved.hashes[saved.count++] = code->hash;
        saved.bytes += cost;
    }
    return written;
}

bool code_is_saved(const struct machine_code *code)
{
    pthread_mutex_lock(&saved.lock);
    bool is_there = is_saved(code->hash);
    pthread_mutex_unlock(&saved.lock);
    return is_there;
}

void save_code(const struct machine_code *code, const unsigned char *image, struct trace_kernel *kernel)
{
    pthread_mutex_lock(&saved.lock);
    if (save_once(code, image))
        kernel->code_hash = code->hash;
    pthread_mutex_unlock(&saved.lock);
    if (!code->triggers)
        kernel->flags |= TRACE_KERNEL_NO_TRIGGER;
    if (code->system_calls)
        kernel->flags |= TRACE_KERNEL_MAY_ASSERT;
}
