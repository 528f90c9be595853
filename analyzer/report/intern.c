#include "analyzer/report/intern.h"

#include "analyzer/report/fingerprint.h"
#include "analyzer/symbols/demangle.h"
#include "analyzer/symbols/origin.h"
#include "analyzer/symbols/packages.h"

#include <inttypes.h>

char *keep(struct report *report, const char *text)
{
    if (!text)
        return NULL;

    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return g_string_chunk_insert_const(report->strings, valid);
}

void keep_hint(struct report *report, const char *text)
{
    char *hint = keep(report, text);

    if (!g_ptr_array_find(report->hints, hint, NULL))
        g_ptr_array_add(report->hints, hint);
}

/* A stream's number means nothing to its user, but this line does, unless it is the site's own. */
static const char *describe_first_use(struct report *report, struct symbols *symbols,
                                      const struct finding_site *from)
{
    const struct frame *first = own_frame(symbols_stack(symbols, from->stream_first_stack));
    const struct frame *now = own_frame(symbols_stack(symbols, from->site.stack));

    if (!from->stream_first_stack || !first || !first->file || !first->line ||
        (now && now->file == first->file && now->line == first->line))
        return NULL;

    g_autofree char *position = g_strdup_printf("%s:%" PRIu32, path_file_name(first->file), first->line);

    return keep(report, position);
}

struct reported_site *copy_site(struct report *report, struct symbols *symbols,
                                const struct finding_site *from)
{
    struct reported_site *site = g_new(struct reported_site, 1);
    const struct trace *trace = symbols_trace(symbols);
    const GArray *stack = symbols_stack(symbols, from->site.stack);

    *site = (struct reported_site){
        .role = keep(report, from->role),
        .call = keep(report, from->python_call ? from->python_call : symbols_call_name(symbols, &from->site)),
        .kernel = from->python_call ? NULL : keep(report, symbols_kernel_name(symbols, from->site.kernel)),
        .detail = keep(report, from->detail),
        .place = keep(report, from->place),
        .thread_name = keep(report, trace_name(trace, from->site.names.thread)),
        .stream_name = keep(report, trace_name(trace, from->site.names.stream)),
        .ranges = g_ptr_array_new(),
        .thread = from->site.thread,
        .stack_id = from->site.stack,
        .count = from->count,
        .stack = g_array_sized_new(FALSE, FALSE, sizeof(struct frame), stack->len),
    };
    for (const char *const *range = trace_ranges(trace, from->site.names.ranges); range && *range; range++)
        g_ptr_array_add(site->ranges, keep(report, *range));
    for (size_t i = 0; i < stack->len; i++) {
        struct frame frame = g_array_index(stack, struct frame, i);

        if (from->python_call && (!frame.is_script || frame_framework(&frame)))
            continue;

        g_autofree char *function = frame.function && !frame.is_script
                                        ? name_without_signature(frame.function)
                                        : g_strdup(frame.function);

        frame.function = keep(report, function);
        frame.file = keep(report, frame.file);
        frame.module = keep(report, frame.module);
        g_array_append_val(site->stack, frame);
    }

    g_autofree char *key = site_key(site), *operator_name = stack_operator(site->stack);

    site->key = keep(report, key);
    site->stream_first_use = describe_first_use(report, symbols, from);
    site->operator_name = keep(report, operator_name);
    return site;
}

void free_site(void *value)
{
    struct reported_site *site = value;

    g_ptr_array_unref(site->ranges);
    g_array_unref(site->stack);
    g_free(site);
}

GPtrArray *copy_sites(struct report *report, struct symbols *symbols, const GArray *from)
{
    GPtrArray *sites = g_ptr_array_new_with_free_func(free_site);

    for (size_t i = 0; from && i < from->len; i++)
        g_ptr_array_add(sites, copy_site(report, symbols, &g_array_index(from, struct finding_site, i)));
    return sites;
}
