#include "analyzer/symbols/symbols.h"

#include "analyzer/symbols/binary_cache.h"
#include "analyzer/symbols/demangle.h"
#include "analyzer/symbols/hints.h"
#include "analyzer/symbols/origin.h"
#include "analyzer/symbols/trim_frames.h"

#include <string.h>

/* Far beyond any real program; they bound what a trace can make the analyzer allocate. */
enum {
    MOST_BINARIES = 4096,
    MOST_LEVELS = 256, /* of inlining, in one frame */
    MOST_FRAMES = 1024,
    LONGEST_PATH = 4096,
};

struct stack {
    GArray *frames;
    const struct frame *native_caller; /* among them, or NULL */
    const char *runtime_call;          /* as its dropped frames name it, or NULL */
};

struct symbols {
    const struct trace *trace;
    const struct folders *folders;
    struct binary_cache *cache;
    bool owns_cache, is_packed;
    GStringChunk *strings;
    GHashTable *binaries;     /* module id -> struct shared_binary */
    GHashTable *frames;       /* a trace frame -> GArray of struct frame */
    GHashTable *looked_up;    /* the trace frames that were sought in a binary */
    GHashTable *stacks;       /* id -> struct stack */
    GHashTable *kernel_names; /* id -> string */
    GHashTable *call_names;   /* API id -> string */
    GHashTable *hinted;       /* the paths of modules */
    GPtrArray *hints;
};

/* Takes over a string from g_malloc(), or NULL. Equal strings get one address. */
static char *intern(struct symbols *symbols, char *text)
{
    char *interned = text && *text ? g_string_chunk_insert_const(symbols->strings, text) : NULL;

    g_free(text);
    return interned;
}

static char *intern_path(struct symbols *symbols, const char *path)
{
    return path ? intern(symbols, g_strndup(path, strnlen(path, LONGEST_PATH))) : NULL;
}

static bool is_script_frame(uint64_t frame)
{
    return trace_frame_module(frame) == TRACE_SCRIPT_MODULE;
}

static GArray *add_frame(struct symbols *symbols, uint64_t trace_frame, const char *function,
                         const char *file, uint32_t line)
{
    const struct trace_module *module = trace_module(symbols->trace, trace_frame_module(trace_frame));
    GArray *levels = g_hash_table_lookup(symbols->frames, GSIZE_TO_POINTER(trace_frame));
    bool is_script = is_script_frame(trace_frame);
    struct frame frame = {
        .function = intern(symbols, function && !is_script ? demangle(function) : g_strdup(function)),
        .file = intern_path(symbols, file),
        .module = intern_path(symbols, module ? module->path : NULL),
        .line = line,
        .offset = is_script ? 0 : trace_frame_address(trace_frame),
        .is_script = is_script,
    };

    frame.is_library = frame_is_library(&frame);
    frame.is_library_by_trace =
        is_script ? frame.is_library : frame.module && module_is_library(frame.module);
    if (!levels) {
        levels = g_array_new(FALSE, FALSE, sizeof frame);
        g_hash_table_insert(symbols->frames, GSIZE_TO_POINTER(trace_frame), levels);
    }
    return levels->len < MOST_LEVELS ? g_array_append_val(levels, frame) : levels;
}

static void add_packed_frame(struct symbols *symbols, const struct trace_symbol *symbol)
{
    size_t size = trace_record_size(&symbol->head.record);

    if (size < sizeof *symbol)
        return;
    size -= sizeof *symbol;

    g_autofree char *function = g_strndup(symbol->strings, size);
    size_t file_start = MIN(strlen(function) + 1, size);
    g_autofree char *file = g_strndup(symbol->strings + file_start, size - file_start);
    add_frame(symbols, symbol->frame, function, file, symbol->line);
}

static void add_script_frames(struct symbols *symbols)
{
    const GPtrArray *definitions = trace_definitions(symbols->trace, TRACE_SCRIPT_FRAME);

    for (size_t i = 0; i < definitions->len; i++) {
        const struct trace_script_frame *frame = definitions->pdata[i];

        add_frame(symbols, trace_frame(TRACE_SCRIPT_MODULE, frame->head.id), frame->strings,
                  frame->strings + strlen(frame->strings) + 1, frame->line);
    }
}

static void free_stack(void *value)
{
    struct stack *stack = value;

    g_array_unref(stack->frames);
    g_free(stack);
}

struct symbols *symbols_new(const struct trace *trace)
{
    struct symbols *symbols = g_new(struct symbols, 1);
    const GPtrArray *packed = trace_definitions(trace, TRACE_SYMBOL);

