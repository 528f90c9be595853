/* Reads a packed trace; packer.c writes one. */
#include "analyzer/read/call.h"
#include "analyzer/read/source.h"

#include <string.h>
#include <zstd.h>

enum {
    INPUT_SIZE = 1 << 17,
    LARGEST_ZSTD_WINDOW_LOG = 27,
    WINDOW_SIZE = 1 << 20 /* more than the largest record */
};

enum stream_state {
    STREAM_OPEN,
    STREAM_ENDED, /* and its checksum is right */
    STREAM_CUT,
    STREAM_CORRUPT,
};

struct packed_reader {
    struct trace_file *file;
    ZSTD_DCtx *zstd;
    enum stream_state state;
    uint64_t file_offset;
    ZSTD_inBuffer input;
    ZSTD_outBuffer window;
    size_t at; /* of the next record in the window */
    uint64_t entry, time;
    size_t times_count, times_used;
    unsigned char times[TRACE_TIMES_CALLS][TRACE_TIMES_PLANES];
    unsigned char compressed[INPUT_SIZE];
    uint64_t records[WINDOW_SIZE / sizeof(uint64_t)];
};

static void packed_rewind(void *state)
{
    struct packed_reader *reader = state;

    ZSTD_DCtx_reset(reader->zstd, ZSTD_reset_session_only);
    reader->state = STREAM_OPEN;
    reader->file_offset = sizeof(struct trace_header);
    reader->input = (ZSTD_inBuffer){.src = reader->compressed};
    reader->window = (ZSTD_outBuffer){.dst = reader->records, .size = WINDOW_SIZE};
    reader->at = reader->entry = reader->time = reader->times_count = reader->times_used = 0;
}

static void packed_close(void *state)
{
    struct packed_reader *reader = state;

    ZSTD_freeDCtx(reader->zstd);
    g_free(reader);
}

static void decompress_more(struct packed_reader *reader)
{
    size_t unread = reader->window.pos - reader->at;

    memmove(reader->records, (char *)reader->records + reader->at, unread);
    reader->window.pos = unread;
    reader->at = 0;
    if (reader->input.pos == reader->input.size) {
        reader->file->fraction_read = (float)reader->file_offset / (float)reader->file->size;
        reader->input.pos = 0;
        reader->input.size = read_at(reader->file, reader->file_offset, reader->compressed, INPUT_SIZE);
        reader->file_offset += reader->input.size;
    }

    size_t wanted = ZSTD_decompressStream(reader->zstd, &reader->window, &reader->input);
    if (ZSTD_isError(wanted))
        reader->state = STREAM_CORRUPT;
    else if (!wanted)
        reader->state = STREAM_ENDED;
    else if (!reader->input.size && reader->window.pos == unread)
        reader->state = STREAM_CUT;
}

static struct trace_record *peek(struct packed_reader *reader, size_t size)
{
    while (reader->window.pos - reader->at < size) {
        if (reader->state != STREAM_OPEN)
            return NULL;
        decompress_more(reader);
    }
    return (void *)((char *)reader->records + reader->at);
}

static bool load_times(struct packed_reader *reader, const struct trace_times *times)
{
    size_t count = times->count;

    if (count > TRACE_TIMES_CALLS ||
        sizeof *times + count * TRACE_TIMES_PLANES > trace_record_size(&times->record))
        return false;
    for (size_t call = 0; call < count; call++)
        for (size_t plane = 0; plane < TRACE_TIMES_PLANES; plane++)
            reader->times[call][plane] = times->planes[plane * count + call];
    reader->times_count = count;
    reader->times_used = 0;
    return true;
}

static bool restore_call(struct packed_reader *reader, struct trace_record *record)
{
    struct trace_call *call = (void *)record;
    uint64_t previous = reader->entry;

    if (trace_record_size(record) < sizeof *call)
        return false;
    if (reader->times_used < reader->times_count)
        memcpy(call_times(call), reader->times[reader->times_used++], TRACE_TIMES_PLANES);
    call->entry = reader->entry += call->entry;
    call->time = reader->time += call->time;
    return call->entry > previous && call_is_sound(record);
}

static const struct trace_record *next_record(struct packed_reader *reader)
{
    struct trace_record *record = peek(reader, sizeof *record);

    if (!record || reader->state == STREAM_CORRUPT || !(record = peek(reader, trace_record_size(record))))
        return NULL;
    if (!record->words || (record->type == TRACE_CALL && !restore_call(reader, record)) ||
        (record->type == TRACE_TIMES && !load_times(reader, (const void *)record))) {
        reader->state = STREAM_CORRUPT;
        return NULL;
    }
    reader->at += trace_record_size(record);
    return record;
}

static const struct trace_record *packed_next(void *state)
{
    const struct trace_record *record;

    while ((record = next_record(state)) && record->type != TRACE_CALL)
        continue;
    return record;
}

/* The checksum comes last, and no call may be believed before it: hence a whole pass. */
static void *packed_open(struct trace_file *file)
{
    struct packed_reader *reader = g_new(struct packed_reader, 1);
    bool has_end = false;

    reader->file = file;
    reader->zstd = ZSTD_createDCtx();
    ZSTD_DCtx_setParameter(reader->zstd, ZSTD_d_windowLogMax, LARGEST_ZSTD_WINDOW_LOG);
    packed_rewind(reader);
    for (const struct trace_record *record; (record = next_record(reader));) {
        has_end = record->type == TRACE_END;
        if (!has_end && !reader->entry && record->type != TRACE_TIMES &&
            !definitions_add(&file->definitions, record))
            reader->state = STREAM_CORRUPT;
    }
    if (reader->state == STREAM_CORRUPT) {
        packed_close(reader);
        return NULL;
    }
    file->facts.damaged = !has_end || reader->state == STREAM_CUT;
    return reader;
}

const struct source packed_source = {packed_open, packed_rewind, packed_next, packed_close};
