#include "analyzer/kernel/disassembly.h"

#include "analyzer/base/compare.h"
#include "analyzer/kernel/listings.h"
#include "analyzer/kernel/nvdisasm.h"
#include "analyzer/kernel/program.h"
#include "trace/code.h"

#include <string.h>

enum {
    INSTRUCTION_SIZE = 16,
    FIRST_READABLE = 70, /* earlier GPUs have another format of instructions */
    FIRST_IN_CUDA_13 = 75,
    LARGEST_CODE = 16 << 20,
    LARGEST_BATCH = 4 << 20 /* its listing is some four times as long */
};

static void code_free(void *data)
{
    struct code *code = data;

    if (code->program)
        program_free(code->program);
    g_ptr_array_unref(code->pieces);
    g_free(code);
}

static gboolean is_unusable(void *hash, void *value, void *unused)
{
    const struct code *code = value;
    const struct trace_code *first = code->pieces->pdata[0];

    (void)hash;
    (void)unused;
    return !code->size || code->size > LARGEST_CODE || code->size != first->total_size ||
           code->size % INSTRUCTION_SIZE;
}

GHashTable *code_index(const struct trace *trace)
{
    GHashTable *codes = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, code_free);
    const GPtrArray *pieces = trace_definitions(trace, TRACE_CODE);

    for (guint i = 0; i < pieces->len; i++) {
        struct trace_code *piece = pieces->pdata[i];
        struct code *code = g_hash_table_lookup(codes, &piece->hash);

        if (piece->offset != (code ? code->size : 0))
            continue;
        if (!code) {
            code = g_new(struct code, 1);
            *code = (struct code){.hash = piece->hash,
                                  .architecture = piece->architecture,
                                  .parameter_base = piece->parameter_base,
                                  .pieces = g_ptr_array_new()};
            g_hash_table_insert(codes, &code->hash, code);
        }
        g_ptr_array_add(code->pieces, piece);
        code->size += piece->size;
    }
    g_hash_table_foreach_remove(codes, is_unusable, NULL);
    return codes;
}

/* The end of the line that holds the instruction at `address`, or NULL. */
static const char *past_instruction(const char *text, size_t address)
{
    char mark[32];

    g_snprintf(mark, sizeof mark, "/*%04zx*/", address);

    const char *line = strstr(text, mark);
    if (!line)
        return NULL;
    line = strchrnul(line, '\n');
    return *line ? line + 1 : line;
}

/* Branches are relative, so the code of several kernels can lie end to end. */
static bool disassemble_together(const char *nvdisasm, struct code *const *codes, size_t count,
                                 GError **error)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();

    for (size_t i = 0; i < count; i++) {
        for (guint j = 0; j < codes[i]->pieces->len; j++) {
            const struct trace_code *piece = codes[i]->pieces->pdata[j];

            g_byte_array_append(bytes, piece->bytes, piece->size);
        }
    }

    g_autofree char *listing = listing_of(nvdisasm, codes[0]->architecture, bytes, error);
    const char *text = listing;
    for (size_t i = 0, end_address = 0; text && i < count; i++) {
        struct code *code = codes[i];

        end_address += code->size;

        const char *end = past_instruction(text, end_address - INSTRUCTION_SIZE);
        if (end && !code->program)
            code->program = program_parse(text, end - text, code->architecture, code->parameter_base);
        text = code->program ? end : NULL;
    }
    if (listing && !text)
        g_set_error_literal(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED, "its listing is not as expected");
    return text;
}

/* Takes `cause`. */
static void keep_first_error(GError **error, GError *cause, const char *nvdisasm, unsigned architecture)
{
    if (*error)
        g_error_free(cause);
    else if (architecture < FIRST_READABLE)
        g_propagate_prefixed_error(error, cause, "code for sm_%u is too old to be read: ", architecture);
    else
        g_propagate_prefixed_error(
            error, cause, "%s failed on code for sm_%u, and may be %s: ", nvdisasm, architecture,
            architecture < FIRST_IN_CUDA_13 ? "too new (that of CUDA 12 reads it)" : "too old");
}

static bool knows_architecture(const char *nvdisasm, unsigned architecture)
{
    static const uint64_t no_operation[] = {0x7918, UINT64_C(0x000fc00000000000)};
    g_autofree char *listing = nvdisasm_run(nvdisasm, architecture, no_operation, sizeof no_operation, NULL);

    return listing;
}

/* One bad kernel fails its whole batch, which is then halved, unless no part could succeed. */
static void disassemble_batch(const char *nvdisasm, struct code *const *codes, size_t count,
                              bool known_to_work, GError **error)
{
    GError *cause = NULL;

    if (disassemble_together(nvdisasm, codes, count, &cause))
        return;
    if (count == 1 || !(known_to_work || knows_architecture(nvdisasm, codes[0]->architecture))) {
        keep_first_error(error, cause, nvdisasm, codes[0]->architecture);
        return;
    }
    g_error_free(cause);
    disassemble_batch(nvdisasm, codes, count / 2, true, error);
    disassemble_batch(nvdisasm, codes + count / 2, count - count / 2, true, error);
}

/* Then by hash, so that traces that want the same kernels make the same batches. */
static int by_architecture(const void *a, const void *b)
{
    const struct code *left = *(struct code *const *)a, *right = *(struct code *const *)b;
    int order = COMPARE(left->architecture, right->architecture);

    return order ? order : COMPARE(left->hash, right->hash);
}

void code_disassemble(const char *nvdisasm, GPtrArray *codes, GError **error)
{
    struct code *const *all = (struct code *const *)codes->pdata;

    g_ptr_array_sort(codes, by_architecture);
    for (size_t first = 0, end = 0; first < codes->len; first = end) {
        for (size_t size = 0;
             end < codes->len && size < LARGEST_BATCH && all[end]->architecture == all[first]->architecture;
             end++)
            size += all[end]->size;
        disassemble_batch(nvdisasm, all + first, end - first, false, error);
    }
}
