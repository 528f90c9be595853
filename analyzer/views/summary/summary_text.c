/* The figures as tables. Numbers come first and names last, so that a name of any width spoils no column. */
#include "analyzer/report/json_values.h"
#include "analyzer/report/lines.h"
#include "analyzer/report/processes.h"
#include "analyzer/report/stack_text.h"
#include "analyzer/symbols/demangle.h"
#include "analyzer/views/summary/summary.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_COLUMNS = 8
};

struct column {
    const char *heading, *key;
    char *(*describe)(const json_t *value);
};

struct section {
    const char *key, *title;
    char *(*name)(const json_t *row);
    struct column columns[MOST_COLUMNS];
};

static uint64_t number_in(const json_t *row, const char *key)
{
    return json_integer_value(json_object_get(row, key));
}

static char *describe_count(const json_t *value)
{
    return json_is_null(value) ? g_strdup("-") : g_strdup_printf("%lld", json_integer_value(value));
}

static char *describe_bytes(const json_t *value)
{
    return g_format_size_full(json_integer_value(value), G_FORMAT_SIZE_IEC_UNITS);
}

static char *describe_seconds(const json_t *value)
{
    return g_strdup_printf("%.6f", json_real_value(value));
}

static char *with_given_name(const char *noun, uint64_t number, const json_t *row)
{
    const char *name = text_in(row, "name");

    return name ? g_strdup_printf("%s %" PRIu64 " \"%s\"", noun, number, name)
                : g_strdup_printf("%s %" PRIu64, noun, number);
}

static char *name_thread(const json_t *row)
{
    return with_given_name("thread", number_in(row, "id"), row);
}

static char *name_device(const json_t *row)
{
    return with_given_name("device", number_in(row, "device"), row);
}

static char *name_context(const json_t *row)
{
    return g_strdup_printf("context %" PRIu64 " (%s%s)", number_in(row, "number"), text_in(row, "kind"),
                           json_is_true(json_object_get(row, "ended")) ? ", ended" : "");
}

static char *name_stream(const json_t *row)
{
    g_autofree char *name = with_given_name("stream", number_in(row, "number"), row);

    if (number_in(row, "number"))
        return g_strdup_printf("%s (%s)", name, text_in(row, "kind"));
    if (number_in(row, "thread"))
        return g_strdup_printf("default stream of thread %" PRIu64, number_in(row, "thread"));
    return g_strdup("legacy default stream");
}

static char *name_call(const json_t *row)
{
    const char *call = text_in(row, "call"), *driver = text_in(row, "driver_call");

    if (!driver || g_str_has_prefix(driver, call))
        return g_strdup(driver ? driver : call);
    return g_strconcat(call, " > ", driver, NULL);
}

static char *name_kernel(const json_t *row)
{
    return name_shortened(text_in(row, "name") ? text_in(row, "name") : "?");
}

static char *name_copy(const json_t *row)
{
    const char *pinning = text_in(row, "host_memory");

    return g_strconcat(text_in(row, "direction"), pinning ? ", " : NULL, pinning, NULL);
}

static char *name_memset(const json_t *row)
{
    return g_strdup(text_in(row, "target"));
}

static char *name_collective(const json_t *row)
{
    if (!text_in(row, "communicator"))
        return g_strdup(text_in(row, "operation"));
    return g_strdup_printf("%s on communicator %s, as rank %" PRIu64 " of %" PRIu64,
                           text_in(row, "operation"), text_in(row, "communicator"), number_in(row, "rank"),
                           number_in(row, "ranks"));
}

static char *name_memory(const json_t *row)
{
    return json_is_null(json_object_get(row, "device"))
               ? g_strconcat(text_in(row, "kind"), " memory", NULL)
               : g_strdup_printf("%s memory on device %" PRIu64, text_in(row, "kind"),
                                 number_in(row, "device"));
}

/* clang-format off */
#define COUNT(heading, key) {heading, key, describe_count}
#define BYTES(heading, key) {heading, key, describe_bytes}
#define SECONDS(heading, key) {heading, key, describe_seconds}

static const struct section sections[] = {
    {"threads", "Threads", name_thread, {COUNT("calls", "calls"), SECONDS("seconds", "seconds")}},
    {"devices", "Devices", name_device, {BYTES("peak", "peak_bytes")}},
    {"contexts", "Contexts", name_context, {COUNT("device", "device")}},
    {"streams", "Streams", name_stream,
     {COUNT("calls", "calls"), COUNT("launches", "launches"), COUNT("copies", "copies"), BYTES("copied", "bytes"),
      COUNT("context", "context")}},
    {"calls", "Calls, by time on the host", name_call,
     {COUNT("count", "count"), COUNT("failed", "failed"), SECONDS("seconds", "seconds"),
      SECONDS("longest", "longest_seconds")}},
    {"kernels", "Kernels", name_kernel, {COUNT("launches", "launches")}},
    {"copies", "Copies", name_copy, {COUNT("count", "count"), BYTES("size", "bytes")}},
    {"memsets", "Memsets", name_memset, {COUNT("count", "count"), BYTES("size", "bytes")}},
    {"collectives", "Collectives", name_collective, {COUNT("count", "count"), BYTES("size", "bytes")}},
};
/* clang-format on */

