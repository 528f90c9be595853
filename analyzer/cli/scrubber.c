#include "analyzer/cli/scrubber.h"

#include "analyzer/base/address.h"
#include "analyzer/base/compare.h"
#include "analyzer/base/table.h"
#include "analyzer/kernel/stored.h"
#include "analyzer/model/memory/addresses.h"
#include "analyzer/model/memory/signature.h"
#include "trace/names.h"

#include <string.h>

/* Above every address. */
#define SERIAL_MARK UINT64_C(0x5c5c5c5c00000000)

enum {
    WORD = sizeof(uint64_t),
    USER_ADDRESS_BITS = 48,
};

struct range {
    uint64_t start, end; /* with its end, which is a fair thing to pass */
};

struct scrubber {
    const struct loaded_trace *loaded;
    GArray *memory;             /* struct range, sorted and apart */
    struct table serials[WORD]; /* by size - 1, since the last word may be short */
    struct table signatures;
    GByteArray *record;
};

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const struct range *)a)->start, ((const struct range *)b)->start);
}

static void merge_ranges(GArray *memory)
{
    unsigned kept = 0;

    g_array_sort(memory, by_start);

    struct range *all = (struct range *)memory->data;
    for (unsigned i = 0; i < memory->len; i++) {
        if (kept && all[i].start <= all[kept - 1].end)
            all[kept - 1].end = MAX(all[kept - 1].end, all[i].end);
        else
            all[kept++] = all[i];
    }
    g_array_set_size(memory, kept);
}

static int by_place(const void *address, const void *range)
{
    const struct range *around = range;
    uint64_t at = *(const uint64_t *)address;

    return (at > around->end) - (at < around->start);
}

static bool holds(const GArray *memory, uint64_t address)
{
    return memory->len && bsearch(&address, memory->data, memory->len, sizeof(struct range), by_place);
}

/* What a graph's node does, or else the call itself. */
static const struct call *action_of(const struct call *call, struct call *room)
{
    return call->head.record.op == TRACE_OP_GRAPH_NODE && call_decode_action(call, room) ? room : call;
}

static GArray *allocated_memory(struct trace *trace)
{
    GArray *memory = g_array_new(FALSE, FALSE, sizeof(struct range));
    struct call room;

    trace_rewind(trace);
    for (const struct call *call; (call = trace_next(trace));) {
        call = action_of(call, &room);

        struct range range = {call->memory.address, call->memory.address + call->memory.size};
        if (op_payload(call->head.record.op) == PAYLOAD_MEMORY && op_is(call->head.record.op, OP_CREATES))
            g_array_append_val(memory, range);
    }
    merge_ranges(memory);
    return memory;
}

/* The model takes all between the copies on memory of unknown origin for one allocation. */
static void add_copied_memory(GArray *memory, struct trace *trace)
{
    struct range unknown = {UINT64_MAX, 0};
    struct extent extent;
    struct call room;

    trace_rewind(trace);
    for (const struct call *call; (call = trace_next(trace));) {
        call = action_of(call, &room);
        if (op_payload(call->head.record.op) != PAYLOAD_COPY)
            continue;
        for (enum trace_operand operand = TRACE_TARGET; operand <= last_operand(call); operand++)
            if (call->copy.found[operand] != TRACE_MEMORY_PAGEABLE &&
                call->copy.found[operand] != TRACE_MEMORY_UNKNOWN && copy_extent(call, operand, &extent) &&
                !holds(memory, extent.start))
                unknown =
                    (struct range){MIN(unknown.start, extent.start), MAX(unknown.end, extent_end(&extent))};
    }
    if (unknown.end)
        g_array_append_val(memory, unknown);
    merge_ranges(memory);
}

struct scrubber *scrubber_new(const struct loaded_trace *loaded)
{
    struct scrubber *scrubber = g_new(struct scrubber, 1);

    *scrubber = (struct scrubber){loaded, allocated_memory(loaded->trace), .signatures = table_new(g_free),
                                  .record = g_byte_array_new()};
    add_copied_memory(scrubber->memory, loaded->trace);
    for (unsigned i = 0; i < WORD; i++)
        scrubber->serials[i] = table_new(NULL);
    return scrubber;
}

void scrubber_free(struct scrubber *scrubber)
{
    for (unsigned i = 0; i < WORD; i++)
        table_clear(&scrubber->serials[i]);
    table_clear(&scrubber->signatures);
    g_array_unref(scrubber->memory);
    g_byte_array_unref(scrubber->record);
    g_free(scrubber);
}

static void replace_with_serial(struct scrubber *scrubber, unsigned char *bytes, size_t size)
{
    struct table *serials = &scrubber->serials[size - 1];
    uint64_t word = 0;

    memcpy(&word, bytes, size);
    if (!word)
        return;
    if (!table_get(serials, word))
        table_set(serials, word, GSIZE_TO_POINTER(serials->count + 1));
    word = GPOINTER_TO_SIZE(table_get(serials, word)) | (size == WORD ? SERIAL_MARK : 0);
    memcpy(bytes, &word, size);
}

