#include "analyzer/read/launch_delta.h"

#include "trace/names.h"

#include <string.h>

static size_t launch_size(const struct trace_pattern *pattern)
{
    return trace_record_size(&pattern->head.record) - sizeof *pattern;
}

bool pattern_is_sound(const struct trace_pattern *pattern)
{
    return launch_size(pattern) >= sizeof(struct trace_launch) &&
           launch_size(pattern) <= sizeof(union whole_launch);
}

bool patches_fit(const struct trace_call *call)
{
    const struct trace_patched *patched = (const void *)(call + 1);
    size_t size = trace_record_size(&call->record) - sizeof *call - call_ranges_size(&call->record);

    return size >= sizeof *patched &&
           patched->patch_count * sizeof *patched->patches <= size - sizeof *patched;
}

static const struct trace_launch *patch(const struct trace_pattern *pattern,
                                        const struct trace_patched *patched, union whole_launch *room)
{
    if (!patched->patch_count)
        return (const void *)pattern->launch;
    memcpy(room, pattern->launch, launch_size(pattern));
    for (unsigned i = 0; i < patched->patch_count; i++) {
        if (patched->patches[i].at >= launch_size(pattern) / sizeof *room->words)
            return NULL;
        room->words[patched->patches[i].at] = patched->patches[i].value;
    }
    return &room->launch;
}

void restore_launch(const struct definitions *definitions, struct call *call, union whole_launch *room)
{
    const struct trace_patched *patched = (const void *)call->tail;
    const struct trace_pattern *pattern = definitions_find(definitions, TRACE_PATTERN, patched->pattern);
    const struct trace_launch *launch = pattern ? patch(pattern, patched, room) : NULL;

    if (!launch || launch->argument_bytes > launch_size(pattern) - sizeof *launch)
        return;
    call->head.record.op = TRACE_OP_LAUNCH;
    call->launch = *launch;
    call->tail = (const unsigned char *)(launch + 1);
    call->tail_size = launch_size(pattern) - sizeof *launch;
}
