#include "analyzer/report/report.h"

#include "analyzer/report/contents.h"
#include "analyzer/symbols/demangle.h"
#include "analyzer/symbols/origin.h"

#include <inttypes.h>
#include <string.h>

static void free_site(void *value)
{
    struct reported_site *site = value;

    g_array_unref(site->stack);
    g_free(site);
}

static void clear_finding(struct reported_finding *finding)
{
    g_clear_pointer(&finding->sites, g_ptr_array_unref);
    g_clear_pointer(&finding->allocation, free_site);
}

static void free_finding(void *finding)
{
    clear_finding(finding);
    g_free(finding);
}

static void free_trace(void *value)
{
    struct reported_trace *trace = value;

    g_array_unref(trace->runtimes);
    g_free(trace);
}

struct report *report_new(void)
{
    struct report *report = g_new(struct report, 1);

    *report = (struct report){
        .strings = g_string_chunk_new(4096),
        .findings = g_ptr_array_new_with_free_func(free_finding),
        .findings_by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .gaps = g_ptr_array_new_with_free_func(g_free),
        .traces = g_ptr_array_new_with_free_func(free_trace),
        .hints = g_ptr_array_new(),
    };
    return report;
}

void report_free(struct report *report)
{
    if (!report)
        return;
    g_ptr_array_unref(report->hints);
    g_ptr_array_unref(report->traces);
    g_ptr_array_unref(report->gaps);
    g_hash_table_unref(report->findings_by_key);
    g_ptr_array_unref(report->findings);
    g_string_chunk_free(report->strings);
    g_free(report);
}

/* Equal strings get one address. */
static char *keep(struct report *report, const char *text)
{
    if (!text)
        return NULL;

    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return g_string_chunk_insert_const(report->strings, valid);
}

static struct reported_site *copy_site(struct report *report, struct symbols *symbols,
                                       const struct finding_site *from)
{
    struct reported_site *site = g_new(struct reported_site, 1);
    const GArray *stack = symbols_stack(symbols, from->site.stack);

    *site = (struct reported_site){
        .role = keep(report, from->role),
        .call = keep(report, symbols_call_name(symbols, &from->site)),
        .kernel = keep(report, symbols_kernel_name(symbols, from->site.kernel)),
        .detail = keep(report, from->detail),
        .place = keep(report, from->place),
        .thread = from->site.thread,
        .stack = g_array_sized_new(FALSE, FALSE, sizeof(struct frame), stack->len),
    };
    for (size_t i = 0; i < stack->len; i++) {
        struct frame frame = g_array_index(stack, struct frame, i);
        g_autofree char *function = frame.function && !frame.is_script
                                        ? name_without_signature(frame.function)
                                        : g_strdup(frame.function);

        frame.function = keep(report, function);
        frame.file = keep(report, frame.file);
        frame.module = keep(report, frame.module);
        g_array_append_val(site->stack, frame);
    }
    return site;
}

/* Replaces everything but the count. */
static void copy_finding(struct report *report, struct symbols *symbols, const struct finding *from,
                         struct reported_finding *finding)
{
    clear_finding(finding);
    finding->rule = from->rule;
    finding->severity = from->severity;
    finding->message = keep(report, from->message);
    finding->why = keep(report, from->why);
    finding->fix = keep(report, from->fix);
    finding->evidence = keep(report, from->evidence);
    finding->memory = keep(report, from->memory);
    finding->sites = g_ptr_array_new_with_free_func(free_site);
    for (size_t i = 0; i < from->sites->len; i++)
        g_ptr_array_add(finding->sites,
                        copy_site(report, symbols, &g_array_index(from->sites, struct finding_site, i)));
    if (from->allocation.thread)
        finding->allocation =
            copy_site(report, symbols, &(struct finding_site){.role = "allocated", .site = from->allocation});
}

/* Lines, not addresses: an unrolled loop or another process makes the same mistake elsewhere. */
static char *site_key(struct symbols *symbols, const struct finding *finding, size_t index)
{
    if (index >= finding->sites->len)
        return g_strdup("");

    const struct site *site = &g_array_index(finding->sites, struct finding_site, index).site;
    const GArray *stack = symbols_stack(symbols, site->stack);
    GString *key = g_string_new(symbols_call_name(symbols, site));

    for (size_t i = 0; i < stack->len; i++) {
        const struct frame *frame = &g_array_index(stack, struct frame, i);

        if (frame->file && frame->line)
            g_string_append_printf(key, "\t%s:%" PRIu32, frame->file, frame->line);
        else
            g_string_append_printf(key, "\t%s+%" PRIx64, frame->module ? frame->module : "", frame->offset);
    }
    return g_string_free(key, FALSE);
}

