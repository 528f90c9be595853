#include "analyzer/read/packer.h"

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
    size_t batched;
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

static void compress_batch(struct packer *packer, ZSTD_EndDirective directive)
{
    ZSTD_inBuffer input = {packer->batch, packer->batched, 0};
    size_t unflushed = 1;

    while (!packer->error && (directive == ZSTD_e_end ? unflushed : input.pos < input.size)) {
        ZSTD_outBuffer output = {packer->output, OUTPUT_SIZE, 0};

        unflushed = ZSTD_compressStream2(packer->zstd, &output, &input, directive);
        if (ZSTD_isError(unflushed))
            packer->error = ENOMEM;
        write_bytes(packer, output.dst, output.pos);
    }
    packer->batched = 0;
}

/* Gives the copy, which may be changed until the next record is added. */
static void *add_record(struct packer *packer, const struct trace_record *record)
{
    size_t size = trace_record_size(record);

    if (packer->batched + size > BATCH_SIZE)
        compress_batch(packer, ZSTD_e_continue);

    void *copy = memcpy((char *)packer->batch + packer->batched, record, size);
    packer->batched += size;
    return copy;
}

void packer_add_definition(struct packer *packer, const struct trace_definition *definition)
{
    add_record(packer, &definition->record);
}

/* As differences, stamps and times repeat, and so compress. */
void packer_add_calls(struct packer *packer, struct trace *trace)
{
    uint64_t entry = 0, time = 0;

    trace_rewind(trace);
    for (const struct call *call; !packer->error && (call = trace_next(trace));) {
        struct trace_call *copy = add_record(packer, call->record);

        copy->entry -= entry;
        copy->time -= time;
        entry = call->head.entry;
        time = call->head.time;
    }
}

int packer_finish(struct packer *packer, const struct trace_header *header)
{
    static const struct trace_definition end = {.record = {.words = 1, .type = TRACE_END}};
    struct trace_header packed = *header;

    packer_add_definition(packer, &end);
    compress_batch(packer, ZSTD_e_end);
    packed.flags |= TRACE_FILE_PACKED;
    packed.chunk_count = 0;
    packer->offset = 0;
    write_bytes(packer, &packed, sizeof packed);

    int error = packer->error;
    ZSTD_freeCCtx(packer->zstd);
    g_free(packer);
    return error;
}
