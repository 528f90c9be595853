#include "preload/nvtx/open_ranges.h"

#include "preload/nvtx/text.h"
#include "preload/state/thread.h"
#include "trace/names.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_OPEN = 64,
    MOST_STARTED = 16, /* by one thread; past that its oldest is forgotten */
    STARTED_SLOTS = 4096,
    SLOTS_TRIED = 64,
    NOT_TRACKED = -1
};

struct range {
    const void *domain;
    uint64_t id; /* 0 if it was pushed */
    size_t size; /* of the name with its NUL; 0 without a name */
    char name[NAME_SIZE];
};

struct ranges {
    bool is_encoded;
    uint64_t foreign_ends; /* as last seen */
    size_t encoded_size;
    char encoded[LARGEST_ENCODING];
    size_t count;
    size_t too_deep; /* pushes that found no room */
    struct range open[MOST_OPEN];
};

/* The ids of the started ranges that have not ended, each in the slot that it selects. */
static uint64_t started[STARTED_SLOTS];
static uint64_t last_id;
/* Counts the ranges that were ended by another thread than their own. */
static uint64_t foreign_ends __attribute__((aligned(64)));

static pthread_key_t exit_key;
static bool has_exit_key;

static bool replace_started(uint64_t id, uint64_t expected, uint64_t value)
{
    return __atomic_compare_exchange_n(&started[id % STARTED_SLOTS], &expected, value, false,
                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

static void close_range(struct ranges *ranges, struct range *range)
{
    if (range->id)
        replace_started(range->id, range->id, 0);
    if (range != &ranges->open[--ranges->count])
        memmove(range, range + 1, (&ranges->open[ranges->count] - range) * sizeof *range);
    ranges->is_encoded = false;
}

static void free_ranges(void *value)
{
    struct ranges *ranges = value;

    while (ranges->count)
        close_range(ranges, &ranges->open[ranges->count - 1]);
    self.ranges = NULL;
    free(ranges);
}

static void make_exit_key(void)
{
    store_release(&has_exit_key, pthread_key_create(&exit_key, free_ranges) == 0);
}

static struct ranges *own_ranges(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    if (unlikely(!self.ranges)) {
        int saved_errno = errno;

        pthread_once(&once, make_exit_key);
        if (load_acquire(&has_exit_key) && (self.ranges = calloc(1, sizeof *self.ranges)))
            pthread_setspecific(exit_key, self.ranges);
        errno = saved_errno;
    }
    return self.ranges;
}

static void close_ended_elsewhere(struct ranges *ranges)
{
    uint64_t count = load_acquire(&foreign_ends);

    if (likely(ranges->foreign_ends == count))
        return;
    ranges->foreign_ends = count;
    for (struct range *range = ranges->open + ranges->count; range-- > ranges->open;)
        if (range->id && load_relaxed(&started[range->id % STARTED_SLOTS]) != range->id)
            close_range(ranges, range);
}

static void open_range(struct ranges *ranges, const void *domain, uint64_t id, const char *name)
{
    struct range *range = &ranges->open[ranges->count++];
    size_t length = name_copy(range->name, name);

    range->domain = domain;
    range->id = id;
    range->size = length ? length + 1 : 0;
    ranges->is_encoded = false;
}

static bool was_pushed_in(const struct range *range, const void *domain)
{
    return !range->id && range->domain == domain;
}

static int depth_in(const struct ranges *ranges, const void *domain)
{
    size_t depth = ranges->too_deep;

    for (size_t i = 0; i < ranges->count; i++)
        depth += was_pushed_in(&ranges->open[i], domain);
    return (int)(depth & INT32_MAX);
}

int ranges_push(const void *domain, const char *name)
{
    struct ranges *ranges = own_ranges();

    if (!ranges)
        return NOT_TRACKED;

    int depth = depth_in(ranges, domain);
    if (ranges->too_deep || ranges->count == MOST_OPEN) {
        ranges->too_deep++;
        ranges->is_encoded = false;
    } else {
        open_range(ranges, domain, 0, name);
    }
    return depth;
}

int ranges_pop(const void *domain)
{
    struct ranges *ranges = self.ranges;

    if (!ranges)
        return NOT_TRACKED;
    if (ranges->too_deep) {
        ranges->too_deep--;
        ranges->is_encoded = false;
        return depth_in(ranges, domain);
    }
    for (struct range *range = ranges->open + ranges->count; range-- > ranges->open;) {
        if (was_pushed_in(range, domain)) {
            close_range(ranges, range);
            return depth_in(ranges, domain);
        }
    }
    return NOT_TRACKED;
}

static bool make_room_to_start(struct ranges *ranges)
{
    struct range *oldest = NULL;
    size_t count = 0;

    close_ended_elsewhere(ranges);
    for (struct range *range = ranges->open + ranges->count; range-- > ranges->open;) {
        if (range->id) {
            oldest = range;
            count++;
        }
    }
    if (count == MOST_STARTED)
        close_range(ranges, oldest);
    return ranges->count < MOST_OPEN;
}

uint64_t ranges_start(const char *name)
{
    struct ranges *ranges = own_ranges();
    bool has_room = ranges && make_room_to_start(ranges);

    for (int tries = 1;; tries++) {
        uint64_t id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);

        if (!has_room || tries > SLOTS_TRIED)
            return id;
        if (replace_started(id, 0, id)) {
            open_range(ranges, NULL, id, name);
            return id;
        }
    }
}

void ranges_end(uint64_t id)
{
    struct ranges *ranges = self.ranges;

    if (!id)
        return;
    for (size_t i = 0; ranges && i < ranges->count; i++) {
        if (ranges->open[i].id == id) {
            close_range(ranges, &ranges->open[i]);
            return;
        }
    }
    if (replace_started(id, id, 0))
        __atomic_add_fetch(&foreign_ends, 1, __ATOMIC_RELEASE);
}

/* The outermost range is always kept. Gives the first of the others that fits, counting from the inside. */
static size_t first_inner_kept(const struct ranges *ranges)
{
    size_t room = LARGEST_ENCODING - 1 - 2 * sizeof OMITTED_NAME - ranges->open[0].size;
    size_t first = ranges->count;

    while (first > 1 && ranges->open[first - 1].size <= room)
        room -= ranges->open[--first].size;
    return first;
}

static void encode(struct ranges *ranges)
{
    char *end = memset(ranges->encoded, 0, sizeof ranges->encoded);

    if (ranges->count) {
        size_t first = first_inner_kept(ranges);

        end = mempcpy(end, ranges->open[0].name, ranges->open[0].size);
        if (first > 1)
            end = mempcpy(end, OMITTED_NAME, sizeof OMITTED_NAME);
        for (size_t i = first; i < ranges->count; i++)
            end = mempcpy(end, ranges->open[i].name, ranges->open[i].size);
    }
    if (ranges->too_deep)
        end = mempcpy(end, OMITTED_NAME, sizeof OMITTED_NAME);
    ranges->encoded_size = end > ranges->encoded ? trace_ranges_size(end - ranges->encoded) : 0;
    if (ranges->encoded_size)
        ranges->encoded[ranges->encoded_size - 1] = (char)(ranges->encoded_size / 8);
    ranges->is_encoded = true;
}

struct encoded_ranges ranges_encoded(void)
{
    struct ranges *ranges = self.ranges;

    close_ended_elsewhere(ranges);
    if (!ranges->is_encoded)
        encode(ranges);
    return (struct encoded_ranges){ranges->encoded, ranges->encoded_size};
}
