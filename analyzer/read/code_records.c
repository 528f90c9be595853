#include "analyzer/read/code_records.h"

bool code_is_sound(const struct trace_code *code)
{
    return sizeof *code + code->size <= trace_record_size(&code->head.record) &&
           (uint64_t)code->offset + code->size <= code->total_size;
}

bool access_decode(const struct trace_access *stored, struct access *access)
{
    *access = (struct access){
        .extent = {stored->start, stored->width, stored->rows, stored->pitch, stored->slices,
                   stored->slice_pitch},
        .mode = stored->mode,
        .evidence = stored->evidence,
        .certainty = stored->certainty,
        .is_bound = stored->is_bound,
        .parameter = stored->parameter,
    };
    return stored->mode <= ACCESS_WRITE && stored->evidence <= EVIDENCE_EXACT &&
           stored->certainty <= CERTAIN && stored->parameter >= -1 && extent_normalize(&access->extent);
}

bool footprint_is_sound(const struct trace_footprint *footprint)
{
    struct access access;

    if (sizeof *footprint + footprint->count * sizeof *footprint->accesses >
        trace_record_size(&footprint->head.record))
        return false;
    for (uint32_t i = 0; i < footprint->count; i++)
        if (!access_decode(&footprint->accesses[i], &access))
            return false;
    return true;
}
