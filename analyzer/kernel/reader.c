#include "analyzer/kernel/reader.h"

#include "analyzer/kernel/cache.h"
#include "analyzer/kernel/disassembly.h"
#include "analyzer/kernel/nvdisasm.h"
#include "analyzer/kernel/reuse.h"
#include "analyzer/kernel/stored.h"

enum {
    FIRST_READ_AHEAD = 128 << 10 /* bytes of code */
};

/* The ones that the user can do most about come first. */
enum problem {
    DISASSEMBLY_FAILED,
    CUPTI_WAS_OFF,
    LEFT_OUT_BY_PACK,
    NO_LAYOUT,
    NOT_SAVED,
    NO_PROBLEM
};

static const char *const problem_texts[NO_PROBLEM + 1] = {
    [CUPTI_WAS_OFF] = "their code was not recorded, because CUPTI was off, not found or taken by a profiler",
    [LEFT_OUT_BY_PACK] = "packing left their code out; use the raw trace, or pack it with --all-kernels",
    [NO_LAYOUT] = "the driver did not list their parameters, which takes one for CUDA 12.4 or later",
    [NOT_SAVED] = "their code was not saved: modules shared the name, or CUDATRACE_MAX_SIZE was too small",
};

struct kernel_reader {
    const struct trace *trace;
    GHashTable *codes;
    GHashTable *stored; /* key to const struct trace_footprint */
    struct footprint_cache cache;
    struct reuse reuse;
    GPtrArray *wanted; /* struct code, not tried yet */
    size_t read_ahead; /* 0 while code is only noted as wanted */
    char *nvdisasm;
    _Atomic bool is_disassembling;
    GError *disassembly_error;
    enum problem problem;
};

struct kernel_reader *kernel_reader_new(const struct trace *trace)
{
    const GPtrArray *stored = trace_definitions(trace, TRACE_FOOTPRINT);
    struct kernel_reader *reader = g_new(struct kernel_reader, 1);

    *reader = (struct kernel_reader){
        .trace = trace,
        .codes = code_index(trace),
        .stored = g_hash_table_new(g_int64_hash, g_int64_equal),
        .cache.entries = table_new(g_free),
        .reuse = reuse_new(),
        .wanted = g_ptr_array_new(),
        .problem = NO_PROBLEM,
    };
    for (guint i = 0; i < stored->len; i++) {
        struct trace_footprint *footprint = stored->pdata[i];

        g_hash_table_insert(reader->stored, &footprint->key, footprint);
    }
    return reader;
}

void kernel_reader_free(struct kernel_reader *reader)
{
    g_hash_table_unref(reader->codes);
    g_hash_table_unref(reader->stored);
    table_clear(&reader->cache.entries);
    reuse_clear(&reader->reuse);
    g_ptr_array_unref(reader->wanted);
    g_free(reader->nvdisasm);
    g_clear_error(&reader->disassembly_error);
    g_free(reader);
}

static void *unavailable(struct kernel_reader *reader, enum problem problem)
{
    reader->problem = MIN(reader->problem, problem);
    return NULL;
}

static void want(struct kernel_reader *reader, struct code *code)
{
    code->wanted = true;
    if (!reader->nvdisasm && !reader->disassembly_error)
        reader->nvdisasm = nvdisasm_find(&reader->disassembly_error);
    if (reader->nvdisasm)
        g_ptr_array_add(reader->wanted, code);
    else
        unavailable(reader, DISASSEMBLY_FAILED);
}

/* Other code comes along, twice as much each time, so that the disassembler starts only a few times. */
static void load_now(struct kernel_reader *reader, struct code *needed)
{
    GHashTableIter codes;
    size_t size = 0;
    void *code;

    want(reader, needed);
    g_hash_table_iter_init(&codes, reader->codes);
    while (reader->nvdisasm && size < reader->read_ahead && g_hash_table_iter_next(&codes, NULL, &code)) {
        if (!((const struct code *)code)->wanted) {
            want(reader, code);
            size += ((const struct code *)code)->size;
        }
    }
    reader->read_ahead += size;
    kernel_reader_load_wanted(reader);
}

