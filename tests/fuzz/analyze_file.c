#include "tests/fuzz/analyze_file.h"

#include "analyzer/diagram/collect.h"
#include "analyzer/report/html/page.h"
#include "analyzer/report/html/picture.h"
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

static void write_views(const struct loaded_trace *loaded, const struct analysis *analysis)
{
    FILE *out = fopen("/dev/null", "we");
    g_autoptr(GArray) no_filter = g_array_new(FALSE, FALSE, sizeof(struct filter_value));
    struct summary summary = summarize_trace(loaded, UINT64_MAX);
    struct period period = {0};

    write_summary(&summary, UINT64_MAX, out);
    summary_clear(&summary);
    timeline_extend_period(&period, loaded->trace);
    struct timeline_file *timeline = timeline_begin(out, period, 1);

    timeline_add(timeline, loaded, analysis->findings);
    timeline_end(timeline);
    list_calls(loaded, &(struct listing_options){no_filter, .write = write_call_json}, out);
    fclose(out);
}

/* One process may hold every rank of a communicator, so one trace reaches all of the job's checks. */
static void judge_as_job(struct report *report, const struct loaded_trace *loaded, struct analysis *analysis)
{
    struct job *job = job_new(SCOPE_JOB);

    job_add(job, g_steal_pointer(&analysis->summary));
    const GPtrArray *findings = job_judge(job)->findings;

    for (guint i = 0; i < findings->len; i++) {
        const struct job_finding *found = findings->pdata[i];
        g_autofree struct symbols **by_site = g_new(struct symbols *, found->finding->sites->len + 1);

        for (guint j = 0; j <= found->finding->sites->len; j++)
            by_site[j] = loaded->symbols;
        report_add_job_finding(report, found, by_site);
    }
    job_free(job);
}

static void judge(struct trace *trace)
{
    struct loaded_trace *loaded = loaded_trace_new(trace);
    struct analysis *analysis = analyze(loaded);
    struct report *report = report_new(&(struct report_options){.show = SEVERITY_NOTE});

    collect_diagrams(loaded, analysis);
    report_add(report, trace, loaded->symbols, analysis);
    add_pictures(report, loaded->symbols, analysis);
    judge_as_job(report, loaded, analysis);
    report_finish(report);
    write_reports(report);
    report_free(report);
    write_views(loaded, analysis);
    analysis_free(analysis);
    loaded_trace_free(loaded);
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
    close(fd);
}
