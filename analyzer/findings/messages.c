#include "analyzer/findings/messages.h"

#include "analyzer/model/memory/accesses.h"
#include "analyzer/read/call.h"
#include "analyzer/read/results.h"

char *size_phrase(uint64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;

    for (; bytes && bytes % 1024 == 0 && unit + 1 < G_N_ELEMENTS(units); unit++)
        bytes /= 1024;
    return g_strdup_printf("%" G_GUINT64_FORMAT " %s", bytes, bytes == 1 && !unit ? "byte" : units[unit]);
}

const char *const stream_kind_names[] = {[STREAM_BLOCKING] = "blocking",
                                         [STREAM_NON_BLOCKING] = "non-blocking",
                                         [STREAM_LEGACY] = "legacy",
                                         [STREAM_PER_THREAD] = "per-thread"};

char *stream_name(const struct stream_label *stream)
{
    if (stream->kind == STREAM_LEGACY)
        return g_strdup("the legacy default stream");
    if (stream->kind == STREAM_PER_THREAD)
        return g_strdup("the per-thread default stream");
    return stream->name ? g_strdup_printf("stream %u \"%s\"", stream->number, stream->name)
                        : g_strdup_printf("stream %u", stream->number);
}

char *stream_place(const struct stream_label *stream)
{
    if (stream->kind == STREAM_LEGACY)
        return g_strdup("legacy default stream");
    if (stream->kind == STREAM_PER_THREAD)
        return g_strdup("its per-thread default stream");

    g_autofree char *name = stream_name(stream);
    return g_strdup_printf("%s (%s)", name, stream_kind_names[stream->kind]);
}

char *context_place(const struct context *context)
{
    return context ? g_strdup_printf("context %u on device %d", context->number, context->device)
                   : g_strdup("no context");
}

const char *operation_noun(const struct operation *operation)
{
    switch (operation_kind(operation)) {
    case TRACE_OP_LAUNCH:
        return call_collective(&operation->call) ? "collective" : "kernel";
    case TRACE_OP_MEMSET:
        return "memset";
    case TRACE_OP_ALLOCATE:
        return "allocation";
    case TRACE_OP_FREE:
        return "free";
    default:
        return "copy";
    }
}

const char *evidence_name(enum evidence evidence)
{
    static const char *const names[] = {"declared", "inferred", "exact"};

    return names[evidence];
}

char *parameter_detail(const struct access *access)
{
    return access->parameter < 0 ? NULL : g_strdup_printf("argument %d", access->parameter + 1);
}

const char *call_name(struct checker *checker, const struct site *site)
{
    return symbols_call_name(checker->symbols, site);
}

static bool used_runtime(struct checker *checker, const struct site *site)
{
    return g_str_has_prefix(call_name(checker, site), "cuda");
}

const char *step_result_name(struct checker *checker, const struct step *step)
{
    return result_name(step->call->head.result, used_runtime(checker, &step->site));
}

const char *in_terms_of(struct checker *checker, const struct site *site, const char *runtime,
                        const char *driver)
{
    return used_runtime(checker, site) ? runtime : driver;
}

const char *access_verb(const struct placed_access *placed)
{
    static const char *const sure[] = {"uses", "reads", "updates", "writes"};
    static const char *const unsure[] = {"may use", "may read", "may update", "may write"};

    return (placed->access.certainty == POSSIBLE ? unsure : sure)[placed->access.mode];
}

const char *exact_mode_advice(const struct checker *checker)
{
    bool is_exact = trace_facts(checker->model->trace)->header.flags & TRACE_FILE_EXACT;

    return is_exact ? "" : ". To settle it, run again with --exact";
}

void finding_add_step(struct finding *finding, const char *role, const struct step *step)
{
    finding_add_site(finding, role, &step->site, NULL,
                     step->stream ? stream_place(&step->stream->label) : context_place(step->context));
}

/* "cublasLtMatmul, operand B", "argument 1", or NULL */
static char *access_detail(const struct checker *checker, const struct placed_access *placed)
{
    if (!placed->operand)
        return parameter_detail(&placed->access);

    const char *call = placed->operand->kind
                           ? trace_collective_row(placed->operand->kind).text
                           : trace_api_name(checker->model->trace, placed->operation->library->api);
    return g_strdup_printf("%s, %s", call ? call : "a library call", operand_name(placed->operand->name));
}

void finding_add_access(const struct checker *checker, struct finding *finding,
                        const struct placed_access *placed)
{
    static const char *const roles[] = {[ACCESS_UNKNOWN] = "use",
                                        [ACCESS_READ] = "read",
                                        [ACCESS_ATOMIC] = "atomic",
                                        [ACCESS_WRITE] = "write"};

    const struct operation *operation = placed->operation;
    const char *allocator_role = operation_kind(operation) == TRACE_OP_FREE ? "free" : "alloc";
    g_autofree char *stream = stream_place(&operation->stream);
    struct site site = operation->site;

    if (placed->operand && placed->operand->stack)
        site.stack = placed->operand->stack;
    finding_add_site(finding, is_allocator_operation(operation) ? allocator_role : roles[placed->access.mode],
                     &site, access_detail(checker, placed),
                     g_strconcat(operation->replay.tick ? "in a graph on " : "", stream, NULL));
    if (operation->site.thread)
        g_array_index(finding->sites, struct finding_site, finding->sites->len - 1).stream_first_stack =
            operation->stream.first_stack;
}

void finding_set_memory(struct finding *finding, const struct region *region)
{
    static const char *const kinds[TRACE_MEMORY_KIND_COUNT] = {
        [TRACE_MEMORY_PINNED] = "of pinned host memory",
        [TRACE_MEMORY_REGISTERED] = "of registered host memory",
        [TRACE_MEMORY_MANAGED] = "of managed memory",
        [TRACE_MEMORY_GLOBAL] = "in a device variable",
        [TRACE_MEMORY_POOL] = "from a pool",
        [TRACE_MEMORY_RESERVED] = "of reserved addresses",
        [TRACE_MEMORY_FOREIGN] = "mapped from another process or API",
    };

    if (!region || region->kind == TRACE_MEMORY_UNKNOWN)
        return;

    g_autofree char *size = size_phrase(region->end - region->start);
    if (region->device >= 0)
        finding->memory = g_strdup_printf("%s on device %d", size, region->device);
    else
        finding->memory =
            g_strdup_printf("%s %s", size, kinds[region->kind] ? kinds[region->kind] : "of device memory");
    finding->allocation = region->lifetime.made;
}

void finding_set_tensor(struct finding *finding, const struct tensor *tensor)
{
    g_autofree char *size = size_phrase(tensor->size);

    finding->memory = g_strdup_printf("a tensor of %s%s", tensor->size_is_known ? "" : "at most ", size);
    finding->allocation = tensor->first_use;
    finding->allocation_is_first_use = true;
}
