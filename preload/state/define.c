#include "preload/state/define.h"

#include "preload/ring/ring.h"
#include "preload/state/liveness.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Definitions are never recycled, so their number is bounded. Calls and sites hold some ids in 16 bits. */
enum {
    MOST_SHORT_IDS = TRACE_SCRIPT_MODULE - 1,
    MOST_IDS = 1 << 20
};

/* Definitions that calls can do without get a share of the size limit. Code has one in cuda/code/saved.c. */
struct share {
    unsigned parts;            /* it is one part in so many */
    enum trace_file_flag flag; /* set once it is spent */
    uint64_t bytes;
    bool is_spent;
};

static struct share stacks = {.parts = 8, .flag = TRACE_FILE_STACKS_DROPPED},
                    kernels = {.parts = 16, .flag = TRACE_FILE_KERNELS_DROPPED}, measurements = {.parts = 16},
                    libraries = {.parts = 64}, names = {.parts = 64};

static struct share *const shares[UINT8_MAX + 1] = {
    [TRACE_STACK] = &stacks,
    [TRACE_MODULE] = &stacks,
    [TRACE_SCRIPT_FRAME] = &stacks,
    [TRACE_KERNEL] = &kernels,
    [TRACE_MEASUREMENT] = &measurements,
    [TRACE_LIBRARY] = &libraries,
    [TRACE_NAME] = &names,
};

struct slot {
    uint64_t hash;
    uint32_t id;
};

static struct {
    pthread_mutex_t lock;
    struct lane lane;
    struct slot *slots;
    size_t capacity, count;
    uint32_t last_id[UINT8_MAX + 1];
} known = {.lock = PTHREAD_MUTEX_INITIALIZER, .lane.kind = TRACE_LANE_DEFINITIONS};

static struct slot *find_slot(struct slot *slots, size_t capacity, uint64_t hash)
{
    size_t at = hash & (capacity - 1);

    while (slots[at].id && slots[at].hash != hash)
        at = (at + 1) & (capacity - 1);
    return &slots[at];
}

static bool make_room(void)
{
    if (known.count < known.capacity / 2)
        return true;

    size_t capacity = known.capacity ? known.capacity * 2 : 1024;
    struct slot *slots = calloc(capacity, sizeof *slots);
    if (!slots)
        return false;
    for (size_t i = 0; i < known.capacity; i++)
        if (known.slots[i].id)
            *find_slot(slots, capacity, known.slots[i].hash) = known.slots[i];
    free(known.slots);
    known.slots = slots;
    known.capacity = capacity;
    return true;
}

/* A spent share stays spent, so that no stack is written without its module or its frames. */
static bool is_admitted(enum trace_record_type type, size_t size)
{
    bool short_id = type == TRACE_API || type == TRACE_CONTEXT || type == TRACE_MODULE || type == TRACE_NAME;
    bool has_id = known.last_id[type] < (short_id ? MOST_SHORT_IDS : MOST_IDS);
    struct share *share = shares[type];

    if (!share)
        return has_id;
    share->is_spent |= !has_id || share->bytes + size > ring_size_limit() / share->parts;
    if (share->is_spent)
        ring_set_flag(share->flag);
    else
        share->bytes += size;
    return !share->is_spent;
}

static void commit_definition(struct trace_definition *definition, enum trace_record_type type, size_t size)
{
    *definition = (struct trace_definition){{.words = size / 8, .type = type}, ++known.last_id[type]};
    lane_commit(&known.lane, size);
}

static uint32_t write_definition(enum trace_record_type type, const void *fixed, size_t fixed_size,
                                 const void *tail, size_t tail_size)
{
    size_t size = trace_padded(fixed_size + tail_size);

    if (!is_admitted(type, size))
        return 0;

    struct trace_definition *definition = lane_reserve(&known.lane, size);
    if (!definition)
        return 0;
    memset(definition, 0, size);
    memcpy(definition, fixed, fixed_size);
    memcpy((char *)definition + fixed_size, tail, tail_size);
    commit_definition(definition, type, size);
    if (type == TRACE_CONTEXT)
        liveness_note_context(known.last_id[type], fixed);
    return known.last_id[type];
}

uint32_t define(enum trace_record_type type, const void *fixed, size_t fixed_size, const void *tail,
                size_t tail_size)
{
    uint64_t hash = hash_bytes(hash_bytes(hash_word(0, type), fixed, fixed_size), tail, tail_size);
    uint32_t id = 0;

    if (!ring_is_open())
        return 0;
    pthread_mutex_lock(&known.lock);
    if (make_room()) {
        struct slot *slot = find_slot(known.slots, known.capacity, hash);

        if (!slot->id) {
            *slot = (struct slot){hash, write_definition(type, fixed, fixed_size, tail, tail_size)};
            known.count += slot->id != 0;
        }
        id = slot->id;
    }
    pthread_mutex_unlock(&known.lock);
    /* There, id 0 has a meaning of its own. */
    if (!id && (type == TRACE_API || type == TRACE_CONTEXT))
        ring_stop("too many contexts or entry points");
    return id;
}

void *define_in_place(enum trace_record_type type, size_t size)
{
    pthread_mutex_lock(&known.lock);
    struct trace_definition *definition = lane_reserve(&known.lane, size);
    if (definition)
        commit_definition(memset(definition, 0, size), type, size);
    pthread_mutex_unlock(&known.lock);
    return definition;
}

void define_library(enum trace_library_kind kind, uint32_t version, const char *path)
{
    struct trace_library library = {.kind = kind, .version = version};

    define(TRACE_LIBRARY, &library, sizeof library, path, strlen(path) + 1);
}
