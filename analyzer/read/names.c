#include "analyzer/read/names.h"

#include "analyzer/base/compare.h"
#include "trace/names.h"

#include <string.h>

enum {
    ROOM_FOR_RANGES = 256 << 20, /* ever new names could otherwise fill the memory */
    RECENT_BITS = 12
};

/* A call's ranges: one name after the other, each with its NUL. */
struct nesting {
    const char *bytes;
    size_t size;
};

struct names {
    GPtrArray *given;              /* const struct trace_name *, by stamp */
    GPtrArray *texts;              /* of the same, as valid UTF-8; NULL if empty */
    guint applied;                 /* how many of them hold by now */
    struct table threads, streams; /* to a place in `given`, from 1 */

    /* Each ends in an empty name, and its id is its offset plus 1. A second pass writes the same again. */
    GString *nestings;
    size_t written;
    uint32_t latest, recent[1 << RECENT_BITS]; /* ids, the latter by hash */
    struct table lists;                        /* id to strings, for those that were asked for */
};

static int by_stamp(const void *left, const void *right)
{
    const struct trace_name *const *a = left, *const *b = right;

    return COMPARE((*a)->since, (*b)->since);
}

struct names *names_new(const struct definitions *definitions)
{
    struct names *names = g_new(struct names, 1);

    *names = (struct names){
        .given = g_ptr_array_new(),
        .texts = g_ptr_array_new_with_free_func(g_free),
        .threads = table_new(NULL),
        .streams = table_new(NULL),
        .nestings = g_string_new(NULL),
        .lists = table_new((GDestroyNotify)g_strfreev),
    };
    g_ptr_array_extend(names->given, definitions->of_type[TRACE_NAME], NULL, NULL);
    g_ptr_array_sort(names->given, by_stamp);
    g_ptr_array_set_size(names->given, (int)MIN(names->given->len, UINT16_MAX));
    for (guint i = 0; i < names->given->len; i++) {
        const struct trace_name *name = names->given->pdata[i];

        g_ptr_array_add(names->texts, *name->text ? g_utf8_make_valid(name->text, -1) : NULL);
    }
    return names;
}

void names_free(struct names *names)
{
    if (!names)
        return;
    g_ptr_array_unref(names->given);
    g_ptr_array_unref(names->texts);
    table_clear(&names->threads);
    table_clear(&names->streams);
    g_string_free(names->nestings, TRUE);
    table_clear(&names->lists);
    g_free(names);
}

static void apply_name(struct names *names, guint index)
{
    const struct trace_name *name = names->given->pdata[index];
    void *id = *name->text ? GUINT_TO_POINTER(index + 1) : NULL;

    if (name->kind == TRACE_NAME_THREAD)
        table_set(&names->threads, name->object, id);
    else if (name->kind == TRACE_NAME_STREAM && name->object > TRACE_STREAM_PER_THREAD)
        table_set(&names->streams, name->object, id);
}

static const struct trace_name *name_at(const struct names *names, guint index)
{
    return names->given->pdata[index];
}

void names_rewind(struct names *names)
{
    table_clear(&names->threads);
    table_clear(&names->streams);
    names->threads = table_new(NULL);
    names->streams = table_new(NULL);
    names->applied = names->written = names->latest = 0;
    memset(names->recent, 0, sizeof names->recent);

    /* A thread is often at work before its creator has named it. */
    for (guint i = names->given->len; i-- > 0;)
        if (name_at(names, i)->kind == TRACE_NAME_THREAD)
            apply_name(names, i);
}

/* Every payload that has a stream starts with it. */
static void name_thread_and_stream(struct names *names, struct call *call)
{
    enum trace_op op = call->head.record.op;

    while (names->applied < names->given->len && name_at(names, names->applied)->since < call->head.entry)
        apply_name(names, names->applied++);
    if (op == TRACE_OP_STREAM_CREATE)
        table_set(&names->streams, call->handles.stream, NULL);
    call->names.thread = GPOINTER_TO_UINT(table_get(&names->threads, call->head.thread));
    if (op != TRACE_OP_MEASURED)
        call->names.stream = GPOINTER_TO_UINT(table_get(&names->streams, call->handles.stream));
    if (op == TRACE_OP_THREAD_EXIT)
        table_set(&names->threads, call->head.thread, NULL);
}

/* Up to the first name that is empty or has no end. */
static struct nesting nesting_of(const struct trace_record *record)
{
    size_t stored = call_ranges_size(record);
    struct nesting nesting = {(const char *)record + trace_record_size(record) - stored, 0};

    for (size_t length; (length = strnlen(nesting.bytes + nesting.size, stored - nesting.size)) &&
                        nesting.size + length + 1 < stored;)
        nesting.size += length + 1;
    return nesting;
}

static bool is_nesting(const struct names *names, uint32_t id, struct nesting nesting)
{
    return id && id + nesting.size <= names->written && !names->nestings->str[id - 1 + nesting.size] &&
           memcmp(names->nestings->str + id - 1, nesting.bytes, nesting.size) == 0;
}

static uint32_t *recent_like(struct names *names, struct nesting nesting)
{
    uint64_t hash = 0;

    for (const char *name = nesting.bytes; name < nesting.bytes + nesting.size; name += strlen(name) + 1)
        hash = hash * 31 + g_str_hash(name);
    return &names->recent[hash_to_bits(hash, RECENT_BITS)];
}

static uint32_t add_nesting(struct names *names, struct nesting nesting)
{
    size_t start = names->written;

    if (start > ROOM_FOR_RANGES)
        return 0;
    g_string_overwrite_len(names->nestings, start, nesting.bytes, (gssize)nesting.size);
    g_string_overwrite_len(names->nestings, start + nesting.size, "", 1);
    names->written += nesting.size + 1;
    return start + 1;
}

static uint32_t ranges_id(struct names *names, const struct trace_record *record)
{
    struct nesting nesting = nesting_of(record);

    if (!nesting.size)
        return 0;
    if (!is_nesting(names, names->latest, nesting)) {
        uint32_t *recent = recent_like(names, nesting);

        if (!is_nesting(names, *recent, nesting))
            *recent = add_nesting(names, nesting);
        names->latest = *recent;
    }
    return names->latest;
}

void names_apply(struct names *names, struct call *call)
{
    if (names->given->len)
        name_thread_and_stream(names, call);
    if (call->head.flags & TRACE_CALL_IN_RANGES)
        call->names.ranges = ranges_id(names, call->record);
}

const char *names_text(const struct names *names, uint32_t id)
{
    return id ? names->texts->pdata[id - 1] : NULL;
}

const char *const *names_ranges(struct names *names, uint32_t id)
{
    if (id && !table_get(&names->lists, id)) {
        GPtrArray *list = g_ptr_array_new();

        for (const char *name = names->nestings->str + id - 1; *name; name += strlen(name) + 1)
            g_ptr_array_add(list, g_utf8_make_valid(name, -1));
        g_ptr_array_add(list, NULL);
        table_set(&names->lists, id, g_ptr_array_free(list, FALSE));
    }
    return table_get(&names->lists, id);
}