static void write_cells(char **cells, const glong *widths, const char *name, FILE *out)
{
    g_autoptr(GString) line = g_string_new(NULL);

    for (size_t i = 0; cells[i]; i++)
        g_string_append_printf(line, "  %*s%s", (int)(widths[i] - g_utf8_strlen(cells[i], -1)), "", cells[i]);
    write_line(out, "%s%s%s", line->str, name ? "  " : "", name ? name : "");
}

/* The headings for a NULL row. Widens the columns to fit. */
static char **make_cells(const struct column *columns, const json_t *row, glong *widths)
{
    char **cells = g_new0(char *, MOST_COLUMNS);

    for (size_t i = 0; columns[i].key; i++) {
        cells[i] =
            row ? columns[i].describe(json_object_get(row, columns[i].key)) : g_strdup(columns[i].heading);
        widths[i] = MAX(widths[i], g_utf8_strlen(cells[i], -1));
    }
    return cells;
}

static void write_omitted(uint64_t count, FILE *out)
{
    if (count)
        write_line(out, "  and %" PRIu64 " more (--top 0 lists all)", count);
}

static void write_section(const struct section *section, const json_t *figures, uint64_t most_rows, FILE *out)
{
    const json_t *rows = json_object_get(figures, section->key);
    size_t shown = MIN(json_array_size(rows), most_rows);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    glong widths[MOST_COLUMNS] = {0};

    if (!shown)
        return;
    g_ptr_array_add(lines, make_cells(section->columns, NULL, widths));
    for (size_t i = 0; i < shown; i++)
        g_ptr_array_add(lines, make_cells(section->columns, json_array_get(rows, i), widths));

    fprintf(out, "\n%s\n", section->title);
    write_cells(lines->pdata[0], widths, NULL, out);
    for (size_t i = 0; i < shown; i++) {
        g_autofree char *name = section->name(json_array_get(rows, i));

        write_cells(lines->pdata[i + 1], widths, name, out);
    }
    write_omitted(json_array_size(rows) - shown, out);
}

static void write_memory(const struct summary *summary, bool are_leaks, FILE *out)
{
    const json_t *leaks = json_object_get(summary->figures, "leaks");
    const struct section section = {"memory",
                                    "Memory",
                                    name_memory,
                                    {COUNT("allocations", "allocations"), BYTES("total", "allocated_bytes"),
                                     BYTES("peak", "peak_bytes"), BYTES("left to a reset", "reset_bytes"),
                                     BYTES(are_leaks ? "leaked" : "still held", "leaked_bytes")}};

    write_section(&section, summary->figures, UINT64_MAX, out);
    if (json_array_size(leaks))
        fprintf(out, "\n%s\n", are_leaks ? "Largest leaks" : "Largest still held");
    for (size_t i = 0; i < json_array_size(leaks); i++) {
        const json_t *leak = json_array_get(leaks, i);
        const struct reported_site *site = summary->leak_sites->pdata[i];
        g_autofree char *size = describe_bytes(json_object_get(leak, "bytes")), *memory = name_memory(leak);
        uint64_t count = number_in(leak, "allocations");

        write_line(out, "  %s of %s, in %" PRIu64 " allocation%s by %s", size, memory, count, plural(count),
                   site->call);
        write_stack(site, &(struct look){0}, out);
    }
    write_omitted(number_in(summary->figures, "leaks_omitted"), out);
}

void write_summary(const struct summary *summary, uint64_t most_rows, FILE *out)
{
    const struct reported_trace *trace = summary->report->traces->pdata[0];
    const json_t *caveats = json_object_get(summary->figures, "caveats");
    g_autofree char *process = describe_process(trace);

    write_line(out, "%s", trace->path);
    write_line(out, "  %s: %" PRIu64 " event%s in %.3f s", process, trace->events, plural(trace->events),
               json_real_value(json_object_get(summary->figures, "seconds")));
    for (size_t i = 0; i < json_array_size(caveats); i++)
        write_wrapped(out, "  note: ", json_string_value(json_array_get(caveats, i)));
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        write_section(&sections[i], summary->figures, most_rows, out);
    write_memory(summary, has_whole_ending(trace), out);
}
