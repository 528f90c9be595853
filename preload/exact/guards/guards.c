#include "preload/exact/guards/guards.h"

#include "preload/arch/x86_64/unwind.h"
#include "preload/cuda/driver.h"
#include "preload/exact/guards/areas.h"
#include "preload/exact/guards/completion.h"
#include "preload/exact/guards/faults.h"
#include "preload/exact/guards/log.h"
#include "preload/exact/guards/mappings.h"
#include "preload/exact/guards/operands.h"
#include "preload/ring/ring.h"
#include "preload/util/signals.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

enum {
    LARGEST_POINTER_TABLE = 1 << 16,
    MOST_GRAPH_OPERANDS = 4096,
};

struct graph_operand {
    uint64_t graph;
    struct guard guard;
};

enum guard_level guards_level;

static struct graph_operand graph_operands[MOST_GRAPH_OPERANDS];
static size_t graph_operand_count;
static THREAD_LOCAL uintptr_t left_unguarded; /* to be logged when the call's own records are done */
static THREAD_LOCAL bool locked_for_fork;

static void before_fork(void)
{
    locked_for_fork = signal_lock();
}

static void after_fork(void)
{
    if (locked_for_fork)
        signal_unlock();
}

static void after_fork_in_child(void)
{
    guards_level = GUARD_NOTHING;
    pages_stop();
    areas_remove(ALL_ADDRESSES);
    signals_give_back();
    after_fork();
}

static void release_all(void)
{
    if (signal_lock()) {
        pages_release(ALL_ADDRESSES);
        signal_unlock();
    }
}

void guards_start(void)
{
    if (pthread_atfork(before_fork, after_fork, after_fork_in_child) != 0)
        return;
    log_find_driver();
    signals_before_blocking(release_all);
    ring_set_flag(settings_get()->guards == GUARD_ALL ? TRACE_FILE_GUARDS : TRACE_FILE_COPY_GUARDS);
    store_release(&guards_level, settings_get()->guards);
}

/* Registered memory is the program's: its end pages may hold anything, and it may not be writable. */
static struct range pages_of_registered(struct range bytes, unsigned flags)
{
    if (flags & (CU_MEMHOSTREGISTER_IOMEMORY | CU_MEMHOSTREGISTER_READ_ONLY) ||
        may_be_own_stack(bytes.start, bytes.end))
        return (struct range){0};
    return (struct range){pages_around((struct range){0, bytes.start}).end,
                          pages_around((struct range){bytes.end, 0}).start};
}

static bool is_host_kind(enum trace_memory_kind kind)
{
    return kind == TRACE_MEMORY_PINNED || kind == TRACE_MEMORY_REGISTERED || kind == TRACE_MEMORY_MANAGED;
}

/* A pool may be of any kind. */
static enum trace_memory_kind guarded_kind(const struct trace_memory *memory)
{
    if (guards_level == GUARD_COPIES)
        return memory->kind == TRACE_MEMORY_PINNED ? memory->kind : TRACE_MEMORY_UNKNOWN;
    return memory->kind == TRACE_MEMORY_POOL ? driver_memory_kind(memory->address) : memory->kind;
}

static void note_allocation(const struct trace_memory *memory)
{
    enum trace_memory_kind kind = guarded_kind(memory);
    struct range bytes = {memory->address, memory->address + memory->size};
    struct area area = {bytes,
                        kind == TRACE_MEMORY_REGISTERED ? pages_of_registered(bytes, memory->flags)
                                                        : pages_around(bytes),
                        .is_reachable = kind == TRACE_MEMORY_MANAGED};

    if (!memory->size || !signal_lock())
        return;
    if (!is_host_kind(kind))
        areas_remove(bytes);
    else if (!areas_add(area))
        left_unguarded = bytes.start;
    if (guards_level == GUARD_COPIES && is_host_kind(kind))
        pages_release(area.pages); /* they are shared from now on */
    signal_unlock();
}

/* An upload may be a table of pointers. The driver has just read it, or will, so it can be read. */
static void note_upload(const struct trace_copy *copy)
{
    enum trace_memory_kind source = copy->found[TRACE_SOURCE];
    struct range bytes = {copy->address[TRACE_SOURCE], copy->address[TRACE_SOURCE] + copy->width};
    uintptr_t word;

    if (copy->width > LARGEST_POINTER_TABLE || copy->stated[TRACE_SOURCE] > TRACE_SIDE_HOST ||
        copy->found[TRACE_TARGET] != TRACE_MEMORY_DEVICE ||
        (source != TRACE_MEMORY_PAGEABLE && source != TRACE_MEMORY_PINNED))
        return;
    pages_open(copy, bytes, PROT_READ);
    for (uintptr_t at = bytes.start; at + sizeof word <= bytes.end; at += sizeof word) {
        memcpy(&word, (const void *)at, sizeof word);
        areas_mark_reachable(word);
    }
    pages_close(copy);
}

