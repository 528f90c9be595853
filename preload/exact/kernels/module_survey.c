#include "preload/exact/kernels/module_survey.h"

#include "preload/cuda/code/cubin.h"
#include "preload/exact/kernels/selection.h"
#include "trace/exact.h"

#include <stdlib.h>

/* From sm_70 on an instruction has 16 bytes. Its lowest 9 bits are the operation, whatever its operands. */
enum {
    FIRST_KNOWN_ARCHITECTURE = 70,
    OPERATION_COUNT = 1 << 9
};

static const uint8_t cause_of_operation[OPERATION_COUNT] = {
    [0x160] = TRACE_MEASUREMENT_TEXTURES,      /* TEX */
    [0x163] = TRACE_MEASUREMENT_TEXTURES,      /* TLD4 */
    [0x166] = TRACE_MEASUREMENT_TEXTURES,      /* TLD */
    [0x16c] = TRACE_MEASUREMENT_TEXTURES,      /* TXD */
    [0x1b4] = TRACE_MEASUREMENT_TENSOR_COPIES, /* UTMALDG */
    [0x1b5] = TRACE_MEASUREMENT_TENSOR_COPIES, /* UTMASTG */
    [0x1b6] = TRACE_MEASUREMENT_TENSOR_COPIES, /* UTMAREDG */
    [0x1ba] = TRACE_MEASUREMENT_BULK_COPIES,   /* UBLKCP */
    [0x1bb] = TRACE_MEASUREMENT_BULK_COPIES,   /* UBLKRED */
};

static uint32_t scan(const struct machine_code *code, const unsigned char *cubin)
{
    const unsigned char *bytes = cubin + code->offset;
    uint32_t accesses = 0;

    if (code->architecture < FIRST_KNOWN_ARCHITECTURE)
        return 0;
    for (size_t at = 0; at + INSTRUCTION_BYTES <= code->size; at += INSTRUCTION_BYTES)
        accesses |= cause_of_operation[(bytes[at] | bytes[at + 1] << 8) % OPERATION_COUNT];
    return accesses;
}

struct module_survey *survey_module(const unsigned char *cubin, size_t size)
{
    size_t count;
    struct machine_code *codes = cubin_list_code(cubin, size, &count);
    struct module_survey *survey = codes ? calloc(1, sizeof *survey + count * sizeof *survey->special) : NULL;

    for (size_t i = 0; survey && i < count && !survey->is_wanted; i++)
        survey->is_wanted = selection_has((const char *)cubin + codes[i].name_offset);
    for (size_t i = 0; survey && survey->is_wanted && i < count; i++) {
        survey->special[survey->count].name_hash = codes[i].name_hash;
        survey->special[survey->count].accesses = scan(&codes[i], cubin);
        survey->count += survey->special[survey->count].accesses != 0;
    }
    free(codes);
    return survey;
}

uint32_t special_accesses(const struct module_survey *survey, const char *name)
{
    uint64_t name_hash = survey->count && name ? cubin_name_hash(name) : 0;
    uint32_t accesses = 0;

    for (size_t i = 0; i < survey->count; i++)
        if (!name || survey->special[i].name_hash == name_hash)
            accesses |= survey->special[i].accesses;
    return accesses;
}
