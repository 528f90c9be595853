/*
 * Decides where markers go. One is only ever queued inside a call that queues work itself, in the same
 * stream, so it waits for nothing that the work would not. Only `all` puts a write behind work: see
 * counters.h.
 */
#include "preload/markers/markers.h"

#include "preload/cuda/code/kernels.h"
#include "preload/cuda/driver.h"
#include "preload/cuda/handle_epoch.h"
#include "preload/markers/counters.h"
#include "preload/markers/heartbeat.h"
#include "preload/markers/pages.h"
#include "preload/util/settings.h"
#include "preload/writer/start.h"
#include "preload/writer/workspace.h"
#include "trace/progress.h"

#include <limits.h>

enum {
    /* Inside a framework a marker costs up to 45 µs, with the caches that it empties. */
    SPACING_NS = 8000 * 1000,
    /* While the CPU is ahead of the GPU, its time is to spare. */
    SPACING_AHEAD_NS = 500 * 1000,
    /* A line's first launches cost far more than a marker anyway, and are where most bugs show. */
    FIRST_RUNS = 4,
};

enum urgency {
    UNWANTED,
    ROUTINE,
    AT_ASSERTION, /* tells which kernel failed one */
    AT_WAIT,      /* tells which stream holds up the others */
    NEW_LINE,
    DEMANDED,
};

/* How many may come sooner. All share one budget, so the commoner kinds cannot crowd out the rarer. */
static const uint64_t bursts[NEW_LINE] = {[ROUTINE] = 1, [AT_ASSERTION] = 4, [AT_WAIT] = 24};

/* What is remembered of a stream. Losing it only loses markers. */
enum stream_flag {
    ENDS_IN_WRITE = 1 << 0,
    ENDS_IN_KERNEL = 1 << 1, /* one that a marker may follow, and none does */
    HAS_WAITED = 1 << 2,     /* for an event, since its last work */
    OWES_MARKER = 1 << 3,    /* a write, which its last kernel could not be given */
    IS_PROGRAMMATIC = 1 << 4,
    IS_VALID = 1 << 5, /* a call has succeeded on it */
    STREAM_FLAGS = 0xff
};

/* The call that the thread is in. */
struct plan {
    CUstream stream;
    uint64_t key;
    unsigned flags;       /* enum stream_flag */
    enum urgency urgency; /* of a marker after its work */
    bool is_programmatic;
    bool has_paused_polls;
};

static THREAD_LOCAL struct plan plan;

/* Threads share these without a lock. A lost update moves a marker, and no marker is wrong. */
static uint64_t streams[256]; /* a key, with flags in its low byte */
static uint8_t runs[1 << 16]; /* by a hash of stack and kernel */
static uint64_t budget_spent_until;
static bool has_blocking_streams;
static bool legacy_is_behind; /* other streams have had work since its last */

/* How far ahead of `now` the budget is spent. */
static uint64_t debt_at(uint64_t now)
{
    uint64_t debt = load_relaxed(&budget_spent_until) - now;

    /* It seems further ahead than any burst if it is behind, or if the clock was set back. */
    return debt > 2 * bursts[AT_WAIT] * SPACING_NS ? 0 : debt;
}

static bool is_affordable(uint64_t now, enum urgency urgency)
{
    return debt_at(now) < bursts[urgency] * SPACING_NS;
}

static bool marks_all(void)
{
    return settings_get()->markers == MARKERS_ALL;
}

static enum marker_kind kind_of(const struct call *call, enum trace_marker_side side)
{
    if (marks_all())
        return MARKER_WRITE_AT_ANY_COST;
    return side == TRACE_MARKER_BEFORE && call->encoder->op == TRACE_OP_LAUNCH ? MARKER_WRITE : MARKER_EVENT;
}