static void place_guard(struct guard guard, void *position)
{
    if (!pages_any_guarded())
        faults_catch();
    if (guards_level == GUARD_COPIES)
        mappings_note_guard(guard.pages);
    guard.queued = *(const struct position *)position;
    if (!pages_guard(guard))
        left_unguarded = guard.bytes.start;
}

static void open_operand(struct guard guard, void *call)
{
    pages_open(call, guard.bytes, PROT_READ | PROT_WRITE);
}

static void remember_graph_operand(struct guard guard, void *graph)
{
    struct graph_operand added = {*(const uint64_t *)graph, guard};

    for (const struct graph_operand *at = graph_operands; at < graph_operands + graph_operand_count; at++)
        if (at->graph == added.graph && at->guard.bytes.start == guard.bytes.start &&
            at->guard.bytes.end == guard.bytes.end && at->guard.gpu_writes == guard.gpu_writes)
            return;
    if (graph_operand_count < MOST_GRAPH_OPERANDS)
        graph_operands[graph_operand_count++] = added;
    else
        left_unguarded = guard.bytes.start;
}

static void forget_graph(uint64_t graph)
{
    for (size_t i = graph_operand_count; i--;)
        if (graph_operands[i].graph == graph)
            graph_operands[i] = graph_operands[--graph_operand_count];
}

static void guard_graph(uint64_t graph, struct position position)
{
    for (const struct graph_operand *at = graph_operands; at < graph_operands + graph_operand_count; at++) {
        const struct area *area = at->graph == graph ? areas_find(at->guard.bytes) : NULL;

        if (area && area->pages.start <= at->guard.pages.start && at->guard.pages.end <= area->pages.end)
            place_guard(at->guard, &position);
    }
}

/* What a kernel finds by itself shows only in a measurement. */
static void guard_reachable(struct position position)
{
    if (guards_level == GUARD_ALL && settings_get()->exact)
        for_each_reachable(place_guard, &position);
}

static void observe_work(const struct trace_call *record)
{
    struct position position = position_of(record);

    if (record->record.op == TRACE_OP_LAUNCH || record->flags & TRACE_CALL_ASYNC)
        for_each_operand(record, place_guard, &position);
    if (record->record.op == TRACE_OP_LAUNCH)
        guard_reachable(position);
    else if (record->record.op == TRACE_OP_COPY && settings_get()->exact)
        note_upload((const void *)(record + 1));
}

static void observe_locked(const struct trace_call *record)
{
    const struct trace_handles *handles = (const void *)(record + 1);
    const struct trace_graph_part *part = (const void *)(record + 1);

    switch (record->record.op) {
    case TRACE_OP_COPY:
    case TRACE_OP_MEMSET:
    case TRACE_OP_LAUNCH:
        observe_work(record);
        break;
    case TRACE_OP_GRAPH_NODE:
        for_each_operand((const void *)(part + 1), remember_graph_operand, &(uint64_t){part->graph});
        break;
    case TRACE_OP_GRAPH_LAUNCH:
        guard_graph(handles->object, position_of(record));
        guard_reachable(position_of(record));
        break;
    case TRACE_OP_GRAPH_DEFINE:
    case TRACE_OP_GRAPH_DESTROY:
        forget_graph(handles->object);
        break;
    default:
        break;
    }
}

/* Memory goes down with its context, and only the driver knows which that was. */
static void forget_dead_areas(void)
{
    struct range rest = ALL_ADDRESSES;

    while (signal_lock()) {
        const struct area *area = areas_find(rest);
        struct range bytes = area ? area->bytes : (struct range){0};

        signal_unlock();
        if (!area)
            return;
        if (!is_host_kind(driver_memory_kind(bytes.start)) && signal_lock()) {
            areas_remove(bytes);
            signal_unlock();
        }
        rest.start = bytes.end;
    }
}

void guards_observe(const struct trace_call *record)
{
    enum trace_op op = record->record.op;

    if (record->flags & TRACE_CALL_CAPTURED || !record->api)
        return;
    if (op == TRACE_OP_ALLOCATE) {
        note_allocation((const void *)(record + 1));
    } else if (op_may_end_context(op)) {
        forget_dead_areas();
    } else if ((areas_exist() || op == TRACE_OP_STREAM_CREATE) && signal_lock()) {
        completion_observe(record);
        observe_locked(record);
        signal_unlock();
    }
}

void guards_enter(const struct call *call)
{
    enum trace_op op = call->encoder->op;
    uintptr_t address = argument(call, ADDRESS);

    if (!areas_exist() || !signal_lock())
        return;
    if (op == TRACE_OP_FREE)
        areas_remove((struct range){address, address + 1});
    else if (op_may_end_context(op))
        pages_release(ALL_ADDRESSES);
    else if (call->record && op != TRACE_OP_LAUNCH) /* the driver may copy with the CPU */
        for_each_operand(call->record, open_operand, (void *)call);
    signal_unlock();
}

void guards_leave(const struct call *call)
{
    if (signal_lock()) {
        pages_close(call);
        signal_unlock();
    }
    if (left_unguarded)
        log_unguarded(left_unguarded);
    left_unguarded = 0;
}