static char *finding_key(struct symbols *symbols, const struct finding *finding)
{
    g_autofree char *first = site_key(symbols, finding, 0);
    g_autofree char *second = site_key(symbols, finding, 1);
    bool in_order = strcmp(first, second) < 0;

    return g_strdup_printf("%d\n%s\n%s", finding->rule, in_order ? first : second, in_order ? second : first);
}

static void add_finding(struct report *report, struct symbols *symbols, const struct finding *from)
{
    g_autofree char *key = finding_key(symbols, from);
    struct reported_finding *finding = g_hash_table_lookup(report->findings_by_key, key);

    if (!finding) {
        finding = g_new0(struct reported_finding, 1);
        g_ptr_array_add(report->findings, finding);
        g_hash_table_insert(report->findings_by_key, g_steal_pointer(&key), finding);
    }
    if (!finding->sites || from->severity > finding->severity)
        copy_finding(report, symbols, from, finding);
    finding->count += from->count;
}

static void add_gap(struct report *report, const struct gap *from)
{
    g_autofree char *ending = g_strdup_printf(": %" PRIu64, from->count);
    bool states_count = g_str_has_suffix(from->message, ending);
    g_autofree char *subject =
        g_strndup(from->message, strlen(from->message) - (states_count ? strlen(ending) : 0));
    struct reported_gap added = {keep(report, from->topic), keep(report, from->message),
                                 keep(report, subject), from->count, 1};

    for (size_t i = 0; i < report->gaps->len; i++) {
        struct reported_gap *gap = report->gaps->pdata[i];

        if (gap->topic != added.topic || gap->subject != added.subject)
            continue;
        gap->count += added.count;
        gap->trace_count++;
        if (states_count) {
            g_autofree char *message = g_strdup_printf("%s: %" PRIu64, subject, gap->count);

            gap->message = keep(report, message);
        }
        return;
    }
    g_ptr_array_add(report->gaps, g_memdup2(&added, sizeof added));
}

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

static void add_library(struct report *report, struct reported_trace *trace,
                        const struct trace_library *library)
{
    size_t size = trace_record_size(&library->head.record);

    if (size < sizeof *library || !library->version)
        return;

    g_autofree char *path = g_strndup(library->path, size - sizeof *library);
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

static void add_trace(struct report *report, const struct trace *from)
{
    const struct trace_facts *facts = trace_facts(from);
    const GPtrArray *libraries = trace_definitions(from, TRACE_LIBRARY);
    struct reported_trace *trace = g_new(struct reported_trace, 1);

    *trace = (struct reported_trace){
        .path = keep(report, facts->path),
        .program = keep(report, facts->header.program),
        .host = keep(report, facts->header.host),
        .pid = facts->header.pid,
        .events = facts->calls,
        .lost = facts->header.lost_calls,
        .exited = facts->header.flags & TRACE_FILE_EXITED,
        .stopped = facts->header.flags & TRACE_FILE_STOPPED,
        .damaged = facts->damaged || facts->header.flags & TRACE_FILE_DAMAGED,
        .runtimes = g_array_new(FALSE, FALSE, sizeof(struct reported_runtime)),
    };
    for (size_t i = 0; libraries && i < libraries->len; i++)
        add_library(report, trace, libraries->pdata[i]);
    g_ptr_array_add(report->traces, trace);
}

static void add_hints(struct report *report, const GPtrArray *hints)
{
    for (size_t i = 0; i < hints->len; i++) {
        char *hint = keep(report, hints->pdata[i]);

        if (!g_ptr_array_find(report->hints, hint, NULL))
            g_ptr_array_add(report->hints, hint);
    }
}

static int compare_worst_first(const void *left, const void *right)
{
    const struct reported_finding *const *a = left, *const *b = right;

    return (int)(*b)->severity - (int)(*a)->severity;
}

void report_add(struct report *report, const struct trace *trace, struct symbols *symbols,
                const struct analysis *analysis)
{
    for (size_t i = 0; i < analysis->findings->len; i++)
        add_finding(report, symbols, analysis->findings->pdata[i]);
    g_ptr_array_sort(report->findings, compare_worst_first);
    for (size_t i = 0; i < analysis->gaps->len; i++)
        add_gap(report, analysis->gaps->pdata[i]);
    add_trace(report, trace);
    add_hints(report, symbols_hints(symbols));
}

size_t report_count(const struct report *report, enum rule_id rule, enum severity severity)
{
    size_t count = 0;

    for (size_t i = 0; i < report->findings->len; i++) {
        const struct reported_finding *finding = report->findings->pdata[i];

        count += finding->rule == rule && finding->severity == severity;
    }
    return count;
}
