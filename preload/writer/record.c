#include "preload/writer/record.h"

#include "preload/cuda/callbacks/callbacks.h"
#include "preload/cuda/capture.h"
#include "preload/cuda/libraries.h"
#include "preload/nvtx/open_ranges.h"
#include "preload/state/define.h"
#include "preload/state/liveness.h"
#include "preload/writer/current_context.h"
#include "preload/writer/fork.h"
#include "preload/writer/start.h"
#include "preload/writer/workspace.h"

#include <cuda.h>

static void record_thread_exit(void)
{
    static const struct encoder encoder = {.op = TRACE_OP_THREAD_EXIT};
    static struct hook hook = {.name = "pthread_exit"};
    struct call call = {.hook = &hook, .encoder = &encoder};

    self.busy = true;
    self.runtime = (struct runtime_scope){0};
    record_whole(&call, 0);
    self.busy = false;
}

bool record_is_on(void)
{
    return likely(workspace_is_current()) || (!fork_came_after_init() && start_recording(record_thread_exit));
}

bool made_by_runtime(const struct call *call)
{
    return self.runtime.hook || (call->looked_up && libraries_is_runtime(call->caller.pc));
}

SELDOM static uint16_t define_api(struct hook *hook)
{
    uint16_t id = define(TRACE_API, &(struct trace_api){0}, sizeof(struct trace_api), hook->name,
                         strlen(hook->name) + 1);

    store_relaxed(&hook->api, id);
    return id;
}

uint16_t record_api_id(struct hook *hook)
{
    uint16_t id = load_relaxed(&hook->api);

    return likely(id) ? id : define_api(hook);
}

static uint16_t call_flags(const struct hook *hook, bool has_stream)
{
    bool has_callbacks = callbacks_coverage() != CALLBACKS_OFF;
    uint16_t flags = hook->per_thread * TRACE_CALL_PER_THREAD + has_stream * TRACE_CALL_ASYNC +
                     self.chose_device * TRACE_CALL_CHOSE_DEVICE + has_callbacks * TRACE_CALL_CALLBACKS +
                     process_is_exiting() * TRACE_CALL_AT_EXIT;

    if (unlikely(!asked_for_device) && !self.chose_device && (has_callbacks || self.runtime.caller.pc))
        flags |= TRACE_CALL_DEFAULT_DEVICE;
    return flags;
}

static void *reserve_record(struct call *call, size_t payload_size)
{
    enum trace_op op = call->encoder->op;
    size_t size = trace_padded(sizeof *call->record + payload_size);

    call->lane = op_changes_state(op) ? &self.workspace->state : &self.workspace->calls;
    call->record = call->is_draft ? NULL : lane_reserve(call->lane, size);
    if (unlikely(!call->record)) {
        call->lane = NULL;
        call->record =
            call->is_draft ? (struct trace_call *)self.workspace->draft : &self.workspace->shared.call;
    }
    memset(call->record, 0, size);
    call->record->record = (struct trace_record){.words = size / 8, .type = TRACE_CALL, .op = op};
    return call->payload = call->record + 1;
}

/* Not inlined, so that a thread without ranges pays one test. */
__attribute__((noinline)) static void *reserve_with_ranges(struct call *call, size_t payload_size)
{
    struct encoded_ranges ranges = ranges_encoded();
    size_t start = trace_padded(payload_size);
    enum trace_op op = call->encoder->op;
    /* Parts of graphs, and what the recorder adds, are no calls of the program's. */
    bool is_wanted = ranges.size && !call->is_draft && !op_is(op, OP_RECORDERS_OWN) &&
                     op_payload(op) != PAYLOAD_GRAPH_PART;

    if (!is_wanted || start + ranges.size > sizeof self.workspace->shared.payload)
        return reserve_record(call, payload_size);

    char *payload = reserve_record(call, start + ranges.size);
    memcpy(payload + start, ranges.bytes, ranges.size);
    call->record->flags = TRACE_CALL_IN_RANGES;
    return payload;
}

void *record_payload(struct call *call, size_t payload_size)
{
    return unlikely(self.ranges) ? reserve_with_ranges(call, payload_size)
                                 : reserve_record(call, payload_size);
}

static void write_payload(struct call *call)
{
    if (call->encoder->enter)
        call->encoder->enter(call);
    else
        record_payload(call, 0);
}

static bool is_query(const struct call *call)
{
    return op_is(call->encoder->op, OP_QUERIES);
}

