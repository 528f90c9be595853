#include "preload/cuda/code/saved.h"

#include "preload/ring/ring.h"
#include "preload/state/define.h"
#include "trace/code.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    PIECE_SIZE = 4096, /* small, since a piece that does not fit wastes the rest of a chunk */
    /* Definitions are never recycled, so code may take only one part in this many of the ring. */
    RING_PARTS = 4
};

static struct {
    uint64_t *hashes;
    size_t count, capacity;
    uint64_t bytes;
} saved;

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

static bool read_through_proc(void *copy, const void *place, size_t size)
{
    int cancel_state = hold_cancellation();
    int memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    bool whole = memory >= 0 && pread(memory, copy, size, (off_t)place) == (ssize_t)size;
    if (memory >= 0)
        close(memory);
    allow_cancellation(cancel_state);
    return whole;
}

/* A sandbox may refuse either way. */
static bool read_without_fault(void *copy, const void *place, size_t size)
{
    struct iovec target = {copy, size}, source = {(void *)place, size};

    return process_vm_readv(getpid(), &target, 1, &source, 1, 0) == (ssize_t)size ||
           read_through_proc(copy, place, size);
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

bool save_code(const struct machine_code *code, const unsigned char *place)
{
    uint64_t cost = code->size + (code->size / PIECE_SIZE + 1) * sizeof(struct trace_code);

    if (is_saved(code->hash))
        return true;
    if (saved.bytes + cost > ring_size_limit() / RING_PARTS || !make_room())
        return false;

    unsigned char *bytes = malloc(code->size);
    bool written = bytes && read_without_fault(bytes, place, code->size) &&
                   cubin_code_hash(code, bytes) == code->hash && write_pieces(code, bytes);
    free(bytes);
    if (written) {
        saved.hashes[saved.count++] = code->hash;
        saved.bytes += cost;
    }
    return written;
}
