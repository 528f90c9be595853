#include "preload/library/nccl/collective.h"

#include "preload/writer/record.h"

static void write_collective(struct call *call)
{
    *(struct trace_collective *)record_payload(call, sizeof(struct trace_collective)) =
        *(const struct trace_collective *)pointer_argument(call, DESCRIPTION);
    call->record->flags |= TRACE_CALL_NO_RESULT;
}

/* The record is closed at once: NCCL's own CUDA calls follow it, and may fill its chunk. */
void collective_record(struct collective *collective, struct caller caller)
{
    static const struct encoder encoder = {TRACE_OP_COLLECTIVE, .enter = write_collective};
    struct communicator *communicator = collective->communicator;
    struct trace_collective *record = &collective->record;
    uint64_t *counter = communicator ? communicator_counter(communicator, record) : NULL;
    struct call call = {
        .hook = collective->hook, .encoder = &encoder, .caller = caller, .stack = collective->stack};

    record->communicator = communicator ? communicator->id : 0;
    if (counter && !(record->flags & TRACE_COLLECTIVE_CAPTURED))
        record->sequence = __atomic_add_fetch(counter, 1, __ATOMIC_RELAXED);
    set_argument(&call, DESCRIPTION, (uintptr_t)record);
    record_own(&call);
}

void collective_withdraw(const struct collective *collective)
{
    if (collective->record.sequence)
        __atomic_sub_fetch(communicator_counter(collective->communicator, &collective->record), 1,
                           __ATOMIC_RELAXED);
}

static void write_return(struct call *call)
{
    struct trace_handles *handles = record_payload(call, sizeof *handles);

    handles->flags = argument(call, FLAGS);
    handles->object = argument(call, OBJECT);
    call->record->flags |= TRACE_CALL_NO_RESULT;
}

void collective_record_return(struct hook *hook, int status, bool is_withdrawn)
{
    static const struct encoder encoder = {TRACE_OP_COLLECTIVE_RETURN, .enter = write_return};
    struct call call = {.hook = hook, .encoder = &encoder};

    set_argument(&call, FLAGS, status);
    set_argument(&call, OBJECT, is_withdrawn);
    record_own(&call);
}

/* Where one call's buffers go, and what they say of that call. */
struct adding {
    struct operands *operands;
    uint32_t stack;
    uint8_t kind;
};

/* The sends and receives of an all-to-all exchange are many, but lie side by side. */
static void add_bytes(const struct adding *to, unsigned use, uint64_t start, uint64_t size)
{
    enum trace_operand_name name = use == WRITES ? TRACE_OPERAND_RECEIVED : TRACE_OPERAND_SENT;
    struct operands *operands = to->operands;
    uint32_t count = operands->call.count;

    for (uint32_t i = 0; i < count; i++) {
        struct trace_buffer *buffer = &operands->call.buffers[i];

        if (buffer->name == name && buffer->stack == to->stack && buffer->start + buffer->width == start) {
            buffer->width += size;
            return;
        }
    }
    operands_add_bytes(operands, name, use, (const void *)start, size);
    if (operands->call.count > count) {
        operands->call.buffers[count].kind = to->kind;
        operands->call.buffers[count].stack = to->stack;
    }
}

/* One block for each rank. In place, the rank's own block is where it belongs already, and is left alone. */
static void add_blocks(const struct adding *to, unsigned use, uint64_t start, uint64_t block,
                       const struct communicator *communicator, uint64_t other_buffer)
{
    uint64_t own = start + communicator->rank * block, end = start + communicator->size * block;

    if (other_buffer != own) {
        add_bytes(to, use, start, end - start);
        return;
    }
    add_bytes(to, use, start, own - start);
    add_bytes(to, use, own + block, end - own - block);
}

void collective_add_operands(const struct collective *collective, const struct collective *first,
                             struct operands *operands)
{
    const struct trace_collective *call = &collective->record;
    const struct communicator *communicator = collective->communicator;
    uint64_t block = call->count * trace_element_size(call->type), all = block * communicator->size;
    bool is_root = call->peer == communicator->rank;
    bool is_first_line = collective->stack == first->stack && collective->hook == first->hook;
    const struct adding *to =
        &(struct adding){operands, is_first_line ? 0 : collective->stack, is_first_line ? 0 : call->kind};

    if (!trace_element_size(call->type) || !communicator->size) {
        operands_set_partial(operands);
        return;
    }
    switch (call->kind) {
    case TRACE_BROADCAST:
        add_bytes(to, READS, call->send, is_root ? block : 0);
        add_bytes(to, WRITES, call->receive, is_root && call->send == call->receive ? 0 : block);
        break;
    case TRACE_ALL_GATHER:
    case TRACE_GATHER:
        if (call->kind == TRACE_ALL_GATHER || is_root)
            add_blocks(to, WRITES, call->receive, block, communicator, call->send);
        add_bytes(to, READS, call->send, block);
        break;
    case TRACE_SCATTER:
        if (is_root)
            add_blocks(to, READS, call->send, block, communicator, call->receive);
        if (!is_root || call->receive != call->send + communicator->rank * block)
            add_bytes(to, WRITES, call->receive, block);
        break;
    default:
        add_bytes(to, READS, call->send,
                  call->kind == TRACE_REDUCE_SCATTER || call->kind == TRACE_ALL_TO_ALL ? all : block);
        if (call->kind != TRACE_REDUCE || is_root)
            add_bytes(to, WRITES, call->receive, call->kind == TRACE_ALL_TO_ALL ? all : block);
    }
}