static bool mark(const struct call *call, enum trace_marker_side side, enum urgency urgency)
{
    struct trace_call *record = call->record;

    if (urgency == UNWANTED || (urgency < NEW_LINE && !is_affordable(record->time, urgency)))
        return false;

    enum marker_outcome outcome =
        counters_queue(plan.stream, trace_marker(record->entry, side), kind_of(call, side));
    if (urgency < NEW_LINE)
        store_relaxed(&budget_spent_until,
                      record->time + debt_at(record->time) +
                          (outcome == MARKER_QUEUED_AHEAD ? SPACING_AHEAD_NS : SPACING_NS));
    if (outcome == MARKER_REFUSED)
        return false;
    record->flags |= side == TRACE_MARKER_BEFORE ? TRACE_CALL_MARKED_BEFORE : TRACE_CALL_MARKED_AFTER;
    return true;
}

static bool is_new_line(const struct call *call, uint32_t kernel)
{
    uint8_t *count = &runs[hash_word(call->record->stack, (uint64_t)kernel << 32) % ARRAY_SIZE(runs)];
    uint8_t before = load_relaxed(count);

    if (before < FIRST_RUNS)
        store_relaxed(count, before + 1);
    return before < FIRST_RUNS;
}

/* An empty or synchronous copy may never enter its stream, and a marker would then be new order. */
static enum urgency urgency_of(const struct call *call)
{
    const struct trace_launch *launch = payload_of(call);
    const struct trace_copy *copy = payload_of(call);

    switch (call->encoder->op) {
    case TRACE_OP_LAUNCH:
        if (marks_all() || launch->flags & TRACE_LAUNCH_COLLECTIVE)
            return DEMANDED;
        return is_new_line(call, launch->kernel) ? NEW_LINE : ROUTINE;
    case TRACE_OP_GRAPH_LAUNCH:
    case TRACE_OP_WAIT_VALUE:
    case TRACE_OP_AWAIT:
        return marks_all() ? DEMANDED : is_new_line(call, 0) ? NEW_LINE : ROUTINE;
    case TRACE_OP_COPY:
    case TRACE_OP_MEMSET:
        return marks_all() && has(call, STREAM) && copy->width ? DEMANDED : UNWANTED;
    default:
        return UNWANTED;
    }
}

static uint64_t *entry_of(uint64_t key)
{
    return &streams[(key >> CHAR_BIT) % ARRAY_SIZE(streams)];
}

static uint64_t key_of(uint64_t stream, uint16_t context)
{
    uint64_t owner = stream > TRACE_STREAM_PER_THREAD ? 0 : context;

    if (unlikely(stream == TRACE_STREAM_PER_THREAD)) {
        owner |= (uint64_t)self.id << 16;
        store_relaxed(&has_blocking_streams, true);
    }
    return hash_word(hash_word(handle_epoch(), stream), owner) & ~(uint64_t)STREAM_FLAGS;
}

static unsigned flags_of(uint64_t key)
{
    uint64_t flags = load_relaxed(entry_of(key)) ^ key;

    return flags <= STREAM_FLAGS ? flags : 0;
}

static void remember_stream(uint64_t key, unsigned flags)
{
    if (unlikely(load_relaxed(entry_of(key)) != (key | flags)))
        store_relaxed(entry_of(key), key | flags);
}

static unsigned flags_after_work(unsigned before, bool is_programmatic)
{
    return IS_VALID | (before & IS_PROGRAMMATIC) | (is_programmatic ? IS_PROGRAMMATIC : 0);
}

/* A wait or an empty copy may never enter the legacy stream. */
static void remember_work(unsigned flags, bool is_launch)
{
    bool is_behind = plan.stream != CU_STREAM_LEGACY;

    remember_stream(plan.key, flags);
    if ((is_behind || is_launch) && unlikely(load_relaxed(&legacy_is_behind) != is_behind))
        store_relaxed(&legacy_is_behind, is_behind);
}

/*
 * The call may yet fail. So the handle must be known to be good, and the marker must not be what makes
 * blocking streams wait for each other.
 */
static bool takes_marker_before(void)
{
    return plan.flags & IS_VALID && !(plan.flags & ENDS_IN_WRITE) && !plan.is_programmatic &&
           !(plan.stream == CU_STREAM_LEGACY && load_relaxed(&has_blocking_streams) &&
             load_relaxed(&legacy_is_behind));
}

