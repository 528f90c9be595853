/* The findings, for people. */
#include "analyzer/report/contents.h"
#include "analyzer/report/lines.h"
#include "analyzer/report/stack_text.h"
#include "analyzer/report/summary.h"
#include "analyzer/symbols/demangle.h"

#include <inttypes.h>
#include <string.h>

enum {
    WIDEST_ALIGNED_ACTION = 56
};

static char *describe_action(const struct reported_site *site)
{
    g_autofree char *name = name_shortened(site->kernel ? site->kernel : site->call);

    return g_strconcat(site->kernel ? "kernel " : "", name, site->detail ? ", " : NULL, site->detail, NULL);
}

static void write_site(const struct reported_site *site, int action_width, FILE *out)
{
    g_autofree char *action = describe_action(site);
    g_autofree char *thread = g_strdup_printf("thread %" PRIu32 "%s%s", site->thread, site->place ? ", " : "",
                                              site->place ? site->place : "");

    if (strlen(action) <= WIDEST_ALIGNED_ACTION) {
        write_line(out, LABEL "%-*s  %s", site->role, action_width, action, thread);
    } else {
        write_line(out, LABEL "%s", site->role, action);
        write_line(out, INDENT "%s", thread);
    }
    write_stack(site->stack, out);
}

static void write_sites(const GPtrArray *sites, FILE *out)
{
    size_t action_width = 0;

    for (size_t i = 0; i < sites->len; i++) {
        g_autofree char *action = describe_action(sites->pdata[i]);

        if (strlen(action) <= WIDEST_ALIGNED_ACTION)
            action_width = MAX(action_width, strlen(action));
    }
    for (size_t i = 0; i < sites->len; i++)
        write_site(sites->pdata[i], (int)action_width, out);
}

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

static void write_finding(const struct reported_finding *finding, FILE *out)
{
    const struct rule *rule = &rules[finding->rule];
    g_autofree char *repeats =
        finding->count > 1 ? g_strdup_printf(" (%" PRIu64 " times)", finding->count) : NULL;

    /* Never wrapped, so that grep finds a whole heading. */
    write_line(out, "%s: %s [%s]: %s%s", severity_names[finding->severity], kind_names[rule->kind],
               rule->name, finding->message, repeats ? repeats : "");
    write_sites(finding->sites, out);
    write_memory(finding, out);
    write_paragraph("why", finding->why, out);
    write_paragraph("fix", finding->fix, out);
    fputc('\n', out);
}

void report_write_text(const struct report *report, enum severity least, FILE *out)
{
    for (size_t i = 0; i < report->findings->len; i++) {
        const struct reported_finding *finding = report->findings->pdata[i];

        if (finding->severity >= least)
            write_finding(finding, out);
    }
    write_summary(report, least, out);
}
