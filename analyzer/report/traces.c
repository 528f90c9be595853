#include "analyzer/report/traces.h"

#include "analyzer/report/intern.h"
#include "analyzer/symbols/origin.h"

#define SECONDS_PER_NS 1e-9

/* One runtime for each module; what it says of itself beats what it asked of the driver. */
static void add_runtime(GArray *runtimes, struct reported_runtime added)
{
    for (size_t i = 0; i < runtimes->len; i++) {
        struct reported_runtime *known = &g_array_index(runtimes, struct reported_runtime, i);

        if (known->path != added.path)
            continue;
        if (!known->is_exact && (added.is_exact || added.version > known->version))
            *known = added;
        return;
    }
    g_array_append_val(runtimes, added);
}

static void name_unread_python(struct report *report, const char *path, uint32_t version)
{
    g_autofree char *number =
        version ? g_strdup_printf(" %u.%u.%u", version >> 24, version >> 16 & 0xff, version >> 8 & 0xff)
                : NULL;
    g_autofree char *hint =
        g_strdup_printf("Python%s in %s gives no Python frames; those need a release of CPython 3.10 to "
                        "3.15, or of free-threaded 3.13 or 3.14, that is no debug build",
                        number ? number : "", path);

    keep_hint(report, hint);
}

static void add_library(struct report *report, struct reported_trace *trace,
                        const struct trace_library *library)
{
    size_t size = trace_record_size(&library->head.record);

    if (size < sizeof *library)
        return;

    g_autofree char *path = g_strndup(library->path, size - sizeof *library);
    if (library->kind == TRACE_LIBRARY_UNREAD_PYTHON)
        name_unread_python(report, path, library->version);
    if (!library->version)
        return;
    if (library->kind == TRACE_LIBRARY_DRIVER)
        trace->driver_version = library->version;
    else if (library->kind == TRACE_LIBRARY_RUNTIME || library->kind == TRACE_LIBRARY_RUNTIME_CLIENT)
        add_runtime(trace->runtimes, (struct reported_runtime){
                                         .path = keep(report, path),
                                         .version = library->version,
                                         .is_exact = library->kind == TRACE_LIBRARY_RUNTIME,
                                         .is_static = !g_str_has_prefix(path_file_name(path), "libcudart"),
                                     });
}

static void free_call(void *value)
{
    struct reported_call *call = value;

    free_site(call->site);
    g_ptr_array_unref(call->awaited.sites);
    g_free(call);
}

static struct reported_work copy_work(struct report *report, struct symbols *symbols,
                                      const struct work_list *from)
{
    return (struct reported_work){copy_sites(report, symbols, from->sites), from->omitted};
}

static void add_post_mortem(struct report *report, struct reported_trace *trace, struct symbols *symbols,
                            const struct post_mortem *from)
{
    trace->open_calls = g_ptr_array_new_with_free_func(free_call);
    for (size_t i = 0; from->calls && i < from->calls->len; i++) {
        const struct open_call *open = &g_array_index(from->calls, struct open_call, i);
        struct reported_call call = {copy_site(report, symbols, &open->site), open->is_polling, open->is_wait,
                                     (double)open->duration * SECONDS_PER_NS,
                                     copy_work(report, symbols, &open->awaited)};

        g_ptr_array_add(trace->open_calls, g_memdup2(&call, sizeof call));
    }
    trace->omitted_calls = from->omitted_calls;
    trace->unfinished = copy_work(report, symbols, &from->unfinished);
}

void add_trace(struct report *report, const struct trace *from, struct symbols *symbols,
               const struct post_mortem *post_mortem)
{
    const struct trace_facts *facts = trace_facts(from);
    const GPtrArray *libraries = trace_definitions(from, TRACE_LIBRARY);
    bool is_witnessed = facts->header.flags & TRACE_FILE_WITNESSED;
    struct reported_trace *trace = g_new(struct reported_trace, 1);

    *trace = (struct reported_trace){
        .path = keep(report, facts->path),
        .program = keep(report, facts->header.program),
        .host = keep(report, facts->header.host),
        .pid = facts->header.pid,
        .has_rank = facts->header.rank_plus_one,
        .rank = facts->header.rank_plus_one - 1,
        .events = facts->calls,
        .lost = facts->header.lost_calls,
        .state = facts->ending.state,
        .signal = is_witnessed ? facts->header.signal : 0,
        .exit_status = is_witnessed && !facts->header.signal ? facts->header.exit_status : -1,
        .stopped = facts->header.flags & TRACE_FILE_STOPPED,
        .damaged = facts->damaged || facts->header.flags & TRACE_FILE_DAMAGED,
        .runtimes = g_array_new(FALSE, FALSE, sizeof(struct reported_runtime)),
    };
    for (size_t i = 0; libraries && i < libraries->len; i++)
        add_library(report, trace, libraries->pdata[i]);
    add_post_mortem(report, trace, symbols, post_mortem ? post_mortem : &(struct post_mortem){0});
    g_ptr_array_add(report->traces, trace);
}

void free_trace(void *value)
{
    struct reported_trace *trace = value;

    g_array_unref(trace->runtimes);
    g_ptr_array_unref(trace->open_calls);
    g_ptr_array_unref(trace->unfinished.sites);
    g_free(trace);
}