    *symbols = (struct symbols){
        .trace = trace,
        .is_packed = trace_facts(trace)->header.flags & TRACE_FILE_PACKED,
        .strings = g_string_chunk_new(4096),
        .binaries = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)shared_binary_release),
        .frames = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .looked_up = g_hash_table_new(NULL, NULL),
        .stacks = g_hash_table_new_full(NULL, NULL, NULL, free_stack),
        .kernel_names = g_hash_table_new(NULL, NULL),
        .call_names = g_hash_table_new(NULL, NULL),
        .hinted = g_hash_table_new(g_str_hash, g_str_equal),
        .hints = g_ptr_array_new_with_free_func(g_free),
    };
    for (size_t i = 0; packed && i < packed->len; i++)
        add_packed_frame(symbols, packed->pdata[i]);
    add_script_frames(symbols);
    return symbols;
}

void symbols_free(struct symbols *symbols)
{
    if (!symbols)
        return;
    g_ptr_array_unref(symbols->hints);
    g_hash_table_unref(symbols->hinted);
    g_hash_table_unref(symbols->call_names);
    g_hash_table_unref(symbols->kernel_names);
    g_hash_table_unref(symbols->stacks);
    g_hash_table_unref(symbols->looked_up);
    g_hash_table_unref(symbols->frames);
    g_hash_table_unref(symbols->binaries);
    if (symbols->owns_cache)
        binary_cache_free(symbols->cache);
    g_string_chunk_free(symbols->strings);
    g_free(symbols);
}

const struct trace *symbols_trace(const struct symbols *symbols)
{
    return symbols->trace;
}

void symbols_use_folders(struct symbols *symbols, const struct folders *folders)
{
    symbols->folders = folders;
}

void symbols_share_binaries(struct symbols *symbols, struct binary_cache *cache)
{
    symbols->cache = cache;
}

static struct shared_binary *binary_of(struct symbols *symbols, uint64_t frame)
{
    uint16_t id = trace_frame_module(frame);
    const struct trace_module *module = trace_module(symbols->trace, id);
    struct shared_binary *binary = g_hash_table_lookup(symbols->binaries, GUINT_TO_POINTER(id));

    if (!binary && module && (!symbols->is_packed || symbols->folders) &&
        g_hash_table_size(symbols->binaries) < MOST_BINARIES) {
        if (!symbols->cache) {
            symbols->cache = binary_cache_new();
            symbols->owns_cache = true;
        }
        binary = binary_cache_take(symbols->cache, module, symbols->folders);
        g_hash_table_insert(symbols->binaries, GUINT_TO_POINTER(id), binary);
    }
    return binary;
}

/* `known` is what the trace has for the frame, or NULL. It stays unless the binary tells more. */
static void look_up_frame(struct symbols *symbols, uint64_t frame, const struct frame *known)
{
    struct shared_binary *binary = binary_of(symbols, frame);

    if (!binary)
        return;

    /* The return address may belong to the next line, or to the next function. */
    const GArray *locations = shared_binary_locate(binary, trace_frame_address(frame) - 1);
    if (known && known->function && !g_array_index(locations, struct location, 0).file)
        return;
    g_hash_table_remove(symbols->frames, GSIZE_TO_POINTER(frame));
    for (size_t i = 0; i < locations->len; i++) {
        const struct location *location = &g_array_index(locations, struct location, i);

        add_frame(symbols, frame, location->function, location->file, location->line);
    }
}

const GArray *symbols_of_frame(struct symbols *symbols, uint64_t frame)
{
    void *key = GSIZE_TO_POINTER(frame);
    const GArray *levels = g_hash_table_lookup(symbols->frames, key);
    const struct frame *known = levels ? &g_array_index(levels, struct frame, 0) : NULL;

    if (!(known && known->file) && g_hash_table_add(symbols->looked_up, key)) {
        look_up_frame(symbols, frame, known);
        levels = g_hash_table_lookup(symbols->frames, key);
    }
    return levels ? levels : add_frame(symbols, frame, NULL, NULL, 0);
}

static void add_hint(struct symbols *symbols, const struct frame *frame, uint64_t trace_frame)
{
    if (frame->file || frame->is_library || !frame->module ||
        !g_hash_table_add(symbols->hinted, (void *)frame->module))
        return;

    const struct shared_binary *binary = binary_of(symbols, trace_frame);
    const char *hint = hint_for((struct missing_line){
        .state = binary ? shared_binary_state(binary) : BINARY_MISSING,
        .has_function = frame->function,
        .trace_is_packed = symbols->is_packed,
        .folders_were_given = symbols->folders,
    });
    g_ptr_array_add(symbols->hints, g_strconcat(frame->module, " ", hint, NULL));
}

