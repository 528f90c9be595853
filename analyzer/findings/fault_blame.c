#include "analyzer/findings/fault_blame.h"

#include "analyzer/findings/messages.h"
#include "analyzer/model/memory/accesses.h"

#include <cuda.h>
#include <inttypes.h>

/* Linux maps nothing outside the first two, and puts heaps, stacks and CUDA's memory above the third. */
#define LOWEST_ADDRESS UINT64_C(0x10000)
#define ADDRESSES_END  (UINT64_C(1) << 47)
#define USUAL_ADDRESS  UINT64_C(0x550000000000)

enum {
    WORD_ALIGNMENT = 4,
    VECTOR_ALIGNMENT = 16
};

struct inquiry {
    struct model *model;
    const struct call *launch;
    const struct operation *operation;
    const struct footprint *footprint; /* NULL if the code is not at hand */
    struct suspicion worst;
    bool has_zero_argument;
};

G_GNUC_PRINTF(3, 4)
static void suspect(struct inquiry *inquiry, enum likelihood likelihood, const char *format, ...)
{
    va_list arguments;

    if (likelihood <= inquiry->worst.likelihood)
        return;
    g_free(inquiry->worst.reason);
    va_start(arguments, format);
    inquiry->worst = (struct suspicion){likelihood, g_strdup_vprintf(format, arguments)};
    va_end(arguments);
}

/* As at the launch. */
static const struct region *memory_of(const struct inquiry *inquiry, uint64_t address)
{
    return inquiry->operation ? touched_region(inquiry->operation, address)
                              : memory_at(inquiry->model, address);
}

/* The end of a range is a fair thing to pass. */
static bool is_stray(const struct inquiry *inquiry, uint64_t pointer)
{
    return !memory_of(inquiry, pointer) && !region_is_alive(memory_at(inquiry->model, pointer - 1));
}

static void suspect_stray(struct inquiry *inquiry, enum likelihood likelihood, unsigned parameter,
                          uint64_t pointer)
{
    bool is_address = pointer >= LOWEST_ADDRESS && pointer < ADDRESSES_END;

    suspect(inquiry, likelihood, "argument %u (%#" PRIx64 ")%s %s", parameter + 1, pointer,
            likelihood == CONCEIVABLE ? ", if it is a pointer," : "",
            is_address ? "is no CUDA memory of this process: pageable host memory, another process's, or wild"
                       : "is a wild pointer");
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}

/* An access names its parameter, which may be a structure with several pointers. */
static uint64_t pointer_behind(const struct inquiry *inquiry, const struct access *access)
{
    const struct region *region = memory_of(inquiry, access->extent.start);
    uint64_t nearest = 0;

    for (struct pointer_cursor at = pointers_of(inquiry->model, inquiry->launch); next_word(&at);) {
        if ((int)at.parameter != access->parameter)
            continue;
        if (region && memory_of(inquiry, at.value) == region)
            return at.value;
        if (distance(at.value, access->extent.start) < distance(nearest, access->extent.start))
            nearest = at.value;
    }
    return nearest;
}

static void examine_access(struct inquiry *inquiry, const struct access *access)
{
    uint64_t pointer = pointer_behind(inquiry, access), end = extent_end(&access->extent);
    const struct region *region = memory_of(inquiry, pointer);
    bool is_proven = access->certainty != POSSIBLE;

    if (pointer && is_stray(inquiry, pointer)) {
        suspect_stray(inquiry,
                      is_proven      ? NEAR_CERTAIN
                      : access->mode ? LIKELY
                                     : CONCEIVABLE,
                      access->parameter, pointer);
    } else if (region && region->kind != TRACE_MEMORY_UNKNOWN && access->certainty == CERTAIN &&
               (end > region->end || access->extent.start < region->start)) {
        bool is_past = end > region->end;
        g_autofree char *excess =
            size_phrase(is_past ? end - region->end : region->start - access->extent.start);

        suspect(inquiry, VERY_LIKELY, "argument %d: it %s up to %s %s of the allocation",
                access->parameter + 1, access_verb(&(struct placed_access){.access = *access}), excess,
                is_past ? "past the end" : "before the start");
    }
}

