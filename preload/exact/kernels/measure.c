#include "preload/exact/kernels/measure.h"

#include "preload/cuda/capture.h"
#include "preload/exact/kernels/page_runs.h"
#include "preload/exact/kernels/stream_buffer.h"
#include "preload/ring/ring.h"
#include "preload/state/define.h"
#include "preload/state/thread.h"
#include "preload/util/settings.h"
#include "preload/writer/record.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

struct scratch {
    struct trace_range ranges[TRACE_RANGES_MAX];
    struct page pages[];
};

static bool is_on;
static struct {
    bool is_set;
    regex_t pattern;
    uint64_t answers[1024]; /* the hash of a name, with the answer as its lowest bit */
} chosen_kernels;

/* The launch that this thread is inside. */
static THREAD_LOCAL struct {
    struct stream_buffer *buffer;
    CUstream stream;
    struct awaited_launch launch;
} current;

bool measure_is_on(void)
{
    return load_acquire(&is_on);
}

static void write_measured(struct call *call)
{
    const struct trace_measured *measured = pointer_argument(call, DESCRIPTION);

    *(struct trace_measured *)record_payload(call, sizeof *measured) = *measured;
}

static void record_measured(struct trace_measured measured)
{
    static const struct encoder encoder = {TRACE_OP_MEASURED, .enter = write_measured};
    static struct hook hook = {.name = "measured"};
    struct call call = {.hook = &hook, .encoder = &encoder};

    set_argument(&call, DESCRIPTION, (uintptr_t)&measured);
    record_own(&call);
}

static uint32_t tag_in(const struct page *page)
{
    return page->key >> KEY_TAG_SHIFT;
}

static int by_tag(const void *left, const void *right)
{
    return (int)((const struct tagged_kernel *)left)->tag - (int)((const struct tagged_kernel *)right)->tag;
}

/* Otherwise bytes could be charged to the wrong node. Sorts the kernels. */
static bool tags_are_clear(const struct awaited_launch *launch, const struct page *pages, size_t page_count)
{
    qsort(launch->kernels, launch->kernel_count, sizeof *launch->kernels, by_tag);
    for (uint32_t i = 1; i < launch->kernel_count; i++)
        if (launch->kernels[i].tag == launch->kernels[i - 1].tag)
            return false;
    for (size_t i = 0; i < page_count; i++)
        if (!bsearch(&(struct tagged_kernel){.tag = tag_in(&pages[i])}, launch->kernels, launch->kernel_count,
                     sizeof *launch->kernels, by_tag))
            return false;
    return true;
}

static void record_kernels(const struct awaited_launch *launch, const struct outbox *outbox,
                           struct scratch *scratch, size_t page_count, bool is_partial)
{
    const struct page *next = scratch->pages, *last = next + page_count;

    for (const struct tagged_kernel *kernel = launch->kernels;
         kernel < launch->kernels + launch->kernel_count; kernel++) {
        const struct page *own = next;
        struct trace_measurement head = {0};

        while (next < last && tag_in(next) == kernel->tag)
            next++;
        if (!kernel->is_wanted)
            continue;
        if (!join_pages(outbox, own, next - own, scratch->ranges, &head.range_count) || is_partial)
            head.flags = TRACE_MEASUREMENT_PARTIAL;

        uint32_t id = define(TRACE_MEASUREMENT, &head, sizeof head, scratch->ranges,
                             head.range_count * sizeof *scratch->ranges);
        if (id)
            record_measured((struct trace_measured){launch->stamp, kernel->node, .measurement = id});
    }
}

static void record_launch(const struct awaited_launch *launch, const struct outbox *outbox, uint32_t first,
                          uint32_t end, bool is_partial)
{
    size_t most_pages = end - first < SLOT_COUNT ? end - first : SLOT_COUNT;
    struct scratch *scratch =
        launch->stamp ? malloc(sizeof *scratch + 2 * most_pages * sizeof *scratch->pages) : NULL;

    if (!scratch)
        return;

    size_t page_count = list_pages(outbox, first, end, scratch->pages);
    if (tags_are_clear(launch, scratch->pages, page_count))
        record_kernels(launch, outbox, scratch, page_count, is_partial);
    free(scratch);
}

