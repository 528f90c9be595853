#include "analyzer/read/definitions.h"

#include "analyzer/read/code_records.h"
#include "analyzer/read/launch_delta.h"
#include "analyzer/read/measurements.h"
#include "trace/names.h"
#include "trace/progress.h"

#include <string.h>

enum {
    ROOM_FOR_ANY_FILE = 256 << 20,
    ROOM_PER_FILE_BYTE = 256,
    BOOKKEEPING_BYTES = 64,
};

static const struct {
    size_t fixed_size;
    unsigned strings;
} layouts[UINT8_MAX + 1] = {
    [TRACE_API] = {sizeof(struct trace_api), 1},
    [TRACE_CONTEXT] = {sizeof(struct trace_context), 0},
    [TRACE_MODULE] = {sizeof(struct trace_module), 1},
    [TRACE_KERNEL] = {sizeof(struct trace_kernel), 1},
    [TRACE_LIBRARY] = {sizeof(struct trace_library), 1},
    [TRACE_SYMBOL] = {sizeof(struct trace_symbol), 2},
    [TRACE_SCRIPT_FRAME] = {sizeof(struct trace_script_frame), 2},
    [TRACE_CODE] = {sizeof(struct trace_code), 0},
    [TRACE_FOOTPRINT] = {sizeof(struct trace_footprint), 0},
    [TRACE_MEASUREMENT] = {sizeof(struct trace_measurement), 0},
    [TRACE_PATTERN] = {sizeof(struct trace_pattern), 0},
    [TRACE_NAME] = {sizeof(struct trace_name), 1},
    [TRACE_JOB] = {sizeof(struct trace_job), 0},
    [TRACE_COMMUNICATOR] = {sizeof(struct trace_communicator), 0},
    [TRACE_PROGRESS] = {sizeof(struct trace_progress), 0},
};

void definitions_init(struct definitions *definitions)
{
    for (int type = 0; type <= UINT8_MAX; type++) {
        definitions->of_type[type] = g_ptr_array_new_with_free_func(g_free);
        definitions->by_id[type] = table_new(type == TRACE_KERNEL ? g_free : NULL);
    }
}

void definitions_clear(struct definitions *definitions)
{
    for (int type = 0; type <= UINT8_MAX; type++) {
        g_ptr_array_unref(definitions->of_type[type]);
        table_clear(&definitions->by_id[type]);
    }
}

void definitions_limit(struct definitions *definitions, uint64_t file_size)
{
    definitions->room = ROOM_FOR_ANY_FILE + file_size * ROOM_PER_FILE_BYTE;
}

static size_t strings_offset(const struct trace_record *record)
{
    size_t offset = layouts[record->type].fixed_size;

    if (record->type == TRACE_KERNEL)
        offset += ((const struct trace_kernel *)record)->parameter_count * sizeof(struct trace_parameter);
    return offset;
}

static bool strings_are_terminated(const struct trace_record *record)
{
    size_t size = trace_record_size(record), at = strings_offset(record);

    for (unsigned i = 0; i < layouts[record->type].strings; i++) {
        if (at >= size)
            return false;
        at += strnlen((const char *)record + at, size - at) + 1;
        if (at > size)
            return false;
    }
    return true;
}

static bool parameters_fit(const struct trace_kernel *kernel)
{
    for (uint32_t i = 0; i < kernel->parameter_count; i++)
        if (kernel->parameters[i].offset + kernel->parameters[i].size > TRACE_ARGUMENTS_MAX)
            return false;
    return true;
}

static bool is_sound(const struct trace_record *record)
{
    if (!strings_are_terminated(record))
        return false;
    switch (record->type) {
    case 0:
    case TRACE_CALL:
    case TRACE_END:
    case TRACE_TIMES:
        return false;
    case TRACE_CONTEXT:
        return ((const struct trace_context *)record)->device >= -1;
    case TRACE_COMMUNICATOR:
        return ((const struct trace_communicator *)record)->rank <
               ((const struct trace_communicator *)record)->size;
    case TRACE_MODULE:
        return ((const struct trace_module *)record)->build_id_size <= TRACE_BUILD_ID_MAX;
    case TRACE_KERNEL:
        return parameters_fit((const void *)record);
    case TRACE_CODE:
        return code_is_sound((const void *)record);
    case TRACE_FOOTPRINT:
        return footprint_is_sound((const void *)record);
    case TRACE_MEASUREMENT:
        return measurement_is_sound((const void *)record);
    case TRACE_PATTERN:
        return pattern_is_sound((const void *)record);
    default:
        return true;
    }
}

static struct kernel *describe_kernel(const struct trace_record *record)
{
    struct kernel kernel = {(const char *)record + strings_offset(record), (const void *)record};

    return g_memdup2(&kernel, sizeof kernel);
}

bool definitions_add(struct definitions *definitions, const struct trace_record *record)
{
    size_t size = trace_record_size(record);
    size_t whole_size = MAX(size, layouts[record->type].fixed_size);

    definitions->too_large |= whole_size + BOOKKEEPING_BYTES > definitions->room;
    if (definitions->too_large)
        return false;
    definitions->room -= whole_size + BOOKKEEPING_BYTES;

    struct trace_definition *copy = g_malloc0(whole_size);
    memcpy(copy, record, size);
    if (!is_sound(&copy->record)) {
        g_free(copy);
        return false;
    }
    g_ptr_array_add(definitions->of_type[record->type], copy);
    if (copy->id && !definitions_find(definitions, record->type, copy->id))
        table_set(&definitions->by_id[record->type], copy->id,
                  record->type == TRACE_KERNEL ? (void *)describe_kernel(&copy->record) : copy);
    return true;
}

const void *definitions_find(const struct definitions *definitions, enum trace_record_type type, uint32_t id)
{
    return table_get(&definitions->by_id[type], id);
}
