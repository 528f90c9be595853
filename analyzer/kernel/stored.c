#include "analyzer/kernel/stored.h"

#include "analyzer/read/code_records.h"

#include <string.h>

/* SplitMix64's finalizer: launches often differ in a few bits, and a collision would be a wrong footprint. */
static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) + UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    hash = (hash ^ hash >> 27) * UINT64_C(0x94d049bb133111eb);
    return hash ^ hash >> 31;
}

static uint64_t mix_bytes(uint64_t hash, const void *bytes, size_t size)
{
    hash = mix(hash, size);
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;

        memcpy(&word, (const char *)bytes + at, MIN(sizeof word, size - at));
        hash = mix(hash, word);
    }
    return hash;
}

uint64_t footprint_key(const struct trace_kernel *kernel, const struct call *launch)
{
    const struct trace_launch *shape = &launch->launch;
    uint64_t key = mix(mix(0, kernel->code_hash), (uint64_t)shape->flags << 32 | shape->shared_bytes);

    key = mix_bytes(key, kernel->parameters, kernel->parameter_count * sizeof *kernel->parameters);
    key = mix_bytes(key, shape->grid, sizeof shape->grid);
    key = mix_bytes(key, shape->block, sizeof shape->block);
    return mix_bytes(key, launch->tail, shape->argument_bytes);
}

static struct trace_access access_encode(const struct access *access)
{
    const struct extent *extent = &access->extent;

    return (struct trace_access){
        .start = extent->start,
        .width = extent->width,
        .rows = extent->rows,
        .pitch = extent->pitch,
        .slices = extent->slices,
        .slice_pitch = extent->slice_pitch,
        .parameter = access->parameter,
        .mode = access->mode,
        .evidence = access->evidence,
        .certainty = access->certainty,
        .is_bound = access->is_bound,
    };
}

struct trace_footprint *footprint_encode(const struct footprint *footprint, uint64_t key)
{
    size_t size = sizeof(struct trace_footprint) + footprint->count * sizeof(struct trace_access);

    if (size / 8 > UINT16_MAX)
        return NULL;

    struct trace_footprint *stored = g_malloc(size);
    *stored = (struct trace_footprint){
        .head.record = {.words = size / 8, .type = TRACE_FOOTPRINT},
        .key = key,
        .flags = footprint->flags,
        .count = footprint->count,
    };
    for (unsigned i = 0; i < footprint->count; i++)
        stored->accesses[i] = access_encode(&footprint->accesses[i]);
    return stored;
}

bool footprint_pack(const struct footprint *footprint, uint64_t key, uint32_t id, struct packer *packer)
{
    struct trace_footprint *stored = footprint_encode(footprint, key);

    if (!stored)
        return false;
    stored->head.id = id;
    packer_add_definition(packer, &stored->head);
    g_free(stored);
    return true;
}

struct footprint *footprint_decode(const struct trace_footprint *stored, const struct trace_kernel *kernel)
{
    struct footprint *footprint = g_malloc(sizeof *footprint + stored->count * sizeof *footprint->accesses);

    *footprint = (struct footprint){.flags = stored->flags, .count = stored->count};
    for (uint32_t i = 0; i < stored->count; i++) {
        struct access *access = &footprint->accesses[i];

        access_decode(&stored->accesses[i], access);
        if (access->parameter >= (int)kernel->parameter_count)
            access->parameter = -1;
    }
    return footprint;
}
