#include "analyzer/read/chunks.h"

#include "analyzer/base/compare.h"
#include "analyzer/read/call.h"

struct surveyor {
    struct trace_file *file;
    struct trace_chunk *chunk; /* room for one */
    GArray *all;               /* struct chunk_entry, in file order */
    uint64_t last_stamp;
    uint64_t expired_calls; /* still in the file, but before the horizon */
};

static uint64_t chunk_offset(uint32_t index)
{
    return TRACE_HEADER_SIZE + (uint64_t)index * TRACE_CHUNK_SIZE;
}

static bool read_head(const struct trace_file *file, uint32_t index, struct trace_chunk *head)
{
    return read_at(file, chunk_offset(index), head, sizeof *head) == sizeof *head &&
           head->magic == TRACE_CHUNK_MAGIC && head->lane <= TRACE_LANE_DEFINITIONS &&
           head->used <= (head->lane == TRACE_LANE_FREE ? 0 : TRACE_CHUNK_CAPACITY);
}

/* The head is read last: a chunk's generation changes before its records do. */
size_t chunk_load(const struct trace_file *file, const struct chunk_entry *entry, struct trace_chunk *chunk)
{
    size_t size = read_at(file, chunk_offset(entry->index) + sizeof *chunk, chunk->records, entry->used);

    if (!read_head(file, entry->index, chunk) || chunk->generation != entry->generation)
        return 0;
    return MIN(size, chunk->used);
}

void refresh_horizon(struct trace_file *file)
{
    struct trace_header now, *header = &file->facts.header;

    if (read_at(file, 0, &now, sizeof now) == sizeof now && now.horizon > header->horizon) {
        header->horizon = now.horizon;
        header->lost_calls = MAX(header->lost_calls, now.lost_calls);
    }
}

void note_rewrites(struct trace_file *file)
{
    struct trace_header now, *header = &file->facts.header;

    if (header->rewrites % 2 ||
        (read_at(file, 0, &now, sizeof now) == sizeof now && now.rewrites != header->rewrites))
        header->flags |= TRACE_FILE_TORN;
}

static void stop_after(struct surveyor *surveyor, uint64_t stamp)
{
    surveyor->last_stamp = MIN(surveyor->last_stamp, stamp);
}

static void damage_after(struct surveyor *surveyor, uint64_t stamp)
{
    surveyor->file->facts.damaged = true;
    stop_after(surveyor, stamp);
}

/* Chunks past a bad one came into use later still, so they hold nothing that can be delivered. */
static void list_chunks(struct surveyor *surveyor)
{
    struct trace_chunk head;
    uint64_t opened = 0;

    for (uint32_t index = 0; index < surveyor->file->facts.header.chunk_count; index++) {
        if (!read_head(surveyor->file, index, &head)) {
            damage_after(surveyor, opened);
            return;
        }

        struct chunk_entry entry = {index, head.lane, head.used, head.generation, opened, 0};
        g_array_append_val(surveyor->all, entry);
        opened = head.next_opened;
    }
}

/* In a live file, calls made while the heads were being read are in some chunks and not in others. */
static void stop_before_growth(struct surveyor *surveyor, const struct chunk_entry *entry)
{
    struct trace_chunk head;
    struct trace_call call;

    if (!read_head(surveyor->file, entry->index, &head))
        return;
    if (head.next_opened && entry->index + 1 == surveyor->file->facts.header.chunk_count)
        stop_after(surveyor, head.next_opened);

    size_t known = head.generation == entry->generation ? entry->used : 0;
    uint64_t offset = chunk_offset(entry->index) + sizeof head + known;
    if (head.lane != TRACE_LANE_DEFINITIONS && head.used > known &&
        read_at(surveyor->file, offset, &call, sizeof call) == sizeof call &&
        call.entry > surveyor->file->facts.header.horizon)
        stop_after(surveyor, call.entry - 1);
}

static void load_definitions(struct surveyor *surveyor, const struct chunk_entry *entry)
{
    size_t size = chunk_load(surveyor->file, entry, surveyor->chunk), at = 0;
    const struct trace_record *record;

    while ((record = chunk_record(surveyor->chunk, size, at)) &&
           definitions_add(&surveyor->file->definitions, record))
        at += trace_record_size(record);
    if (at < entry->used)
        damage_after(surveyor, entry->opened);
}

static bool was_rewritten(const struct trace_chunk *now, const struct chunk_entry *entry)
{
    return now->generation != entry->generation || now->used < entry->used;
}

static void check_calls(struct surveyor *surveyor, struct chunk_entry *entry)
{
    size_t size = chunk_load(surveyor->file, entry, surveyor->chunk), at = 0;
    uint64_t last = 0, before_last = 0;

    for (const struct trace_record *record; (record = chunk_record(surveyor->chunk, size, at));
         at += trace_record_size(record)) {
        const struct trace_call *call = (const void *)record;

        if (record->type != TRACE_CALL)
            continue;
        if (!call_is_sound(record))
            break;
        if (call->entry <= last) {
            last = before_last; /* either stamp may be the wrong one */
            break;
        }
        before_last = last;
        last = call->entry;
        if (!entry->first)
            entry->first = last;
        if (is_expired(entry->lane, call, surveyor->file->facts.header.horizon))
            surveyor->expired_calls++;
    }
    if (at < entry->used && !was_rewritten(surveyor->chunk, entry))
        damage_after(surveyor, last ? last : entry->opened);
    entry->used = at;
}

static int by_generation(const void *a, const void *b)
{
    return COMPARE(((const struct chunk_entry *)a)->generation, ((const struct chunk_entry *)b)->generation);
}

static int by_first_stamp(const void *a, const void *b)
{
    return COMPARE(((const struct chunk_entry *)a)->first, ((const struct chunk_entry *)b)->first);
}

struct chunk_survey survey_chunks(struct trace_file *file)
{
    struct trace_chunk *chunk = g_malloc0(TRACE_CHUNK_SIZE);
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct chunk_entry));
    GArray *with_calls = g_array_new(false, false, sizeof(struct chunk_entry));
    struct surveyor surveyor = {file, chunk, all, UINT64_MAX, 0};

    list_chunks(&surveyor);
    refresh_horizon(file);
    for (guint i = 0; i < all->len; i++)
        stop_before_growth(&surveyor, &g_array_index(all, struct chunk_entry, i));

    g_array_sort(all, by_generation);
    for (guint i = 0; i < all->len; i++) {
        struct chunk_entry *entry = &g_array_index(all, struct chunk_entry, i);

        if (entry->lane == TRACE_LANE_DEFINITIONS)
            load_definitions(&surveyor, entry);
        else
            check_calls(&surveyor, entry);
        if (entry->first)
            g_array_append_val(with_calls, *entry);
    }
    g_free(chunk);
    g_array_sort(with_calls, by_first_stamp);
    file->facts.header.lost_calls += surveyor.expired_calls;
    refresh_horizon(file);
    return (struct chunk_survey){with_calls, surveyor.last_stamp};
}
