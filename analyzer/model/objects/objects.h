/* Contexts, streams, events and threads. A handle that comes back names a new object. */
#ifndef ANALYZER_MODEL_OBJECTS_OBJECTS_H
#define ANALYZER_MODEL_OBJECTS_OBJECTS_H

#include "analyzer/model/objects/vector_clock.h"

enum lifetime_state {
    ALIVE,
    RELEASED, /* freed, unregistered or destroyed */
    RESET,    /* went down with its context */
};

/* What everything that a program makes has in common. */
struct lifetime {
    struct context *context; /* NULL if it belongs to none */
    struct site made, ended;
    bool maker_chose_device;
    enum lifetime_state state;
};

/* A destroyed object's place in the queue of those that are remembered. The link holds its handle. */
struct tombstone {
    GList link;
    GQueue *queue; /* NULL until it is destroyed */
};

/* Work that streams must wait for. Each notices a change by the version. */
struct barrier {
    struct clock clock;
    uint64_t version;
};

struct context {
    struct lifetime lifetime;
    unsigned number;
    int device;
    bool is_primary, sync_memops;
    struct context *parent; /* of a green context: the primary one, which owns its memory and events */
    GHashTable *peers;      /* contexts whose memory its kernels may use */
    struct stream *legacy;
    struct clock all;      /* of all its streams */
    struct clock blocking; /* of those that the legacy stream waits for */
    uint64_t legacy_version;
    struct barrier barrier; /* for all its streams */
};

enum stream_kind {
    STREAM_BLOCKING,
    STREAM_NON_BLOCKING,
    STREAM_LEGACY,
    STREAM_PER_THREAD,
};

/* What a report says of a stream, which may be gone by then. */
struct stream_label {
    struct context *context;
    unsigned number;
    enum stream_kind kind;
    const char *name;     /* the program's, or NULL */
    uint32_t first_stack; /* of the first call that queued anything on it, or 0 */
};

/* Where the stream's newest work stands to the last marker that the GPU reached in it. */
enum stream_progress {
    STREAM_BEFORE_LAST_MARKER,
    STREAM_AT_LAST_MARKER,
    STREAM_HELD, /* behind the next one */
};

struct stream {
    struct lifetime lifetime;
    struct stream_label label;
    struct timeline *timeline;
    struct clock clock;
    uint64_t legacy_version, barrier_version;
    bool has_unpublished; /* its clock has taken in work that its context's clocks may lack */
    bool may_have_lost_functions;
    enum stream_progress progress;
    struct tombstone tombstone;
};

struct event {
    struct lifetime lifetime;
    bool untimed, interprocess;
    bool history_known;  /* every record of it is in the trace */
    bool fires_at_start; /* of the kernel whose launch recorded it */
    struct moment recorded;
    const struct timeline *recorded_on;
    struct clock clock;
    struct clock_entry kernel; /* before whose end a programmatic record fires; else no timeline */
    struct tombstone tombstone;
};

/* The CPU's reads, in a row, of one byte that unfinished work writes. */
struct memory_poll {
    uint64_t address;
    uint32_t last_stack;
    unsigned reads;
    bool is_loop;
};

struct thread {
    uint32_t id;
    GPtrArray *default_streams; /* one for each context that it has used one in */
    struct memory_poll poll;
};

/* The legacy stream waits for such a stream, and it for the legacy stream. */
static inline bool is_blocking(const struct stream_label *stream)
{
    return stream->kind == STREAM_BLOCKING || stream->kind == STREAM_PER_THREAD;
}

/* Two threads' default streams count as one. */
static inline bool is_same_stream(const struct stream_label *a, const struct stream_label *b)
{
    return a->context == b->context && a->number == b->number && a->kind == b->kind;
}

static inline struct context *root_of(struct context *context)
{
    return context && context->parent ? context->parent : context;
}

static inline enum lifetime_state state_of(const struct lifetime *lifetime)
{
    return lifetime->state == ALIVE && lifetime->context && lifetime->context->lifetime.state != ALIVE
               ? RESET
               : lifetime->state;
}

/* The call that ended it, or its context. */
static inline const struct site *end_of(const struct lifetime *lifetime)
{
    return lifetime->state == ALIVE && lifetime->context ? &lifetime->context->lifetime.ended
                                                         : &lifetime->ended;
}

#endif
