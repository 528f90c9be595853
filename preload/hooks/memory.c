/* Allocation and release. An encoder's variant is the kind of memory. */
#include "preload/cuda/memory_kinds.h"
#include "preload/ring/ring.h"
#include "preload/writer/record.h"

#include <cuda.h>

static uint64_t row_count(const struct call *call)
{
    return has(call, HEIGHT) ? argument(call, HEIGHT) : 1;
}

static void write_memory(struct call *call)
{
    if (call->encoder->variant == TRACE_MEMORY_POOL || call->encoder->variant == TRACE_MEMORY_FOREIGN)
        memory_kinds_stop_remembering();
    *(struct trace_memory *)record_payload(call, sizeof(struct trace_memory)) = (struct trace_memory){
        .stream = argument(call, STREAM),
        .address = argument(call, ADDRESS),
        .size = argument(call, BYTES) * row_count(call),
        .owner = argument(call, OBJECT),
        .kind = call->encoder->variant,
        .flags = argument(call, FLAGS),
    };
}

/* The caller need not ask for a variable's size, but the trace needs it. */
static void write_lookup(struct call *call)
{
    write_memory(call);
    call->arguments[BYTES] = 0;
    if (argument(call, OUT) && !argument(call, OUT_SIZE))
        replace_argument(call, OUT_SIZE, &call->arguments[BYTES]);
}

static void write_new_memory(struct call *call)
{
    struct trace_memory *memory = payload_of(call);

    memory->address = returned(call, OUT);
    if (has(call, OUT_SIZE))
        memory->size = returned(call, OUT_SIZE) * row_count(call);
}

static void forget_kinds(struct call *call)
{
    (void)call;
    memory_kinds_forget();
}

static void write_release(struct call *call)
{
    write_memory(call);
    memory_kinds_forget();
}

static void write_sync_memops(struct call *call)
{
    const unsigned char *value = pointer_argument(call, DESCRIPTION);

    if (argument(call, ATTRIBUTE) == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS)
        ((struct trace_memory *)payload_of(call))->flags = *value;
}

/* Such an object hides an address from the kernel's arguments. */
static void note_texture(struct call *call)
{
    (void)call;
    ring_set_flag(TRACE_FILE_TEXTURES);
}

#define ALLOCATES(kind)                                                                                      \
    {                                                                                                        \
        TRACE_OP_ALLOCATE, .variant = (kind), .enter = write_memory, .leave = write_new_memory               \
    }
#define FREES(kind)                                                                                          \
    {                                                                                                        \
        TRACE_OP_FREE, .variant = (kind), .enter = write_release, .leave = forget_kinds                      \
    }

const struct encoder encode_allocate_device = ALLOCATES(TRACE_MEMORY_DEVICE);
const struct encoder encode_allocate_managed = ALLOCATES(TRACE_MEMORY_MANAGED);
const struct encoder encode_allocate_pinned = ALLOCATES(TRACE_MEMORY_PINNED);
const struct encoder encode_find_global = {TRACE_OP_ALLOCATE, .variant = TRACE_MEMORY_GLOBAL,
                                           .enter = write_lookup, .leave = write_new_memory};
const struct encoder encode_map_foreign = ALLOCATES(TRACE_MEMORY_FOREIGN);
const struct encoder encode_register_host = {TRACE_OP_ALLOCATE, .variant = TRACE_MEMORY_REGISTERED,
                                             .enter = write_memory};
const struct encoder encode_free_device = FREES(TRACE_MEMORY_DEVICE);
const struct encoder encode_free_pinned = FREES(TRACE_MEMORY_PINNED);
const struct encoder encode_unregister_host = FREES(TRACE_MEMORY_REGISTERED);
const struct encoder encode_pointer_attribute = {TRACE_OP_SYNC_MEMOPS, .enter = write_memory,
                                                 .leave = write_sync_memops};
const struct encoder encode_allocate_from_pool = ALLOCATES(TRACE_MEMORY_POOL);
const struct encoder encode_reserve_addresses = ALLOCATES(TRACE_MEMORY_RESERVED);
const struct encoder encode_free_addresses = FREES(TRACE_MEMORY_RESERVED);
const struct encoder encode_texture_create = {TRACE_OP_OTHER, RECORD_FAILURES, .follow = note_texture};
const struct encoder encode_map = {TRACE_OP_MAP, .enter = write_memory};
const struct encoder encode_unmap = {TRACE_OP_UNMAP, .enter = write_release, .leave = forget_kinds};
const struct encoder encode_close_memory = FREES(TRACE_MEMORY_FOREIGN);
/* An allocation node has its address before it runs. */
const struct encoder encode_allocation_node = {TRACE_OP_ALLOCATE, .variant = TRACE_MEMORY_POOL,
                                               .enter = write_memory};