static void read_at_exit(void)
{
    if (self.busy || !ring_is_open())
        return;
    self.busy = true;
    stream_buffers_read(record_launch);
    self.busy = false;
}

void measure_start(void)
{
    const char *pattern = settings_get()->exact_kernels;

    if (pattern) {
        chosen_kernels.is_set = regcomp(&chosen_kernels.pattern, pattern, REG_EXTENDED | REG_NOSUB) == 0;
        if (!chosen_kernels.is_set)
            say("CUDATRACE_EXACT_KERNELS=%s is no regular expression; measuring every kernel", pattern);
    }
    atexit(read_at_exit);
    store_release(&is_on, true);
}

void measure_before(const struct call *call)
{
    enum trace_op op = call->encoder->op;

    if (!call->record || !ring_is_open())
        return;
    if (op == TRACE_OP_INIT)
        ring_set_flag(TRACE_FILE_MEASURING);
    if (op != TRACE_OP_LAUNCH && op != TRACE_OP_GRAPH_LAUNCH)
        return;

    uint64_t stream = argument(call, STREAM);
    if (capture_of_stream(call, stream).is_active)
        return;
    current.stream = (CUstream)(stream                   ? stream
                                : call->hook->per_thread ? TRACE_STREAM_PER_THREAD
                                                         : TRACE_STREAM_LEGACY);
    current.launch = (struct awaited_launch){.stamp = call->record->entry};
    current.buffer = stream_buffer_acquire(current.stream);
}

static bool is_chosen(const char *name)
{
    if (!chosen_kernels.is_set || !name)
        return !chosen_kernels.is_set;

    uint64_t hash = hash_bytes(0, name, strlen(name));
    uint64_t *slot = &chosen_kernels.answers[hash % ARRAY_SIZE(chosen_kernels.answers)];
    uint64_t answer = load_relaxed(slot);
    if (answer >> 1 != hash >> 1) {
        answer = (hash & ~UINT64_C(1)) | (regexec(&chosen_kernels.pattern, name, 0, NULL, 0) == 0);
        store_relaxed(slot, answer);
    }
    return answer & 1;
}

/* The list is full when its length is 0 or a power of two. */
static bool make_room_for_kernel(struct awaited_launch *launch)
{
    size_t count = launch->kernel_count;

    if (count & (count - 1))
        return true;

    struct tagged_kernel *grown = realloc(launch->kernels, (count ? 2 * count : 1) * sizeof *grown);
    if (grown)
        launch->kernels = grown;
    return grown;
}

/* In a graph every node gets the table, wanted or not: the last one's data serves them all. */
void *measure_kernel(const char *name, uint64_t node, uint64_t grid_id)
{
    struct awaited_launch *launch = &current.launch;

    if (!current.buffer)
        return NULL;

    bool is_wanted = is_chosen(name);
    if (!is_wanted && !node)
        return NULL;
    if (!make_room_for_kernel(launch)) {
        measure_abandon_launch();
        return NULL;
    }
    launch->kernels[launch->kernel_count++] =
        (struct tagged_kernel){node ? grid_id % TAG_COUNT : 0, is_wanted, node};
    return (void *)(uintptr_t)(current.buffer->table | (node ? TABLE_OF_GRAPH : 0));
}

void measure_abandon_launch(void)
{
    current.launch.stamp = 0;
}

void measure_after(int result)
{
    struct stream_buffer *buffer = current.buffer;

    current.buffer = NULL;
    if (result)
        measure_abandon_launch();
    if (buffer)
        stream_buffer_release(buffer, current.stream, current.launch);
    if (!result && ring_is_open())
        stream_buffers_read(record_launch);
}
