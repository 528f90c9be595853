#include "analyzer/read/packer.h"

#include "analyzer/read/call.h"
#include "trace/names.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

enum {
    COMPRESSION_LEVEL = 3,
    BATCH_SIZE = 1 << 20, /* more than the largest record */
    OUTPUT_SIZE = 1 << 17
};

struct packer {
    int fd;
    int error;
    off_t offset;
    ZSTD_CCtx *zstd;
    size_t batched, call_count;
    unsigned char times[TRACE_TIMES_PLANES][TRACE_TIMES_CALLS];
    uint64_t batch[BATCH_SIZE / sizeof(uint64_t)];
    unsigned char output[OUTPUT_SIZE];
};

struct packer *packer_new(int fd)
{
    struct packer *packer = g_new0(struct packer, 1);

    packer->fd = fd;
    packer->offset = sizeof(struct trace_header);
    packer->zstd = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_checksumFlag, 1);
    return packer;
}

static void write_bytes(struct packer *packer, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size && !packer->error;) {
        ssize_t count = pwrite(packer->fd, (const char *)bytes + done, size - done, packer->offset);

        if (count >= 0) {
            done += count;
            packer->offset += count;
        } else if (errno != EINTR) {
            packer->error = errno;
        }
    }
}

static void compress(struct packer *packer, const void *bytes, size_t size, ZSTD_EndDirective directive)
{
    ZSTD_inBuffer input = {bytes, size, 0};
    size_t unflushed = 1;

    while (!packer->error && (directive == ZSTD_e_continue ? input.pos < input.size : unflushed)) {
        ZSTD_outBuffer output = {packer->output, OUTPUT_SIZE, 0};

        unflushed = ZSTD_compressStream2(packer->zstd, &output, &input, directive);
        if (ZSTD_isError(unflushed))
            packer->error = ENOMEM;
        write_bytes(packer, output.dst, output.pos);
    }
}

void packer_add_definition(struct packer *packer, const struct trace_definition *definition)
{
    compress(packer, definition, trace_record_size(&definition->record), ZSTD_e_continue);
}

/* Flushing gives the times a block, and so an entropy table, of their own. */
static void compress_batch(struct packer *packer)
{
    static const unsigned char padding[8];
    size_t count = packer->call_count, size = sizeof(struct trace_times) + count * TRACE_TIMES_PLANES;
    struct trace_times times = {{.words = trace_padded(size) / 8, .type = TRACE_TIMES}, count};

    if (!count)
        return;
    compress(packer, &times, sizeof times, ZSTD_e_continue);
    for (size_t plane = 0; plane < TRACE_TIMES_PLANES; plane++)
        compress(packer, packer->times[plane], count, ZSTD_e_continue);
    compress(packer, padding, trace_padded(size) - size, ZSTD_e_flush);
    compress(packer, packer->batch, packer->batched, ZSTD_e_flush);
    packer->batched = packer->call_count = 0;
}

/* Gives the copy, which may be changed until the next call is added. */
static struct trace_call *add_call(struct packer *packer, const struct trace_record *record)
{
    size_t size = trace_record_size(record);

    if (packer->batched + size > BATCH_SIZE || packer->call_count == TRACE_TIMES_CALLS)
        compress_batch(packer);

    void *copy = memcpy((char *)packer->batch + packer->batched, record, size);
    packer->batched += size;
    return copy;
}

static void move_times(struct packer *packer, struct trace_call *call)
{
    unsigned char *bytes = call_times(call);

    for (size_t plane = 0; plane < TRACE_TIMES_PLANES; plane++)
        packer->times[plane][packer->call_count] = bytes[plane];
    packer->call_count++;
    memset(bytes, 0, TRACE_TIMES_PLANES);
}

static void drop_ranges_with_paths(struct packer *packer, struct trace_call *last_added)
{
    size_t size = call_ranges_size(&last_added->record);
    const char *end = (const char *)last_added + trace_record_size(&last_added->record);

    if (!memchr(end - size, '/', size))
        return;
    last_added->flags &= ~TRACE_CALL_IN_RANGES;
    last_added->record.words -= size / 8;
    packer->batched -= size;
}

/* As differences, stamps repeat and times are small, and so they compress. */
void packer_add_calls(struct packer *packer, struct trace *trace, const struct rewriter *scrubber)
{
    uint64_t entry = 0, time = 0;

    trace_rewind(trace);
    for (const struct call *call; !packer->error && (call = trace_next(trace));) {
        struct trace_call *copy =
            add_call(packer, scrubber ? scrubber->rewrite(scrubber->data, call) : call->record);

        if (scrubber)
            drop_ranges_with_paths(packer, copy);
        copy->entry -= entry;
        copy->time -= time;
        move_times(packer, copy);
        entry = call->head.entry;
        time = call->head.time;
    }
    compress_batch(packer);
}

int packer_finish(struct packer *packer, const struct trace_header *header)
{
    static const struct trace_definition end = {.record = {.words = 1, .type = TRACE_END}};
    struct trace_header packed = *header;

    compress(packer, &end, sizeof end, ZSTD_e_end);
    packed.version = TRACE_VERSION;
    packed.flags |= TRACE_FILE_PACKED;
    packed.chunk_count = 0;
    packer->offset = 0;
    write_bytes(packer, &packed, sizeof packed);

    int error = packer->error;
    ZSTD_freeCCtx(packer->zstd);
    g_free(packer);
    return error;
}
