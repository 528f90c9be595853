/* Memory and events that processes share. A hash of the handle names the same object in all their traces. */
#include "preload/cuda/driver.h"
#include "preload/hooks/handles.h"

enum {
    FIRST_STACK_WORD = 6 /* where a handle that is passed by value begins */
};

_Static_assert(sizeof(CUipcEventHandle) == CU_IPC_HANDLE_SIZE &&
                   sizeof(CUmemPoolPtrExportData) == CU_IPC_HANDLE_SIZE,
               "one hash serves every kind of handle");

/* After success, so that a pointer to it is known to be good. Never 0. */
static uint64_t hash_of_handle(const struct call *call)
{
    const void *handle =
        has(call, DESCRIPTION) ? pointer_argument(call, DESCRIPTION) : &call->words[FIRST_STACK_WORD];

    return hash_bytes(0, handle, CU_IPC_HANDLE_SIZE) | 1;
}

static void write_memory(struct call *call)
{
    *(struct trace_memory *)record_payload(call, sizeof(struct trace_memory)) =
        (struct trace_memory){.address = argument(call, ADDRESS), .kind = call->encoder->variant};
}

static void write_memory_hash(struct call *call)
{
    ((struct trace_memory *)payload_of(call))->owner = hash_of_handle(call);
}

static void write_mapped_range(struct call *call)
{
    struct trace_memory *memory = payload_of(call);
    CUdeviceptr start;
    size_t size;

    memory->address = returned(call, OUT);
    if (driver_answers(cuMemGetAddressRange_v2, &start, &size, memory->address))
        memory->size = start + size - memory->address;
}

static void write_imported_memory(struct call *call)
{
    write_mapped_range(call);
    write_memory_hash(call);
    /* Memory from a pool, whose handle comes by pointer, has no such count. */
    if (!has(call, DESCRIPTION))
        ((struct trace_memory *)payload_of(call))->flags = TRACE_MEMORY_COUNTED;
}

static void write_event_hash(struct call *call)
{
    handles_of(call)->object = hash_of_handle(call);
}

static void write_imported_event(struct call *call)
{
    handles_of(call)->event = returned(call, OUT);
    handles_of(call)->flags = CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING;
    write_event_hash(call);
}

const struct encoder encode_export_memory = {TRACE_OP_MEMORY_EXPORT, .enter = write_memory,
                                             .leave = write_memory_hash};
const struct encoder encode_import_memory = {TRACE_OP_ALLOCATE, .variant = TRACE_MEMORY_FOREIGN,
                                             .enter = write_memory, .leave = write_imported_memory};
const struct encoder encode_import_external = {TRACE_OP_ALLOCATE, .variant = TRACE_MEMORY_FOREIGN,
                                               .enter = write_memory, .leave = write_mapped_range};
const struct encoder encode_export_event = {TRACE_OP_EVENT_EXPORT, .enter = write_handles,
                                            .leave = write_event_hash};
const struct encoder encode_import_event = {TRACE_OP_EVENT_CREATE, .enter = write_handles,
                                            .leave = write_imported_event};
