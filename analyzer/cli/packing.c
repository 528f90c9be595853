#include "analyzer/cli/packing.h"

#include "analyzer/cli/command.h"
#include "analyzer/cli/scrubber.h"
#include "analyzer/symbols/origin.h"
#include "trace/names.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    LONGEST_STRING = 1 << 16 /* two of them fit in a record */
};

struct packing {
    struct trace *trace;
    struct packer *packer;
    struct scrubber *scrub; /* or NULL */
    uint32_t symbol_count;
};

/* Adds the first `fixed_size` bytes of `head`, followed by a NULL-terminated list of strings. */
static void add_with_strings(struct packing *packing, const void *head, size_t fixed_size,
                             const char *const *strings)
{
    static const guint8 zeros[8];
    g_autoptr(GByteArray) bytes = g_byte_array_append(g_byte_array_new(), head, fixed_size);

    for (; *strings; strings++) {
        g_byte_array_append(bytes, (const guint8 *)*strings, strnlen(*strings, LONGEST_STRING));
        g_byte_array_append(bytes, zeros, 1);
    }
    g_byte_array_append(bytes, zeros, trace_padded(bytes->len) - bytes->len);

    struct trace_definition *definition = (void *)bytes->data;
    definition->record.words = bytes->len / 8;
    packer_add_definition(packing->packer, definition);
}

/* The folder may be all that shows a file not to be the user's; a marker then takes its place. */
static char *scrubbed(const char *path, bool needs_marker)
{
    bool in_toolkit = strstr(path, "/cuda/") || strstr(path, "/cuda-");
    const char *marker = in_toolkit ? ORIGIN_TOOLKIT_MARKER : ORIGIN_SYSTEM_MARKER;

    /* torch.fx names its code "<eval_with_key>.1 from /path/model.py:2 in forward". */
    bool has_folder = *path == '/' || strstr(path, " /");

    return has_folder ? g_strconcat(needs_marker ? marker : "", path_file_name(path), NULL) : g_strdup(path);
}

static void add_scrubbed_binary(struct packing *packing, const void *definition, size_t path_offset)
{
    const char *path = (const char *)definition + path_offset;
    g_autofree char *name =
        scrubbed(path, module_is_library(path) && !module_is_library(path_file_name(path)));

    add_with_strings(packing, definition, path_offset, (const char *[]){name, NULL});
}

static bool is_name_with_path(const struct trace_definition *definition)
{
    return definition->record.type == TRACE_NAME &&
           strchr(((const struct trace_name *)definition)->text, '/');
}

static void copy_definitions(struct packing *packing, enum trace_record_type type)
{
    const GPtrArray *definitions = trace_definitions(packing->trace, type);

    for (guint i = 0; i < definitions->len; i++) {
        if (packing->scrub && type == TRACE_MODULE)
            add_scrubbed_binary(packing, definitions->pdata[i], offsetof(struct trace_module, path));
        else if (packing->scrub && type == TRACE_LIBRARY)
            add_scrubbed_binary(packing, definitions->pdata[i], offsetof(struct trace_library, path));
        else if (!packing->scrub || !is_name_with_path(definitions->pdata[i]))
            packer_add_definition(packing->packer, definitions->pdata[i]);
    }
}

static void add_frame_symbols(struct packing *packing, struct symbols *symbols, uint64_t address)
{
    const GArray *levels = symbols_of_frame(symbols, address);

    for (guint i = 0; i < levels->len; i++) {
        const struct frame *level = &g_array_index(levels, struct frame, i);
        const char *path = level->file ? level->file : "";
        g_autofree char *file = packing->scrub ? scrubbed(path, level->is_library) : g_strdup(path);
        struct trace_symbol symbol = {
            .head = {.record.type = TRACE_SYMBOL, .id = ++packing->symbol_count},
            .frame = address,
            .line = level->line,
        };

        add_with_strings(packing, &symbol, sizeof symbol,
                         (const char *[]){level->function ? level->function : "", file, NULL});
    }
}