static const struct kernel *kernel_of(const struct call *call)
{
    return kernel_for(&self.workspace->kernels, pointer_argument(call, FUNCTION));
}

static enum urgency urgency_between_kernels(uint32_t next_kernel_flags)
{
    return next_kernel_flags & TRACE_KERNEL_MAY_ASSERT ? AT_ASSERTION : ROUTINE;
}

static enum urgency urgency_before_routine_work(unsigned stream_flags, uint32_t kernel_flags)
{
    if (unlikely(stream_flags & OWES_MARKER))
        return NEW_LINE;
    return stream_flags & HAS_WAITED ? AT_WAIT : urgency_between_kernels(kernel_flags);
}

static enum urgency urgency_before(const struct call *call)
{
    if (call->encoder->op == TRACE_OP_STREAM_WAIT)
        return plan.flags & ENDS_IN_KERNEL ? AT_WAIT : UNWANTED;
    if (plan.urgency != ROUTINE)
        return plan.urgency;
    return urgency_before_routine_work(plan.flags,
                                       call->encoder->op == TRACE_OP_LAUNCH ? kernel_of(call)->flags : 0);
}

static bool concerns_stream(const struct call *call)
{
    enum trace_op op = call->encoder->op;

    return (op_is(op, OP_QUEUES_WORK | OP_TAKES_TURN) && op != TRACE_OP_EVENT_RECORD) ||
           op == TRACE_OP_STREAM_DESTROY;
}

void markers_enter(const struct call *call)
{
    plan.stream = NULL;
    if (!call->record || !ring_is_open() || settings_get()->markers == MARKERS_OFF)
        return;
    /* At exit they have stopped already. */
    plan.has_paused_polls = op_may_end_context(call->encoder->op) && !process_is_exiting();
    if (unlikely(plan.has_paused_polls))
        counters_pause();
    if (!call->record->context)
        return;
    heartbeat_keep();
    if (!concerns_stream(call))
        return;

    const struct trace_launch *launch = payload_of(call);

    plan.stream = (CUstream)stream_of(call);
    plan.key = key_of(stream_of(call), call->record->context);
    plan.flags = flags_of(plan.key);
    if (call->encoder->op == TRACE_OP_STREAM_DESTROY) {
        remember_stream(plan.key, 0);
        plan.stream = NULL;
        return;
    }
    plan.urgency = urgency_of(call);
    plan.is_programmatic = call->encoder->op == TRACE_OP_LAUNCH && launch->flags & TRACE_LAUNCH_PROGRAMMATIC;
    if (takes_marker_before())
        mark(call, TRACE_MARKER_BEFORE, urgency_before(call));
}

/* A write between a kernel and a programmatic launch would keep the two from overlapping. */
static bool may_be_overlapped(const struct call *call, unsigned flags)
{
    const struct trace_launch *launch = payload_of(call);

    return !(kernel_of(call)->flags & TRACE_KERNEL_NO_TRIGGER) ||
           (flags & IS_PROGRAMMATIC && !(launch->flags & TRACE_LAUNCH_COLLECTIVE));
}

/* Kernels mostly follow each other, and the write in front of the next says more than an event. */
static enum urgency urgency_after(const struct call *call)
{
    return call->encoder->op == TRACE_OP_LAUNCH && plan.urgency == ROUTINE ? UNWANTED : plan.urgency;
}

static void finish_work(const struct call *call)
{
    bool is_launch = call->encoder->op == TRACE_OP_LAUNCH;
    unsigned flags = flags_after_work(plan.flags, plan.is_programmatic);

    if (call->encoder->op == TRACE_OP_STREAM_WAIT)
        flags |= HAS_WAITED | (plan.flags & OWES_MARKER);
    else if (is_launch && marks_all() && may_be_overlapped(call, flags))
        flags |= OWES_MARKER;
    else if (mark(call, TRACE_MARKER_AFTER, urgency_after(call)))
        flags |= marks_all() ? ENDS_IN_WRITE : plan.urgency >= NEW_LINE ? OWES_MARKER : 0;
    else if (is_launch)
        flags |= ENDS_IN_KERNEL;
    else if (plan.urgency == UNWANTED)
        flags |= plan.flags & (HAS_WAITED | OWES_MARKER);
    remember_work(flags, is_launch);
}

