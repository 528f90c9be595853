/* The survey of a raw trace: which chunks hold calls, and up to which stamp none is missing. */
#ifndef ANALYZER_READ_CHUNKS_H
#define ANALYZER_READ_CHUNKS_H

#include "analyzer/read/source.h"

struct chunk_entry {
    uint32_t index;
    uint32_t lane;
    uint32_t used; /* sound bytes of records */
    uint64_t generation;
    uint64_t opened; /* its calls come after this stamp */
    uint64_t first;  /* the stamp of its first call, or 0 */
};

struct chunk_survey {
    GArray *chunks; /* struct chunk_entry with calls, by first stamp */
    uint64_t last_stamp;
};

/* Also loads the definitions, and sets `damaged`. */
struct chunk_survey survey_chunks(struct trace_file *file);

/* Reads at most `used` bytes of records and gives their number; 0 if the chunk has been reused. */
size_t chunk_load(const struct trace_file *file, const struct chunk_entry *entry, struct trace_chunk *chunk);

/* The record at `at`, if it lies wholly within the first `size` bytes of records. */
static inline const struct trace_record *chunk_record(const struct trace_chunk *chunk, size_t size, size_t at)
{
    const struct trace_record *record = (const void *)(chunk->records + at);

    if (at + sizeof *record > size || !record->words || !record->type)
        return NULL;
    return at + trace_record_size(record) <= size ? record : NULL;
}

/* A call that is still open stays, however old: it is where a hung thread is. */
static inline bool is_expired(enum trace_lane lane, const struct trace_call *call, uint64_t horizon)
{
    return call->entry <= horizon && lane != TRACE_LANE_STATE && call->span;
}

/* Once the old state has been read: sets TRACE_FILE_TORN if it did not stand still since the file was opened.
 */
void note_rewrites(struct trace_file *file);

/* Catches up with a recorder that still recycles chunks. */
void refresh_horizon(struct trace_file *file);

#endif