static struct footprint *work_out(struct kernel_reader *reader, const struct trace_kernel *kernel,
                                  const struct call *launch)
{
    struct code *code = g_hash_table_lookup(reader->codes, &kernel->code_hash);

    if (!code)
        return unavailable(reader, trace_facts(reader->trace)->header.flags & TRACE_FILE_PACKED
                                       ? LEFT_OUT_BY_PACK
                                       : NOT_SAVED);
    if (!code->wanted)
        (reader->read_ahead ? load_now : want)(reader, code);
    return code->program
               ? reuse_footprint(&reader->reuse, code->program, kernel, &launch->launch, launch->tail)
               : NULL;
}

static const struct footprint *look_up(struct kernel_reader *reader, const struct trace_kernel *kernel,
                                       const struct call *launch, bool may_read_code)
{
    uint64_t key = cache_key(kernel, launch);
    const struct cached_footprint *cached = table_get(&reader->cache.entries, key);

    if (cached)
        return &cached->footprint;

    uint64_t stored_key = footprint_key(kernel, launch);
    const struct trace_footprint *stored = g_hash_table_lookup(reader->stored, &stored_key);
    struct footprint *footprint = stored          ? footprint_decode(stored, kernel)
                                  : may_read_code ? work_out(reader, kernel, launch)
                                                  : NULL;
    return footprint ? cache_add(&reader->cache, key, stored_key, footprint) : NULL;
}

const struct footprint *kernel_reader_recall(struct kernel_reader *reader, const struct call *launch)
{
    const struct kernel *kernel = trace_kernel(reader->trace, launch->launch.kernel);

    return kernel ? look_up(reader, kernel->definition, launch, false) : NULL;
}

const struct footprint *kernel_reader_footprint(struct kernel_reader *reader, const struct call *launch)
{
    const struct kernel *named = trace_kernel(reader->trace, launch->launch.kernel);
    const struct trace_kernel *kernel = named ? named->definition : NULL;

    if (!kernel || kernel->flags & TRACE_KERNEL_NO_LAYOUT)
        return unavailable(reader, NO_LAYOUT);
    if (!kernel->code_hash)
        return unavailable(reader, launch->head.flags & TRACE_CALL_CALLBACKS ? NOT_SAVED : CUPTI_WAS_OFF);
    return look_up(reader, kernel, launch, true);
}

bool kernel_reader_load_wanted(struct kernel_reader *reader)
{
    bool anything_new = false;

    reader->read_ahead = MAX(reader->read_ahead, FIRST_READ_AHEAD);
    reader->is_disassembling = true;
    code_disassemble(reader->nvdisasm, reader->wanted, &reader->disassembly_error);
    reader->is_disassembling = false;
    if (reader->disassembly_error)
        unavailable(reader, DISASSEMBLY_FAILED);
    for (guint i = 0; i < reader->wanted->len; i++)
        anything_new |= ((const struct code *)reader->wanted->pdata[i])->program != NULL;
    g_ptr_array_set_size(reader->wanted, 0);
    return anything_new;
}

bool kernel_reader_is_disassembling(const struct kernel_reader *reader)
{
    return reader->is_disassembling;
}

const char *kernel_reader_problem(const struct kernel_reader *reader)
{
    return reader->problem == DISASSEMBLY_FAILED ? reader->disassembly_error->message
                                                 : problem_texts[reader->problem];
}

void kernel_reader_load_all(struct kernel_reader *reader)
{
    GHashTableIter codes;
    void *code;

    for (g_hash_table_iter_init(&codes, reader->codes); g_hash_table_iter_next(&codes, NULL, &code);)
        if (!((const struct code *)code)->wanted)
            want(reader, code);
    kernel_reader_load_wanted(reader);
}

bool kernel_reader_is_complete(const struct kernel_reader *reader)
{
    return !reader->cache.has_overflowed && !reader->disassembly_error && !reader->wanted->len;
}

bool kernel_reader_pack(const struct kernel_reader *reader, struct packer *packer)
{
    bool complete = true;
    uint32_t last_id = trace_definitions(reader->trace, TRACE_FOOTPRINT)->len;

    for (size_t i = 0; i < table_capacity(&reader->cache.entries); i++) {
        const struct cached_footprint *cached = reader->cache.entries.slots[i].value;

        if (cached && !g_hash_table_contains(reader->stored, &cached->stored_key))
            complete &= footprint_pack(&cached->footprint, cached->stored_key, ++last_id, packer);
    }
    return complete;
}