/* A release ends a context only if it was the last. */
static void note_end_of_context(const struct call *call, int result)
{
    CUdevice device = (CUdevice)argument(call, DEVICE);
    unsigned flags;
    int is_active;
    bool lives_on = call->encoder->op == TRACE_OP_PRIMARY_RELEASE &&
                    driver_answers(cuDevicePrimaryCtxGetState, device, &flags, &is_active) && is_active;

    if (!result && !lives_on)
        marker_pages_end(pointer_argument(call, CONTEXT), device);
    plan.has_paused_polls = false;
    counters_resume();
}

static void note_result(const struct call *call, int result)
{
    enum trace_op op = call->encoder->op;

    /* This may be a fault, and the program's next step an abort. */
    if (unlikely(result))
        counters_save();
    else if (plan.stream)
        finish_work(call);
    else if (op == TRACE_OP_STREAM_CREATE && !(argument(call, FLAGS) & CU_STREAM_NON_BLOCKING))
        store_relaxed(&has_blocking_streams, true);
    else if ((op == TRACE_OP_PRIMARY_RETAIN || op == TRACE_OP_CONTEXT_CREATE) &&
             settings_get()->markers != MARKERS_OFF)
        marker_pages_add((CUcontext)returned(call, OUT),
                         op == TRACE_OP_PRIMARY_RETAIN ? (CUdevice)argument(call, DEVICE) : NOT_PRIMARY);
}

void markers_leave(const struct call *call, int result)
{
    if (unlikely(plan.has_paused_polls))
        note_end_of_context(call, result);
    if (ring_is_open() && result != CUDA_ERROR_NOT_READY)
        note_result(call, result);
    plan.stream = NULL;
}

/* Should the launch fail, what is remembered here moves a marker, and no more. */
__attribute__((noinline)) static bool judge_passing_over(const struct hook *hook,
                                                         const struct trace_call *record,
                                                         const struct trace_launch *launch, struct site *site)
{
    if (settings_get()->markers != MARKERS_SPARSE)
        return !marks_all();
    heartbeat_keep();

    uint64_t stream = stream_in_full(hook, launch->stream), key = key_of(stream, record->context);
    bool is_programmatic = launch->flags & TRACE_LAUNCH_PROGRAMMATIC,
         is_behind = stream != TRACE_STREAM_LEGACY;
    unsigned flags = flags_of(key);
    enum urgency urgency = urgency_before_routine_work(flags, site->kernel->flags);

    if (++site->repeats <= FIRST_RUNS || load_relaxed(&legacy_is_behind) != is_behind ||
        !(flags & IS_VALID) || urgency == NEW_LINE ||
        (is_affordable(record->time, urgency) && !is_programmatic))
        return false;
    flags = flags_after_work(flags, is_programmatic) | ENDS_IN_KERNEL;
    remember_stream(key, flags);
    site->quiet =
        (struct quiet_stream){entry_of(key), key | flags, launch->stream,
                              launch->flags, is_behind,   urgency_between_kernels(site->kernel->flags)};
    return true;
}

/* Mostly one kernel follows another too soon for a marker, and nothing changes. */
bool markers_pass_over(const struct hook *hook, struct repeat repeat)
{
    const struct trace_launch *launch = (const void *)self.workspace->launch;
    const struct quiet_stream *quiet = &repeat.site->quiet;

    return (likely(quiet->entry) && likely(load_relaxed(quiet->entry) == quiet->state) &&
            likely(launch->stream == quiet->stream) && likely(launch->flags == quiet->launch_flags) &&
            likely(load_relaxed(&legacy_is_behind) == quiet->leaves_legacy_behind) &&
            likely(!is_affordable(repeat.record->time, quiet->urgency))) ||
           judge_passing_over(hook, repeat.record, launch, repeat.site);
}