static bool is_declared_pointer(struct scrubber *scrubber, const struct pointer_cursor *at)
{
    uint32_t id = at->kernel->head.id;

    if (!table_get(&scrubber->signatures, id))
        table_set(
            &scrubber->signatures, id,
            declared_modes(symbols_kernel_name(scrubber->loaded->symbols, id), at->kernel->parameter_count));
    return ((const uint8_t *)table_get(&scrubber->signatures, id))[at->parameter] != ACCESS_UNKNOWN;
}

/* Pointers to no memory are kept if they surely or probably are pointers, since they explain a fault. */
static bool is_needed(struct scrubber *scrubber, const struct pointer_cursor *at,
                      const struct footprint *footprint)
{
    if (holds(scrubber->memory, at->value))
        return true;
    if (at->kernel->parameters[at->parameter].size == WORD &&
        (is_declared_pointer(scrubber, at) ||
         (resembles_address(at->value) && !(at->value >> USER_ADDRESS_BITS))))
        return true;
    for (unsigned i = 0; footprint && i < footprint->count; i++) {
        const struct access *access = &footprint->accesses[i];

        /* The upper half of a pointer is that of the bytes near it. */
        if (access->parameter == (int)at->parameter && access->extent.start >> 32 == at->value >> 32 &&
            !holds(scrubber->memory, access->extent.start))
            return true;
    }
    return false;
}

static void append(struct scrubber *scrubber, const void *bytes, size_t size)
{
    g_byte_array_append(scrubber->record, bytes, size);
}

static void append_launch(struct scrubber *scrubber, const struct call *call)
{
    const struct kernel *kernel = trace_kernel(scrubber->loaded->trace, call->launch.kernel);
    const struct footprint *footprint = kernel_reader_recall(scrubber->loaded->kernels, call);
    size_t size = call->launch.argument_bytes;

    append(scrubber, &call->launch, sizeof call->launch);
    append(scrubber, call->tail, call->tail_size);

    unsigned char *arguments = scrubber->record->data + scrubber->record->len - call->tail_size;
    struct pointer_cursor at = {.call = call, .kernel = kernel ? kernel->definition : NULL};
    bool has_word = next_word(&at);

    memset(arguments + size, 0, MIN(trace_padded(size), call->tail_size) - size);
    for (size_t offset = 0; offset < size; offset += WORD) {
        bool is_in_parameter = has_word && at.offset == offset + WORD;

        if (!is_in_parameter || !is_needed(scrubber, &at, footprint))
            replace_with_serial(scrubber, arguments + offset, MIN(size - offset, WORD));
        if (is_in_parameter)
            has_word = next_word(&at);
    }
}

static void append_call(struct scrubber *scrubber, const struct call *call, bool is_in_node)
{
    const struct trace_record *stored = call->record;
    const unsigned char *end = (const unsigned char *)stored + trace_record_size(stored);
    size_t start = scrubber->record->len, ranges_size = call_ranges_size(stored);
    uint8_t op = stored->op;
    struct call action;

    append(scrubber, stored, sizeof(struct trace_call));
    if (call->head.record.op == TRACE_OP_LAUNCH) {
        op = TRACE_OP_LAUNCH;
        append_launch(scrubber, call);
    } else if (op == TRACE_OP_PATCHED_LAUNCH) {
        op = TRACE_OP_UNMODELLED; /* as it is read, without its pattern */
    } else if (!is_in_node && action_of(call, &action) == &action) {
        size_t action_size = trace_record_size(action.record);

        append(scrubber, &call->part, sizeof call->part);
        append_call(scrubber, &action, true);
        append(scrubber, call->tail + action_size, call->tail_size - action_size);
    } else {
        append(scrubber, (const struct trace_call *)stored + 1,
               trace_record_size(stored) - sizeof(struct trace_call) - ranges_size);
    }
    append(scrubber, end - ranges_size, ranges_size);

    struct trace_record *record = (struct trace_record *)(scrubber->record->data + start);
    record->words = (scrubber->record->len - start) / WORD;
    record->op = op;
}

const struct trace_record *scrubber_rewrite(void *data, const struct call *call)
{
    struct scrubber *scrubber = data;

    g_byte_array_set_size(scrubber->record, 0);
    append_call(scrubber, call, false);
    return (const struct trace_record *)scrubber->record->data;
}

bool scrubber_add_footprints(struct scrubber *scrubber, struct packer *packer)
{
    const struct loaded_trace *loaded = scrubber->loaded;
    struct table added = table_new(NULL);
    struct call room, scrubbed;
    bool complete = true;

    trace_rewind(loaded->trace);
    for (const struct call *call; (call = trace_next(loaded->trace));) {
        call = action_of(call, &room);
        if (call->head.record.op != TRACE_OP_LAUNCH || !kernel_reader_recall(loaded->kernels, call))
            continue;
        call_decode(scrubber_rewrite(scrubber, call), &scrubbed);

        uint64_t key = footprint_key(trace_kernel(loaded->trace, call->launch.kernel)->definition, &scrubbed);
        if (!table_get(&added, key)) {
            table_set(&added, key, scrubber);
            complete &= footprint_pack(kernel_reader_recall(loaded->kernels, call), key, added.count, packer);
        }
    }
    table_clear(&added);
    return complete;
}