static struct stack *resolve_stack(struct symbols *symbols, uint32_t id)
{
    struct stack *stack = g_new(struct stack, 1);
    GArray *frames = g_array_new(FALSE, FALSE, sizeof(struct frame));
    g_autoptr(GArray) origins = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GArray) scripts = g_array_new(FALSE, FALSE, sizeof(struct frame));
    size_t count = 0;
    const uint64_t *recorded = trace_stack(symbols->trace, id, &count);

    for (size_t i = 0; recorded && i < count && frames->len + scripts->len < MOST_FRAMES; i++) {
        const GArray *levels = symbols_of_frame(symbols, recorded[i]);
        guint room = MOST_FRAMES - frames->len - scripts->len;

        g_array_append_vals(is_script_frame(recorded[i]) ? scripts : frames, levels->data,
                            MIN(levels->len, room));
        while (origins->len < frames->len)
            g_array_append_val(origins, recorded[i]);
    }

    size_t leading = count_leading_to_trim(frames);
    stack->runtime_call = intern(symbols, trimmed_runtime_call(frames, leading));
    stack->frames = frames;

    /* Where plumbing is all there is, as on the driver's own threads, it is better than nothing. */
    size_t end = frames->len - count_trailing_to_trim(frames);
    bool has_caller = leading < end;
    if (has_caller)
        g_array_remove_range(g_array_set_size(frames, end), 0, leading);
    for (size_t i = 0; has_caller && i < frames->len; i++)
        add_hint(symbols, &g_array_index(frames, struct frame, i),
                 g_array_index(origins, uint64_t, leading + i));
    g_array_prepend_vals(frames, scripts->data, scripts->len);
    stack->native_caller = has_caller ? &g_array_index(frames, struct frame, scripts->len) : NULL;
    return stack;
}

static const struct stack *stack_of(struct symbols *symbols, uint32_t id)
{
    struct stack *stack = g_hash_table_lookup(symbols->stacks, GUINT_TO_POINTER(id));

    if (!stack) {
        stack = resolve_stack(symbols, id);
        g_hash_table_insert(symbols->stacks, GUINT_TO_POINTER(id), stack);
    }
    return stack;
}

const GArray *symbols_stack(struct symbols *symbols, uint32_t stack)
{
    return stack_of(symbols, stack)->frames;
}

const struct frame *symbols_native_caller(struct symbols *symbols, uint32_t stack)
{
    return stack_of(symbols, stack)->native_caller;
}

bool symbols_called_by_library(struct symbols *symbols, uint32_t stack)
{
    const struct frame *caller = symbols_native_caller(symbols, stack);

    return caller && caller->is_library_by_trace;
}

static const char *name_as_written(struct symbols *symbols, const char *entry_point)
{
    static const char *const variants[] = {"_ptsz", "_ptds", NULL};
    const char *name = entry_point + (g_str_has_prefix(entry_point, "__cudaLaunchKernel") ? strlen("__") : 0);
    const char *suffix = strchr(name, '_');

    while (suffix && !has_any_prefix(suffix, variants) && !(suffix[1] == 'v' && g_ascii_isdigit(suffix[2])))
        suffix = strchr(suffix + 1, '_');
    return intern(symbols, g_strndup(name, suffix ? (size_t)(suffix - name) : strlen(name)));
}

static const char *api_name(struct symbols *symbols, uint32_t id)
{
    const char *name = g_hash_table_lookup(symbols->call_names, GUINT_TO_POINTER(id));
    const char *entry_point = name ? NULL : trace_api_name(symbols->trace, id);

    if (entry_point) {
        name = name_as_written(symbols, entry_point);
        g_hash_table_insert(symbols->call_names, GUINT_TO_POINTER(id), (void *)name);
    }
    return name;
}

const char *symbols_recorded_call_name(struct symbols *symbols, const struct site *site)
{
    const char *name = api_name(symbols, site->runtime_api);

    if (!name)
        name = api_name(symbols, site->api);
    return name ? name : "an unknown call";
}

const char *symbols_call_name(struct symbols *symbols, const struct site *site)
{
    const char *on_stack =
        api_name(symbols, site->runtime_api) ? NULL : stack_of(symbols, site->stack)->runtime_call;

    return on_stack ? name_as_written(symbols, on_stack) : symbols_recorded_call_name(symbols, site);
}

const char *symbols_kernel_name(struct symbols *symbols, uint32_t kernel)
{
    char *name = g_hash_table_lookup(symbols->kernel_names, GUINT_TO_POINTER(kernel));
    const struct kernel *definition = name ? NULL : trace_kernel(symbols->trace, kernel);

    if (definition) {
        name = intern(symbols, demangle(definition->name));
        g_hash_table_insert(symbols->kernel_names, GUINT_TO_POINTER(kernel), name);
    }
    return name;
}

const GPtrArray *symbols_hints(const struct symbols *symbols)
{
    return symbols->hints;
}
