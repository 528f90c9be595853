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

static struct known {
    pthread_mutex_t lock;
    struct lane lane;
    struct slot *slots;
    size_t capacity, count;
} known = {.lock = PTHREAD_MUTEX_INITIALIZER, .lane.kind = TRACE_LANE_DEFINITIONS};

static uint32_t last_id[UINT8_MAX + 1];

/* A list that a fork finds whole at any moment. */
static struct kept {
    struct kept *newer;
    struct trace_definition definition[];
} * oldest_kept, **end_of_kept = &oldest_kept;
static size_t inherited_count;
static bool keeps_only_apis;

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
    bool has_id = last_id[type] < (short_id ? MOST_SHORT_IDS : MOST_IDS);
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
    *definition = (struct trace_definition){{.words = size / 8, .type = type}, ++last_id[type]};
    lane_commit(&known.lane, size);
}

static void keep(const struct trace_definition *definition, size_t size)
{
    struct kept *kept = calloc(1, sizeof *kept + size);

    if (!kept)
        return;
    memcpy(kept->definition, definition, size);
    store_release(end_of_kept, kept);
    end_of_kept = &kept->newer;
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
    if (type == TRACE_API || !load_relaxed(&keeps_only_apis))
        keep(definition, size);
    if (type == TRACE_CONTEXT)
        liveness_note_context(last_id[type], fixed);
    return last_id[type];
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

void define_keep_only_apis(void)
{
    store_relaxed(&keeps_only_apis, true);
}

/* Frees nothing: another of the parent's threads may have been halfway through a change. */
void define_reset(void)
{
    known = (struct known){.lock = PTHREAD_MUTEX_INITIALIZER, .lane.kind = TRACE_LANE_DEFINITIONS};
    for (size_t type = 0; type < ARRAY_SIZE(shares); type++)
        if (shares[type])
            *shares[type] = (struct share){.parts = shares[type]->parts, .flag = shares[type]->flag};
    inherited_count = 0;
    for (end_of_kept = &oldest_kept; *end_of_kept; end_of_kept = &(*end_of_kept)->newer)
        inherited_count++;
}

void define_inherited(void)
{
    pthread_mutex_lock(&known.lock);
    for (const struct kept *kept = oldest_kept; inherited_count; inherited_count--, kept = kept->newer) {
        size_t size = trace_record_size(&kept->definition->record);
        void *room = lane_reserve(&known.lane, size);

        if (room) {
            memcpy(room, kept->definition, size);
            lane_commit(&known.lane, size);
        }
    }
    pthread_mutex_unlock(&known.lock);
}

void define_library(enum trace_library_kind kind, uint32_t version, const char *path)
{
    struct trace_library library = {.kind = kind, .version = version};

    define(TRACE_LIBRARY, &library, sizeof library, path, strlen(path) + 1);
}