static void examine_word(struct inquiry *inquiry, const struct pointer_cursor *at)
{
    bool is_pointer = signature_of(inquiry->model, at->kernel)[at->parameter] != ACCESS_UNKNOWN;
    bool is_alone = at->kernel->parameters[at->parameter].size == sizeof at->value;
    /* Then its accesses have named every pointer that it uses, except null ones. */
    bool is_understood = inquiry->footprint && inquiry->footprint->flags & FOOTPRINT_ATTRIBUTED;
    const struct region *region = memory_of(inquiry, at->value);

    inquiry->has_zero_argument |= !at->value;
    if (!at->value && is_pointer)
        suspect(inquiry, PLAUSIBLE, "argument %u is null", at->parameter + 1);
    else if (region && !inquiry->operation && is_pointer && !region_is_alive(region))
        suspect(inquiry, LIKELY, "argument %u points to freed memory", at->parameter + 1);
    else if (!at->value || is_understood || !is_stray(inquiry, at->value))
        return;
    else if (is_pointer)
        suspect_stray(inquiry, LIKELY, at->parameter, at->value);
    else if (is_alone && at->value >= USUAL_ADDRESS && at->value < ADDRESSES_END)
        suspect_stray(inquiry, CONCEIVABLE, at->parameter, at->value);
}

static void examine_addresses(struct inquiry *inquiry)
{
    const struct footprint *footprint = inquiry->footprint;

    for (unsigned i = 0; footprint && i < footprint->count; i++)
        examine_access(inquiry, &footprint->accesses[i]);
    for (struct pointer_cursor at = pointers_of(inquiry->model, inquiry->launch); next_word(&at);)
        examine_word(inquiry, &at);
}

static void examine_alignment(struct inquiry *inquiry)
{
    for (struct pointer_cursor at = pointers_of(inquiry->model, inquiry->launch); next_word(&at);) {
        unsigned alignment = at.value & -at.value;

        if (at.value % VECTOR_ALIGNMENT && memory_of(inquiry, at.value))
            suspect(inquiry, alignment < WORD_ALIGNMENT ? LIKELY : PLAUSIBLE,
                    "argument %u is aligned to only %u byte%s", at.parameter + 1, alignment,
                    alignment == 1 ? "" : "s");
    }
}

struct suspicion suspicion_of(struct checker *checker, int fault, const struct call *launch,
                              const struct operation *operation)
{
    const struct footprint *footprint = kernel_reader_footprint(checker->model->kernels, launch);
    struct inquiry inquiry = {checker->model, launch, operation, footprint, .worst.likelihood = UNREMARKABLE};
    unsigned flags = footprint ? footprint->flags : 0;
    bool is_cleared = false;

    if (fault == CUDA_ERROR_ASSERT) {
        if (flags & FOOTPRINT_CALLS)
            suspect(&inquiry, LIKELY, "whose code calls a function such as assert");
        is_cleared = footprint;
    } else if (fault == CUDA_ERROR_LAUNCH_TIMEOUT) {
        if (flags & FOOTPRINT_POLLS)
            suspect(&inquiry, LIKELY, "whose code loops until memory changes");
    } else {
        if (fault == CUDA_ERROR_MISALIGNED_ADDRESS)
            examine_alignment(&inquiry);
        examine_addresses(&inquiry);
        is_cleared =
            fault == CUDA_ERROR_ILLEGAL_ADDRESS && flags & FOOTPRINT_EXHAUSTIVE && !inquiry.has_zero_argument;
    }
    if (is_cleared && !inquiry.worst.reason)
        inquiry.worst.likelihood = CLEARED;
    return inquiry.worst;
}

static void *line_of(const struct site *site)
{
    return (void *)((uint64_t)site->stack << 32 | site->kernel);
}

void note_unreachable_memory(struct checker *checker, const struct placed_access *use, const char *reason,
                             struct finding *finding)
{
    void *line = line_of(&use->operation->site);
    const struct bad_launch *earlier = g_hash_table_lookup(checker->bad_launches, line);
    struct bad_launch launch = {use->operation->tick, use->access.parameter, reason,
                                use->access.certainty != POSSIBLE,
                                finding || !earlier ? finding : earlier->finding};

    g_hash_table_insert(checker->bad_launches, line, g_memdup2(&launch, sizeof launch));
}

const struct bad_launch *last_bad_launch(const struct checker *checker, const struct site *launch)
{
    return g_hash_table_lookup(checker->bad_launches, line_of(launch));
}
