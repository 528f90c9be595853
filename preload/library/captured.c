#include "preload/library/captured.h"

#include "preload/util/shared_map.h"

#include <string.h>

/* Later launches are judged by their machine code alone. */
static struct shared_map launches = SHARED_MAP(1 << 17);

/* By parameter, since the padding between them does not survive in a node. */
static uint64_t key_of(const struct kernel *kernel, const struct trace_launch *launch)
{
    const char *arguments = (const char *)(launch + 1);
    uint64_t key = hash_bytes(kernel->name_hash, launch->grid, sizeof launch->grid);

    key = hash_bytes(key, launch->block, sizeof launch->block);
    for (uint32_t i = 0; i < kernel->parameter_count; i++)
        key = hash_bytes(key, arguments + kernel->parameters[i].offset, kernel->parameters[i].size);
    return key;
}

void captured_remember(const struct kernel *kernel, const struct trace_launch *launch,
                       const struct trace_library_call *call)
{
    static const struct trace_library_call ambiguous;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct operands known;

    if (!launch->argument_bytes)
        return;

    uint64_t key = key_of(kernel, launch);
    pthread_mutex_lock(&lock);
    size_t size = shared_map_get(&launches, key, &known, sizeof known);
    known.call.serial = call->serial;
    /* NCCL's arguments hold the whole call, so equal ones differ only in where they were made. */
    if (size && !(call->flags & TRACE_LIBRARY_CALL_COLLECTIVE) &&
        (size != trace_library_call_size(call) || memcmp(&known, call, size) != 0))
        call = &ambiguous;
    shared_map_put(&launches, key, call, trace_library_call_size(call));
    pthread_mutex_unlock(&lock);
}

bool captured_recall(const struct kernel *kernel, const struct trace_launch *launch,
                     struct operands *operands)
{
    return launch->argument_bytes &&
           shared_map_get(&launches, key_of(kernel, launch), operands, sizeof *operands) &&
           operands->call.api;
}
