/* The findings, for people. */
#include "analyzer/report/text.h"

#include "analyzer/report/fingerprint.h"
#include "analyzer/report/footer.h"
#include "analyzer/report/post_mortem_text.h"
#include "analyzer/report/processes.h"
#include "analyzer/report/site_text.h"
#include "analyzer/report/stack_text.h"
#include "analyzer/symbols/demangle.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    MOST_LISTED_SITES = 12
};

/* The compilers' colours. */
static const struct palette colors = {
    .severities = {[SEVERITY_NOTE] = "1;36", [SEVERITY_WARNING] = "1;35", [SEVERITY_ERROR] = "1;31"},
    .strong = "1",
    .source = "32",
};

static void write_memory(const struct reported_finding *finding, const struct look *look, FILE *out)
{
    const struct reported_site *allocation = finding->allocation;
    g_autoptr(GString) line = g_string_new(finding->memory);

    if (allocation)
        g_string_append_printf(line, "%s%s %s", line->len ? ", " : "",
                               g_str_equal(allocation->role, "first-use") ? "first used by" : "from",
                               allocation->call);
    if (allocation && allocation->stack->len) {
        g_autofree char *frame = describe_leading_frame(allocation->stack);

        g_string_append_printf(line, " in %s", frame);
    }
    if (!line->len)
        return;
    write_styled(out, look->palette.strong, LABEL, "memory");
    write_line(out, "%s", line->str);
}

static void write_paragraph(const char *name, const char *text, const struct look *look, FILE *out)
{
    g_autofree char *label = g_strdup_printf(LABEL, name);

    if (text)
        write_labelled(out, look->palette.strong, label, text);
}

static void write_affected_site(const struct reported_site *site, const struct look *look, FILE *out)
{
    g_autofree char *action = describe_action(site), *frame = describe_leading_frame(site->stack);
    g_autofree char *line =
        g_strconcat(site->role, " by ", site->operator_name ? site->operator_name : "",
                    site->operator_name ? ", " : "", action, frame ? ", in " : NULL, frame, NULL);

    write_paragraph("also", line, look, out);
}

static void write_affected(const struct reported_finding *finding, const struct look *look, FILE *out)
{
    size_t count = finding->folded->len,
           listed = finding->is_harmless ? 0 : MIN(finding->affected->len, MOST_LISTED_SITES);
    g_autofree char *rest =
        g_strdup_printf(finding->is_harmless     ? "%zu more place%s with the same reason"
                        : finding->is_later_race ? "one wait before the first call, for all that the other "
                                                   "stream has queued by then, cures %zu more race%s"
                                                 : "this fix cures %zu more finding%s",
                        count, plural(count));

    for (size_t i = 0; i < listed; i++)
        write_affected_site(finding->affected->pdata[i], look, out);
    if (count && (finding->is_harmless || finding->is_later_race || listed < finding->affected->len))
        write_paragraph("also", rest, look, out);
}

/* Never wrapped, so that a test's id can be copied. */
static void write_tests(const struct reported_finding *finding, const struct look *look, FILE *out)
{
    unsigned count = g_hash_table_size(finding->tests);
    g_autofree char *rest = count > 1 ? g_strdup_printf(", and %u more", count - 1) : g_strdup("");

    if (finding->test) {
        write_styled(out, look->palette.strong, LABEL, "test");
        write_line(out, "%s%s", finding->test, rest);
    }
    if (finding->other_test) {
        write_styled(out, look->palette.strong, LABEL, "test");
        write_line(out, "%s made the second call above", finding->other_test);
    }
}

void write_finding(const struct report *report, const struct reported_finding *finding,
                   const struct look *look, FILE *out)
{
    const struct rule *rule = &rules[finding->rule];
    g_autofree char *repeats =
        finding->count > 1 ? g_strdup_printf(" (%" PRIu64 " times)", finding->count) : NULL;
    g_autofree char *processes = describe_processes(report, finding);
    struct look of_sites = *look;

    of_sites.stacks = report->options.whole_stacks ? STACKS_WHOLE
                      : finding->is_ambiguous      ? STACKS_DISTINCT
                                                   : STACKS_BRIEF;

    /* Never wrapped, so that grep finds a whole heading. */
    write_styled(out, look->palette.severities[finding->severity], "%s:", severity_names[finding->severity]);
    write_styled(out, look->palette.strong, " %s [%s]: %s", kind_names[rule->kind], rule->name,
                 finding->message);
    write_line(out, "%s", repeats ? repeats : "");
    write_sites(finding->sites, &of_sites, out);
    write_affected(finding, look, out);
    write_memory(finding, look, out);
    write_tests(finding, look, out);
    write_paragraph("where", processes, look, out);
    write_paragraph("why", finding->why, look, out);
    write_paragraph("fix", finding->fix, look, out);
    fputc('\n', out);
}

static char *brief_text(const struct reported_site *site)
{
    g_autofree char *action = name_shortened(site->kernel ? site->kernel : site->call);
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    fputs(action, out);
    write_stack(site, &(struct look){0}, out);
    fclose(out);
    return text;
}

void mark_ambiguous_findings(struct report *report)
{
    g_autoptr(GHashTable) by_text = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (size_t i = 0; i < report->findings->len; i++) {
        struct reported_finding *finding = report->findings->pdata[i];
        char *text = join_telling_sites(finding, brief_text);
        struct reported_finding *twin = g_hash_table_lookup(by_text, text);

        if (twin && twin->rule == finding->rule)
            twin->is_ambiguous = finding->is_ambiguous = true;
        g_hash_table_insert(by_text, text, finding);
    }
}

void write_closing(const struct report *report, const struct look *look, FILE *out)
{
    write_post_mortems(report, look, out);
    write_footer(report, look, out);
}

char *plain_text(const struct report *report, const struct reported_finding *finding)
{
    struct look look = {.sources = report->sources};
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    if (finding)
        write_finding(report, finding, &look, out);
    else
        write_closing(report, &look, out);
    fclose(out);
    return text;
}

static bool wants_color(const struct report *report, FILE *out)
{
    const char *refusal = g_getenv("NO_COLOR"), *terminal = g_getenv("TERM");

    if (report->options.color != COLOR_AUTO)
        return report->options.color == COLOR_ALWAYS;
    return !(refusal && *refusal) && terminal && !g_str_equal(terminal, "dumb") && isatty(fileno(out));
}

void report_write_text(const struct report *report, FILE *out)
{
    const struct look *look = &(struct look){
        wants_color(report, out) ? colors : (struct palette){.strong = NULL}, .sources = report->sources};

    /* With nothing judged, a report of no findings would read as a pass. */
    if (!report->traces->len)
        return;
    for (size_t i = 0; i < report->findings->len; i++) {
        const struct reported_finding *finding = report->findings->pdata[i];

        if (finding_is_listed(report, finding))
            write_finding(report, finding, look, out);
    }
    write_closing(report, look, out);
}
