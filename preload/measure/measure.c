#include "preload/measure/measure.h"

#include "preload/capture.h"
#include "preload/measure/gauge.h"
#include "preload/measure/ranges.h"
#include "preload/record.h"
#include "preload/ring/definitions.h"
#include "preload/settings.h"
#include "preload/thread.h"

#include <regex.h>
#include <stdlib.h>

struct scratch {
    struct trace_range ranges[TRACE_RANGES_MAX];
    struct page pages[];
};

static bool is_on;
static struct {
    bool is_set;
    regex_t pattern;
} chosen_kernels;

/* The launch that this thread is inside. */
static THREAD_LOCAL struct {
    struct gauge *gauge;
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
    struct runtime_scope scope = self.runtime;

    /* It is no part of the call that happens to pick it up. */
    self.runtime = (struct runtime_scope){0};
    set_argument(&call, DESCRIPTION, (uintptr_t)&measured);
    record_whole(&call, 0);
    self.runtime = scope;
    self.runtime.failure = NULL;
}

static void record_launch(const struct awaited_launch *launch, const struct outbox *outbox, uint32_t first,
                          uint32_t end, bool is_partial)
{
    size_t most_pages = end - first < SLOT_COUNT ? end - first : SLOT_COUNT;
    struct scratch *scratch =
        launch->stamp ? malloc(sizeof *scratch + most_pages * sizeof *scratch->pages) : NULL;

    if (!scratch)
        return;

    const struct page *next = scratch->pages, *last = next + list_pages(outbox, first, end, scratch->pages);
    for (uint32_t tag = 0; tag < launch->tag_count; tag++) {
        const struct page *own = next;
        struct trace_measurement head = {0};

        while (next < last && next->key >> KEY_TAG_SHIFT == tag)
            next++;
        if (!join_pages(outbox, own, next - own, scratch->ranges, &head.range_count) || is_partial)
            head.flags = TRACE_MEASUREMENT_PARTIAL;

        uint32_t id = define(TRACE_MEASUREMENT, &head, sizeof head, scratch->ranges,
                             head.range_count * sizeof *scratch->ranges);
        if (id)
            record_measured((struct trace_measured){launch->stamp, launch->nodes ? launch->nodes[tag] : 0,
                                                    .measurement = id});
    }
    free(scratch);
}

static void read_at_exit(void)
{
    if (self.busy || !ring_is_open())
        return;
    self.busy = true;
    gauges_read(record_launch);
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
    current.gauge = gauge_acquire(current.stream);
}

void *measure_kernel(const char *name, uint64_t node)
{
    struct awaited_launch *launch = &current.launch;

    if (!current.gauge || launch->tag_count == (node ? TAG_COUNT : 1) ||
        (chosen_kernels.is_set && (!name || regexec(&chosen_kernels.pattern, name, 0, NULL, 0) != 0)))
        return NULL;
    if (node) {
        uint64_t *nodes = realloc(launch->nodes, (launch->tag_count + 1) * sizeof *nodes);

        if (!nodes)
            return NULL;
        nodes[launch->tag_count] = node;
        launch->nodes = nodes;
    }
    return (void *)(uintptr_t)(current.gauge->table + launch->tag_count++);
}

void measure_abandon_launch(void)
{
    current.launch.stamp = 0;
}

void measure_after(int result)
{
    struct gauge *gauge = current.gauge;

    current.gauge = NULL;
    if (result)
        measure_abandon_launch();
    if (gauge)
        gauge_release(gauge, current.stream, current.launch);
    if (!result && ring_is_open())
        gauges_read(record_launch);
}