static void encode(struct call *call)
{
    struct caller from = program_caller(call->caller);

    self.runtime.failure = NULL;
    write_payload(call);

    struct trace_call *record = call->record;
    record->api = call->hook->layer == LAYER_RUNTIME ? 0 : record_api_id(call->hook);
    record->runtime_api = self.runtime.hook ? record_api_id(self.runtime.hook) : 0;
    /* With no caller, this may be the driver's own thread, where CUDA must not be called. */
    record->context = from.pc ? current_context_id() : 0;
    record->flags |= call_flags(call->hook, has(call, STREAM)) |
                     (call->hook->layer == LAYER_UNKNOWN ? TRACE_CALL_NO_RESULT : 0);
    record->thread = self.id;
    record->stack =
        call->stack || !from.pc ? call->stack : site_at(&self.workspace->sites, from, NULL)->stack.id;
    record->time = clock_now_ns(&self.workspace->clock);
    if (is_query(call))
        query_dedup_begin(&self.workspace->queries);
    record->entry = ring_stamp();
    if (!is_query(call))
        query_dedup_note_other_call(&self.workspace->queries);
}

static void commit(const struct call *call)
{
    if (likely(call->lane))
        lane_commit(call->lane, trace_record_size(&call->record->record));
    else
        ring_share(&self.workspace->shared,
                   op_changes_state(call->encoder->op) ? TRACE_LANE_STATE : TRACE_LANE_CALLS);
}

void record_entry(struct call *call)
{
    if (!record_is_on())
        return;
    encode(call);
    /* A query never blocks, so it can wait to be committed until its answer is known. */
    if (!is_query(call))
        commit(call);
}

static uint32_t saturated(uint64_t value)
{
    return value < UINT32_MAX ? value : UINT32_MAX;
}

static uint32_t duration_since(uint64_t time)
{
    uint64_t now = clock_now_ns(&self.workspace->clock);

    return likely(now > time) ? saturated((now - time) / TRACE_DURATION_UNIT_NS) : 0;
}

/* The commonest calls spare the counter that all threads share. */
static bool acts_only_at_entry(const struct call *call)
{
    enum trace_op op = call->encoder->op;

    return op == TRACE_OP_LAUNCH || op == TRACE_OP_EVENT_RECORD || op == TRACE_OP_STREAM_WAIT;
}

/* The runtime tries a call first, and sets up the thread's context only when that fails. */
static bool runtime_will_retry(const struct call *call, int result)
{
    bool lacks_context = (result == CUDA_ERROR_INVALID_CONTEXT && !call->record->context) ||
                         result == CUDA_ERROR_NOT_INITIALIZED || result == CUDA_ERROR_CONTEXT_IS_DESTROYED;

    return lacks_context && !self.runtime.hook && made_by_runtime(call);
}

static void write_captured_node(struct call *call)
{
    struct trace_handles *handles = record_payload(call, sizeof *handles);

    handles->object = argument(call, NODE);
    handles->flags = argument(call, FLAGS);
}

/* Lets a report on the node name the line that was captured. */
static void record_captured_node(const struct call *call, void *node)
{
    static const struct encoder encoder = {TRACE_OP_NODE_MADE, .enter = write_captured_node};
    struct call sequel = sequel_of(call, &encoder);

    sequel.present = 0;
    set_argument(&sequel, NODE, (uintptr_t)node);
    if (call->encoder->op == TRACE_OP_LAUNCH)
        set_argument(&sequel, FLAGS, ((const struct trace_launch *)payload_of(call))->kernel);
    record_whole(&sequel, 0);
}

/*
 * What the rest of the recorder knows of CUDA is the parent's, in memory that a fork leaves behind.
 * So the child's failures are recorded in private, and nothing else is.
 */
__attribute__((noinline)) static void record_in_late_child(struct call *call, int result)
{
    if (process_is_exiting() || !fork_is_attempt(call, result))
        return;
    ring_work_in_private(true);
    if (start_recording(record_thread_exit) && result)
        record_whole(call, result);
    else if (ring_is_open())
        ring_stop("a process that was forked after cuInit cannot be recorded");
    ring_work_in_private(false);
    call->record = NULL;
}

void record_result(struct call *call, int result)
{
    struct trace_call *record = call->record;

    if (unlikely(!record) && fork_came_after_init())
        record_in_late_child(call, result);
    if (!record || !ring_is_open())
        return;
    if (!result && call->encoder->leave)
        call->encoder->leave(call);

    struct capture capture = result ? (struct capture){0} : capture_of(call);
    if (capture.is_active)
        record->flags |= TRACE_CALL_CAPTURED;
    self.runtime.driver_failed = result;
    record->result = result;
    if (is_query(call) && query_dedup_is_repeat(&self.workspace->queries, record))
        return;
    if (unlikely(result)) {
        self.runtime.failure = record;
        /* A repeated launch only assumes its context, and may have failed for lack of it. */
        if (call->encoder->op == TRACE_OP_LAUNCH && record->context)
            record->context = current_context_id();
        if (runtime_will_retry(call, result))
            record->flags |= TRACE_CALL_HANDLED;
    }
    record->duration = duration_since(record->time);
    store_release(&record->span, acts_only_at_entry(call) ? 1 : saturated(ring_stamp() - record->entry));
    if (is_query(call))
        commit(call);
    else if (unlikely(!call->lane))
        ring_amend(&self.workspace->shared);
    if (unlikely(call->on_recorded) && !result)
        call->on_recorded(record);
    if (unlikely(capture.node))
        record_captured_node(call, capture.node);
}

