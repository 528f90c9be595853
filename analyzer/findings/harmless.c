#include "analyzer/findings/harmless.h"

#include <driver_types.h>
#include <string.h>

#include "analyzer/symbols/origin.h"
#include "trace/nvidia.h"

enum {
    LARGEST_STAGED_COPY = 1 << 20
};

/* Every condition that is set must hold. All are in the trace, so no binary is needed to decide. */
struct entry {
    const char *reason;
    enum rule_id rule;
    enum trace_op op;
    const char *const *callers;  /* how the name of the binary that called CUDA begins */
    const char *call, *kernel;   /* a part of the name */
    const char *python_function; /* how the innermost one's name ends; it is not the user's */
    const int *results;
    uint64_t most_bytes;
    enum trace_memory_kind source;
    bool is_synchronous;
    bool is_on_own_memory;       /* that one of the callers allocated */
    bool is_not_from_users_line; /* the innermost frame is not the user's */
};

#define CALLERS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define RESULTS(...) ((const int[]){__VA_ARGS__, 0})

#define XLA        "xla_", "libxla", "libjax_"
#define TENSORFLOW "libtensorflow", "_pywrap_tensorflow"
#define CUPY       "runtime.cpython-"

static const struct entry entries[] = {
#define HARMLESS(of_rule, because, ...) {.rule = (of_rule), .reason = (because), __VA_ARGS__},
#include "analyzer/findings/harmless.def"
#undef HARMLESS
};

static bool contains(const char *name, const char *part)
{
    return name && strstr(name, part);
}

static bool has_result(const int *results, int result)
{
    while (*results && *results != result)
        results++;
    return *results;
}

static bool matches_arguments(const struct entry *entry, const struct call *call)
{
    const struct trace_copy *copy = &call->copy;

    return entry->op == call->head.record.op &&
           (!entry->results || has_result(entry->results, call->head.result)) &&
           (!entry->source || copy->found[TRACE_SOURCE] == entry->source) &&
           (!entry->most_bytes ||
            copy->width * MAX(copy->height, 1) * MAX(copy->depth, 1) <= entry->most_bytes) &&
           (!entry->is_synchronous || !(call->head.flags & TRACE_CALL_ASYNC));
}

static bool matches_names(const struct entry *entry, struct symbols *symbols, const struct site *site)
{
    return (!entry->call || contains(symbols_recorded_call_name(symbols, site), entry->call)) &&
           (!entry->kernel || contains(symbols_kernel_name(symbols, site->kernel), entry->kernel));
}

static bool is_called_by(const struct entry *entry, struct symbols *symbols, const struct site *site)
{
    const struct frame *caller = symbols_native_caller(symbols, site->stack);

    return caller && file_name_has_any_prefix(caller->module, entry->callers);
}

static bool matches_stack(const struct entry *entry, struct symbols *symbols, const struct site *site)
{
    if (!is_called_by(entry, symbols, site))
        return false;

    const struct frame *innermost = &g_array_index(symbols_stack(symbols, site->stack), struct frame, 0);

    if (entry->python_function && !(innermost->is_script && innermost->function &&
                                    g_str_has_suffix(innermost->function, entry->python_function)))
        return false;
    return innermost->is_library_by_trace || !(entry->python_function || entry->is_not_from_users_line);
}

/* Nobody is seen to allocate a library's device variables. */
static bool is_own_memory(const struct entry *entry, struct symbols *symbols, const struct region *memory)
{
    return memory &&
           (memory->kind == TRACE_MEMORY_UNKNOWN || is_called_by(entry, symbols, &memory->lifetime.made));
}

const char *harmless_reason(struct checker *checker, enum rule_id rule, const struct call *call,
                            const struct site *site, const struct region *memory)
{
    struct symbols *symbols = checker->symbols;

    for (const struct entry *entry = entries; entry < entries + G_N_ELEMENTS(entries); entry++) {
        if (!rule_goes_by(rule, rules[entry->rule].name) || !matches_arguments(entry, call) ||
            !matches_names(entry, symbols, site))
            continue;
        if (stack_was_dropped(checker, site) ||
            (matches_stack(entry, symbols, site) &&
             (!entry->is_on_own_memory || is_own_memory(entry, symbols, memory))))
            return entry->reason;
    }
    return NULL;
}

void finding_set_harmless(struct finding *finding, const char *reason)
{
    if (!reason)
        return;
    g_free(finding->why);
    g_free(finding->fix);
    finding->why = g_strdup(reason);
    finding->fix = g_strdup("none is needed");
    finding->remedy = (struct remedy){0};
    finding->is_harmless = true;
}
