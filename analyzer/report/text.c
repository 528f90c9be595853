/* The findings, for people. */
#include "analyzer/report/contents.h"
#include "analyzer/report/lines.h"
#include "analyzer/report/post_mortem_text.h"
#include "analyzer/report/processes.h"
#include "analyzer/report/site_text.h"
#include "analyzer/report/stack_text.h"
#include "analyzer/report/summary.h"

#include <inttypes.h>

static void write_memory(const struct reported_finding *finding, FILE *out)
{
    const struct reported_site *allocation = finding->allocation;
    g_autoptr(GString) line = g_string_new(finding->memory);

    if (allocation)
        g_string_append_printf(line, "%sfrom %s", line->len ? ", " : "", allocation->call);
    if (allocation && allocation->stack->len) {
        g_autofree char *frame = describe_leading_frame(allocation->stack);

        g_string_append_printf(line, " in %s", frame);
    }
    if (line->len)
        write_line(out, LABEL "%s", "memory", line->str);
}

static void write_paragraph(const char *name, const char *text, FILE *out)
{
    g_autofree char *label = g_strdup_printf(LABEL, name);

    if (text)
        write_wrapped(out, label, text);
}

static void write_finding(const struct report *report, const struct reported_finding *finding, FILE *out)
{
    const struct rule *rule = &rules[finding->rule];
    g_autofree char *repeats =
        finding->count > 1 ? g_strdup_printf(" (%" PRIu64 " times)", finding->count) : NULL;
    g_autofree char *processes = describe_processes(report, finding);

    /* Never wrapped, so that grep finds a whole heading. */
    write_line(out, "%s: %s [%s]: %s%s", severity_names[finding->severity], kind_names[rule->kind],
               rule->name, finding->message, repeats ? repeats : "");
    write_sites(finding->sites, out);
    write_memory(finding, out);
    write_paragraph("where", processes, out);
    write_paragraph("why", finding->why, out);
    write_paragraph("fix", finding->fix, out);
    fputc('\n', out);
}

void report_write_text(const struct report *report, FILE *out)
{
    enum severity least = report->options.show;

    /* With nothing judged, a report of no findings would read as a pass. */
    if (!report->traces->len)
        return;
    for (size_t i = 0; i < report->findings->len; i++) {
        const struct reported_finding *finding = report->findings->pdata[i];

        if (finding->severity >= least)
            write_finding(report, finding, out);
    }
    write_post_mortems(report, out);
    write_summary(report, least, out);
}
