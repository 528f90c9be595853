/* Merges the chunks of a raw trace by entry stamp. Only chunks that span the present are in memory. */
#include "analyzer/read/call.h"
#include "analyzer/read/chunks.h"

struct cursor {
    uint64_t stamp; /* of the call at `at` */
    struct trace_chunk *chunk;
    size_t at, size;
};

struct raw_reader {
    struct trace_file *file;
    struct chunk_survey survey;
    guint activated;
    struct cursor *heap; /* the lowest stamp first */
    size_t heap_size;
    bool top_is_spent; /* its call was handed out, and stays valid until the next is asked for */
    uint64_t delivered;
};

static void *raw_open(struct trace_file *file)
{
    struct raw_reader *reader = g_new0(struct raw_reader, 1);

    reader->file = file;
    reader->survey = survey_chunks(file);
    reader->heap = g_new(struct cursor, reader->survey.chunks->len);
    return reader;
}

static void raw_rewind(void *state)
{
    struct raw_reader *reader = state;

    while (reader->heap_size)
        g_free(reader->heap[--reader->heap_size].chunk);
    reader->activated = 0;
    reader->top_is_spent = false;
    reader->delivered = 0;
}

static void raw_close(void *state)
{
    struct raw_reader *reader = state;

    raw_rewind(reader);
    g_array_unref(reader->survey.chunks);
    g_free(reader->heap);
    g_free(reader);
}

static const struct trace_record *record_under(const struct cursor *cursor)
{
    return (const void *)(cursor->chunk->records + cursor->at);
}

/* Checks again what the survey checked, since the file may have changed. */
static bool seek_call(struct cursor *cursor)
{
    const struct trace_record *record;

    while ((record = chunk_record(cursor->chunk, cursor->size, cursor->at)) && record->type != TRACE_CALL)
        cursor->at += trace_record_size(record);
    if (!record || !call_is_sound(record))
        return false;
    cursor->stamp = ((const struct trace_call *)record)->entry;
    return true;
}

static void push(struct raw_reader *reader, struct cursor cursor)
{
    size_t at = reader->heap_size++;

    for (; at && reader->heap[(at - 1) / 2].stamp > cursor.stamp; at = (at - 1) / 2)
        reader->heap[at] = reader->heap[(at - 1) / 2];
    reader->heap[at] = cursor;
}

static void advance_top(struct raw_reader *reader)
{
    struct cursor *heap = reader->heap, cursor = heap[0];
    size_t at = 0;

    cursor.at += trace_record_size(record_under(&cursor));
    if (!seek_call(&cursor)) {
        g_free(cursor.chunk);
        cursor = heap[--reader->heap_size];
    }
    for (size_t child; (child = 2 * at + 1) < reader->heap_size; at = child) {
        if (child + 1 < reader->heap_size && heap[child + 1].stamp < heap[child].stamp)
            child++;
        if (heap[child].stamp >= cursor.stamp)
            break;
        heap[at] = heap[child];
    }
    heap[at] = cursor;
}

/* A live recorder took a chunk back. That moves the horizon, unless calls past it are out already. */
static void note_lost_chunk(struct raw_reader *reader, const struct chunk_entry *entry)
{
    struct trace_facts *facts = &reader->file->facts;

    if (reader->delivered <= facts->header.horizon)
        refresh_horizon(reader->file);
    if (entry->first > facts->header.horizon) {
        facts->damaged = true;
        reader->survey.last_stamp = MIN(reader->survey.last_stamp, entry->first - 1);
    }
}

static void activate_due_chunks(struct raw_reader *reader)
{
    for (; reader->activated < reader->survey.chunks->len; reader->activated++) {
        const struct chunk_entry *entry =
            &g_array_index(reader->survey.chunks, struct chunk_entry, reader->activated);

        if (entry->first > (reader->heap_size ? reader->heap[0].stamp : reader->survey.last_stamp))
            return;

        struct cursor cursor = {.chunk = g_malloc(sizeof *cursor.chunk + entry->used)};
        cursor.size = chunk_load(reader->file, entry, cursor.chunk);
        reader->file->fraction_read = (float)reader->activated / (float)reader->survey.chunks->len;
        if (cursor.size < entry->used)
            note_lost_chunk(reader, entry);
        if (seek_call(&cursor))
            push(reader, cursor);
        else
            g_free(cursor.chunk);
    }
}

static const struct trace_record *raw_next(void *state)
{
    struct raw_reader *reader = state;
    const struct cursor *top = reader->heap;

    for (;;) {
        if (reader->top_is_spent)
            advance_top(reader);
        activate_due_chunks(reader);
        reader->top_is_spent = reader->heap_size && top->stamp <= reader->survey.last_stamp;
        if (!reader->top_is_spent)
            return NULL;

        uint64_t horizon = reader->file->facts.header.horizon;
        if (!is_expired(top->chunk->lane, (const void *)record_under(top), horizon) &&
            top->stamp > reader->delivered) {
            if (horizon && reader->delivered <= horizon && top->stamp > horizon)
                note_rewrites(reader->file);
            reader->delivered = top->stamp;
            return record_under(top);
        }
    }
}

const struct source raw_source = {raw_open, raw_rewind, raw_next, raw_close};
