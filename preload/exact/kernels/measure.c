#include "preload/exact/kernels/measure.h"

#include "preload/cuda/capture.h"
#include "preload/exact/kernels/idle.h"
#include "preload/exact/kernels/repeats.h"
#include "preload/exact/kernels/results.h"
#include "preload/exact/kernels/selection.h"
#include "preload/exact/kernels/stream_buffer.h"
#include "preload/exact/kernels/twins.h"
#include "preload/markers/heartbeat.h"
#include "preload/ring/ring.h"
#include "preload/state/thread.h"
#include "preload/util/settings.h"
#include "trace/library.h"

#include <stdlib.h>

static bool is_on;
static pthread_mutex_t results_lock = PTHREAD_MUTEX_INITIALIZER;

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

/* While the program waits, its queued kernels could otherwise fill an outbox. */
static void take_results_in_background(void)
{
    if (!ring_is_open() || pthread_mutex_trylock(&results_lock) != 0)
        return;
    stream_buffers_read(results_define);
    pthread_mutex_unlock(&results_lock);
}

static void take_results(void)
{
    pthread_mutex_lock(&results_lock);
    stream_buffers_read(results_define);
    results_record();
    pthread_mutex_unlock(&results_lock);
}

static void read_at_exit(void)
{
    if (self.busy || !ring_is_open())
        return;
    self.busy = true;
    take_results();
    self.busy = false;
}

void measure_start(void)
{
    selection_start();
    atexit(read_at_exit);
    heartbeat_set_chore(take_results_in_background);
    store_release(&is_on, true);
}

/* Then its operands are known to the byte, but for a workspace. */
static bool is_described_by_library(const struct call *call)
{
    const struct trace_launch *launch = payload_of(call);
    const struct trace_library_call *library =
        (const void *)((const char *)(launch + 1) + trace_padded(launch->argument_bytes));

    if (!(launch->flags & TRACE_LAUNCH_IN_LIBRARY_CALL))
        return false;
    if (launch->flags & TRACE_LAUNCH_COLLECTIVE)
        return true;
    for (uint32_t i = 0; i < library->count; i++)
        if (library->buffers[i].flags & TRACE_BUFFER_IS_BOUND &&
            library->buffers[i].name != TRACE_OPERAND_WORKSPACE)
            return false;
    return library->count && !(library->flags & TRACE_LIBRARY_CALL_PARTIAL);
}

static bool spares_launches(void)
{
    return !settings_get()->exact_kernels;
}

bool measure_spares_module(void)
{
    return self.library && spares_launches();
}

static bool launches_twin(struct call *call, uint64_t line)
{
    uint64_t own = argument(call, FUNCTION);
    CUfunction twin =
        spares_launches() && repeats_suffice(line) ? twin_for(call, (CUstream)stream_of(call)) : NULL;

    if (!twin)
        return false;
    replace_argument(call, FUNCTION, twin);
    set_argument(call, FUNCTION, own); /* for the rest of the recorder */
    call->record->flags |= TRACE_CALL_REPEAT;
    return true;
}

void measure_before(struct call *call)
{
    enum trace_op op = call->encoder->op;

    if (!call->record || !ring_is_open())
        return;
    idle_note_call(call, (CUstream)stream_of(call));
    if (op == TRACE_OP_INIT)
        ring_set_flag(TRACE_FILE_MEASURING);
    if (op == TRACE_OP_LAUNCH && spares_launches() && is_described_by_library(call))
        return;
    if (op == TRACE_OP_LAUNCH)
        patching_request(pointer_argument(call, FUNCTION));
    if (op == TRACE_OP_LAUNCH || op == TRACE_OP_GRAPH_DEFINE)
        patching_catch_up();
    if (op == TRACE_OP_CAPTURE_BEGIN)
        patching_wait();
    if (op != TRACE_OP_LAUNCH && op != TRACE_OP_GRAPH_LAUNCH)
        return;

    const struct trace_launch *launch = payload_of(call);
    uint64_t line = op == TRACE_OP_LAUNCH ? repeats_line(call->record->stack, launch->kernel) : 0;

    if (capture_of_stream(stream_of(call)).is_active || launches_twin(call, line))
        return;
    current.stream = (CUstream)stream_of(call);
    current.launch = (struct awaited_launch){.stamp = call->record->entry, .line = line};
    current.buffer = stream_buffer_acquire(current.stream);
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
void *measure_kernel(const char *name, struct patched_kernel kernel, uint64_t node, uint64_t grid_id)
{
    struct awaited_launch *launch = &current.launch;

    if (!current.buffer)
        return NULL;

    bool is_wanted = selection_has(name);
    if (!is_wanted && !node)
        return NULL;
    if (!make_room_for_kernel(launch)) {
        measure_abandon_launch();
        return NULL;
    }
    launch->kernels[launch->kernel_count++] =
        (struct tagged_kernel){node ? grid_id % TAG_COUNT : 0, is_wanted, kernel, node};
    return (void *)(uintptr_t)(current.buffer->table | (node ? TABLE_OF_GRAPH : 0));
}

void measure_abandon_launch(void)
{
    current.launch.stamp = 0;
}

/* Other threads' captures are held off meanwhile, which a question to the legacy stream would break. */
static void load_twins_if_idle(const void *call)
{
    if (idle_follows(call))
        twins_load();
}

void measure_after(const struct call *call, int result)
{
    struct stream_buffer *buffer = current.buffer;

    current.buffer = NULL;
    if (result)
        measure_abandon_launch();
    if (buffer)
        stream_buffer_release(buffer, current.stream, current.launch);
    if (!result && ring_is_open())
        take_results();
    if (!result && call->record && ring_is_open() && twins_are_due() &&
        op_is(call->encoder->op, OP_SYNCHRONIZES))
        patching_leave_alone(load_twins_if_idle, call);
}
