#include "tests/fuzz/analyze_file.h"

#include "analyzer/diagram/collect.h"
#include "analyzer/report/html/page.h"
#include "analyzer/report/report.h"
#include "analyzer/views/dump/filter.h"
#include "analyzer/views/dump/listing.h"
#include "analyzer/views/summary/summary.h"
#include "analyzer/views/timeline/timeline.h"

#include <jansson.h>
#include <sys/mman.h>
#include <unistd.h>

static void write_reports(const struct report *report)
{
    g_autofree char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    report_write_json(report, out);
    fflush(out);

    json_t *parsed = json_loadb(text, size, 0, NULL);
    g_assert(parsed);
    json_decref(parsed);

    report_write_text(report, out);
    report_write_html(report, out);
    report_write_sarif(report, out);
    report_write_junit(report, out);
    report_write_suppressions(report, out);
    fclose(out);
}

static void write_views(struct trace *trace, struct symbols *symbols, struct kernel_reader *kernels,
                        const struct analysis *analysis)
{
    FILE *out = fopen("/dev/null", "we");
    g_autoptr(GArray) no_filter = g_array_new(FALSE, FALSE, sizeof(struct filter_value));
    struct inventory inventory = take_inventory(trace, symbols, kernels, UINT64_MAX);

    write_inventory(&inventory, UINT64_MAX, out);
    inventory_clear(&inventory);
    write_chart(trace, symbols, kernels, analysis, out);
    list_calls(trace, symbols, kernels, &(struct listing_options){no_filter, .write = write_call_json}, out);
    fclose(out);
}

static void judge(struct trace *trace)
{
    struct symbols *symbols = symbols_new(trace);
    struct kernel_reader *kernels = kernel_reader_new(trace);
    struct analysis *analysis = analyze(trace, symbols, kernels);
    struct report *report = report_new(&(struct report_options){.show = SEVERITY_NOTE});

    collect_scenes(trace, symbols, kernels, analysis);
    report_add(report, trace, symbols, analysis);
    report_finish(report);
    write_reports(report);
    report_free(report);
    write_views(trace, symbols, kernels, analysis);
    analysis_free(analysis);
    kernel_reader_free(kernels);
    symbols_free(symbols);
}

void analyze_file(const void *bytes, size_t size)
{
    int fd = memfd_create("trace", MFD_CLOEXEC);
    ssize_t written = write(fd, bytes, size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(GError) error = NULL;
    struct trace *trace = trace_open(path, &error);

    g_assert(written == (ssize_t)size);
    g_assert(trace || error);
    if (trace)
        judge(trace);
    trace_close(trace);
    close(fd);
}