const struct trace_call *record_draft(struct call *call)
{
    call->is_draft = true;
    write_payload(call);
    return call->record;
}

void record_whole(struct call *call, int result)
{
    record_entry(call);
    record_result(call, result);
}

void record_own(struct call *call)
{
    struct runtime_scope scope = self.runtime;

    self.runtime = (struct runtime_scope){0};
    record_whole(call, 0);
    self.runtime = scope;
    self.runtime.failure = NULL; /* its chunk may have been given back */
}

/* For the shorter ways into the calls lane. Taking a stamp waits for earlier stores, so the record is written
 * after. */
static void write_head(struct trace_call *record, struct trace_call head)
{
    head.entry = ring_stamp();
    head.thread = self.id;
    *record = head;
}

static struct trace_record header_of(enum trace_op op, size_t payload_size)
{
    return (struct trace_record){
        .words = (sizeof(struct trace_call) + payload_size) / 8, .type = TRACE_CALL, .op = op};
}

void record_instant(struct hook *hook, enum trace_op op, const void *payload, size_t size, int stream_device)
{
    struct workspace *workspace = self.workspace;
    struct trace_call head = {header_of(op, size), record_api_id(hook), .span = 1};

    if (stream_device != NO_STREAM) {
        head.context = current_context_id_on(stream_device);
        head.flags = TRACE_CALL_ASYNC;
        if (unlikely(capture_is_open()) && capture_of_stream(*(const uint64_t *)payload).is_active)
            head.flags |= TRACE_CALL_CAPTURED;
    }

    struct trace_call *in_lane = lane_reserve(&workspace->calls, sizeof *in_lane + size);
    struct trace_call *record = likely(in_lane) ? in_lane : &workspace->shared.call;
    head.time = clock_now_ns(&workspace->clock);
    write_head(record, head);
    self.runtime.failure = NULL; /* its chunk may have been given back */
    memcpy(record + 1, payload, size);
    if (likely(in_lane))
        lane_commit(&workspace->calls, sizeof *in_lane + size);
    else
        ring_share(&workspace->shared, TRACE_LANE_CALLS);
}

bool record_instant_quickly(uint16_t api, enum trace_op op, const void *payload, size_t size,
                            int stream_device)
{
    struct workspace *workspace = self.workspace;
    struct trace_call head = {header_of(op, size), api, .span = 1};

    if (stream_device != NO_STREAM) {
        if (unlikely(!self.knows_context) || unlikely(self.context_device != stream_device))
            return false;
        head.context = self.context_id;
        head.flags = TRACE_CALL_ASYNC;
    }
    if (unlikely(!clock_try(&workspace->clock, &head.time)) ||
        unlikely(!lane_has_room(&workspace->calls, sizeof head + size)))
        return false;

    struct lane lane = workspace->calls;
    struct trace_call *record = lane_reserve(&lane, sizeof head + size);
    write_head(record, head);
    memcpy(record + 1, payload, size);
    lane_commit(&lane, sizeof head + size);
    return true;
}

struct call_head record_repeat_head(struct hook *hook, uint16_t context, uint32_t stack)
{
    struct trace_call call = {header_of(TRACE_OP_PATCHED_LAUNCH, 0),
                              record_api_id(hook),
                              self.runtime.hook ? record_api_id(self.runtime.hook) : 0,
                              context,
                              call_flags(hook, true),
                              self.id,
                              .stack = stack};
    struct call_head head;

    memcpy(&head, &call, sizeof head);
    return head;
}

struct trace_call *record_repeat_entry(const struct call_head *head, struct match match,
                                       const struct trace_launch *launch)
{
    struct workspace *workspace = self.workspace;
    size_t size = sizeof(struct trace_call) + trace_padded(match_size(match));
    uint64_t time = clock_now_ns(&workspace->clock);
    struct trace_call *record = lane_reserve(&workspace->calls, size);

    if (unlikely(!record))
        return NULL;
    record->entry = ring_stamp();
    memcpy(record, head, sizeof *head);
    record->record.words = size / 8;
    record->time = time;
    record->duration = record->span = 0;
    self.runtime.failure = NULL; /* its chunk may have been given back */
    query_dedup_note_other_call(&workspace->queries);
    memset((char *)record + size - sizeof(uint64_t), 0, sizeof(uint64_t));
    match_write(match, launch, (struct trace_patched *)(record + 1));
    lane_commit(&workspace->calls, size);
    return record;
}

void record_repeat_success(struct trace_call *record)
{
    self.runtime.driver_failed = false;
    record->duration = duration_since(record->time);
    store_release(&record->span, 1);
}

void record_withdraw(struct call *call)
{
    if (call->record && ring_is_open()) {
        store_release(&call->record->record.type, TRACE_WITHDRAWN);
        if (unlikely(!call->lane))
            ring_amend(&self.workspace->shared);
    }
    call->record = NULL;
}
