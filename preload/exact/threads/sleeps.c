#include "preload/exact/threads/sleeps.h"

#include "preload/exact/threads/sync_clock.h"
#include "preload/ring/ring.h"
#include "preload/stack/interpreter.h"
#include "preload/util/loader.h"
#include "preload/writer/record.h"
#include "trace/exact.h"

#define NS_PER_MS UINT64_C(1000000)

/* A polling loop that succeeds after its first sleep looks like one sleep; most take shorter ones. */
#define SHORTEST_LONE_SLEEP_NS (20 * NS_PER_MS)

static THREAD_LOCAL struct {
    uint64_t place;
    bool since_last_call;
    uint32_t milliseconds;
    uint64_t began, ended;  /* both 0 unless it was a lone sleep that can still matter */
    uint64_t recorded_from; /* with recorded_until, what the trace says of this thread */
    uint64_t recorded_until;
} last;

void sleeps_note(uint64_t place, uint64_t began, uint64_t nanoseconds)
{
    bool is_lone = nanoseconds >= SHORTEST_LONE_SLEEP_NS && !last.since_last_call && place != last.place;

    last.place = place;
    last.since_last_call = true;
    last.milliseconds = nanoseconds / NS_PER_MS;
    last.began = is_lone ? began : 0;
    last.ended = is_lone ? ring_last_stamp() : 0;
}

/* OpenMP's barriers and locks, and free-threaded Python's, are atomics, so nothing of them is seen. */
static bool has_unseen_locks(void)
{
    static const char *const runtimes[] = {"libgomp", "libomp", "libiomp", "libnvomp"};
    struct module module;

    for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++)
        if (module_named(runtimes[i], &module))
            return true;
    return interpreter_is_free_threaded();
}

static void write_sleep(struct call *call)
{
    struct trace_handles *handles = record_payload(call, sizeof *handles);

    handles->object = last.began;
    handles->event = last.ended;
    handles->device = (int32_t)last.milliseconds;
    handles->flags = TRACE_HOST_ORDER_SLEPT;
}

static void record_sleep(void)
{
    static const struct encoder encoder = {TRACE_OP_HOST_ORDER, .enter = write_sleep};
    static struct hook hook = {.name = "sleep"};
    struct call call = {.hook = &hook, .encoder = &encoder};

    last.recorded_from = last.began;
    last.recorded_until = last.ended;
    record_own(&call);
}

void sleeps_record(void)
{
    last.since_last_call = false;
    if (likely(!last.ended && !last.recorded_until))
        return;

    uint64_t heard = sync_clock_read();
    if (heard > last.began)
        last.began = heard;
    if (last.began >= last.ended || (last.ended != last.recorded_until && has_unseen_locks()))
        last.began = last.ended = 0;
    if (last.began != last.recorded_from || last.ended != last.recorded_until)
        record_sleep();
}