/* Symbols that the input already has come back from symbols_of_frame, and are scrubbed like new ones. */
static void add_symbols(struct packing *packing, struct symbols *symbols)
{
    const GPtrArray *stacks = trace_definitions(packing->trace, TRACE_STACK);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);

    for (guint i = 0; i < stacks->len; i++) {
        const struct trace_definition *stack = stacks->pdata[i];
        size_t count;
        const uint64_t *frames = trace_stack(packing->trace, stack->id, &count);

        for (size_t depth = 0; depth < count; depth++)
            if (g_hash_table_add(seen, (void *)&frames[depth]))
                add_frame_symbols(packing, symbols, frames[depth]);
    }
}

/* A packed trace holds code only because it was needed, so packing again keeps it. */
static void add_footprints_or_code(struct packing *packing, const struct kernel_reader *kernels)
{
    bool all_fit = packing->scrub ? scrubber_add_footprints(packing->scrub, packing->packer)
                                  : kernel_reader_pack(kernels, packing->packer);
    bool complete = all_fit && kernel_reader_is_complete(kernels);
    bool was_packed = trace_facts(packing->trace)->header.flags & TRACE_FILE_PACKED;
    const char *problem = kernel_reader_problem(kernels);

    if (!packing->scrub && (!complete || was_packed))
        copy_definitions(packing, TRACE_CODE);
    else if (!complete)
        say("the scrubbed trace lacks what some kernels touch: %s",
            problem ? problem : "it is too much to store");
}

static bool is_copied(int type, bool scrub)
{
    return type != TRACE_CODE && type != TRACE_SYMBOL && type != TRACE_SCRIPT_FRAME &&
           !(scrub && (type == TRACE_PATTERN || type == TRACE_FOOTPRINT));
}

/* Gives 0 or an errno. */
static int write_packed(const struct input *input, int fd, bool scrub)
{
    struct trace *trace = input->loaded->trace;
    struct packing packing = {trace, packer_new(fd), scrub ? scrubber_new(input->loaded) : NULL, 0};

    for (int type = 0; type <= UINT8_MAX; type++)
        if (is_copied(type, scrub))
            copy_definitions(&packing, type);
    add_footprints_or_code(&packing, input->loaded->kernels);
    input_announce_symbols(input);
    add_symbols(&packing, input->loaded->symbols);
    input_announce(input, "packing");
    packer_add_calls(packing.packer, trace,
                     scrub ? &(struct rewriter){scrubber_rewrite, packing.scrub} : NULL);
    g_clear_pointer(&packing.scrub, scrubber_free);

    struct trace_header header = trace_facts(trace)->header;
    if (trace_facts(trace)->damaged)
        header.flags |= TRACE_FILE_DAMAGED;
    ending_store(&trace_facts(trace)->ending, &header);
    if (scrub)
        memset(header.host, 0, sizeof header.host);
    return packer_finish(packing.packer, &header);
}

static int replace_with_packed(const struct input *input, const char *path, bool scrub)
{
    g_autofree char *temporary = g_strconcat(path, ".XXXXXX", NULL);
    int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, 0600);

    if (fd < 0)
        return errno;

    int error = write_packed(input, fd, scrub);
    if (close(fd) != 0 && !error)
        error = errno;
    if (!error && rename(temporary, path) != 0)
        error = errno;
    if (error)
        unlink(temporary);
    return error;
}

bool pack_trace(const struct input *input, const char *path, bool scrub)
{
    /* Renaming would replace a device or a FIFO, not write to it. */
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        say("cannot write %s: not a regular file", path);
        return false;
    }

    /* A file size limit then fails the write, and the temporary file is removed. */
    signal(SIGXFSZ, SIG_IGN);

    int error = replace_with_packed(input, path, scrub);
    if (error)
        say("cannot write %s: %s", path, g_strerror(error));
    return !error;
}
