/* The findings as a file of suppressions, each of which matches as little else as it can. */
#include "analyzer/report/call_path.h"
#include "analyzer/report/fold.h"
#include "analyzer/report/lines.h"
#include "analyzer/report/suppression_patterns.h"

enum {
    MOST_NAMELESS_FRAMES = 3
};

static void add_pattern(GString *patterns, const char *name)
{
    g_autofree char *pattern = pattern_for(name);

    g_string_append_printf(patterns, "%s%s", patterns->len ? PATTERN_AND : "", pattern);
}

static bool would_match(const char *patterns, const struct finding_names *names)
{
    g_autofree char *as_read = folded(patterns);
    g_auto(GStrv) each = g_strsplit(as_read, PATTERN_AND, -1);

    return all_patterns_match(each, names);
}

/* Lines move, so they are the last resort. Nothing is added if none tells the two findings apart. */
static void exclude(GString *patterns, const struct reported_finding *finding,
                    const struct finding_names *other)
{
    size_t length = patterns->len;

    for (size_t i = 0; i < finding->sites->len; i++) {
        g_autoptr(GPtrArray) frames = telling_frames(finding->sites->pdata[i]);

        for (size_t j = 0; j < frames->len; j++) {
            g_autofree char *position = describe_position(frames->pdata[j]);

            if (position)
                add_pattern(patterns, position);
            if (!would_match(patterns->str, other))
                return;
            g_string_truncate(patterns, length);
        }
    }
}

/* A binary's name stands in for a function's, and would match all of the binary's calls. */
static void add_nameless_frames(GString *patterns, const struct reported_site *site)
{
    g_autoptr(GPtrArray) frames = telling_frames(site);

    for (size_t i = 0; i < MIN(frames->len, MOST_NAMELESS_FRAMES); i++) {
        const struct frame *frame = frames->pdata[i];
        g_autofree char *position = describe_position(frame);

        if (frame->function || !position)
            break;
        add_pattern(patterns, position);
    }
}

static char *suppression_for(const GPtrArray *findings, const struct reported_finding *finding,
                             const GPtrArray *names_of_others)
{
    const char *rule = rules[finding->rule].name;
    g_autoptr(GString) patterns = g_string_new(finding->sites->len ? "" : "^$");

    for (size_t i = 0; i < MIN(finding->sites->len, TELLING_SITES); i++) {
        g_autofree char *path = describe_narrowest_path(finding->sites->pdata[i]);

        add_pattern(patterns, path);
        add_nameless_frames(patterns, finding->sites->pdata[i]);
    }
    for (size_t i = 0; i < findings->len; i++) {
        const struct reported_finding *other = findings->pdata[i];
        const struct finding_names *names = names_of_others->pdata[i];

        if (names && rule_goes_by(other->rule, rule) && would_match(patterns->str, names))
            exclude(patterns, finding, names);
    }
    return g_strconcat(rule, ":", patterns->str, NULL);
}

void report_write_suppressions(const struct report *report, FILE *out)
{
    g_autoptr(GPtrArray) findings = unfolded_findings(report->findings);
    g_autoptr(GPtrArray) names_of_others = g_ptr_array_new_with_free_func(finding_names_free);
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (size_t i = 0; i < findings->len; i++) {
        const struct reported_finding *finding = findings->pdata[i];

        g_ptr_array_add(names_of_others,
                        finding_matters(report, finding) ? NULL : finding_names_new(finding));
    }
    for (size_t i = 0; i < findings->len; i++) {
        const struct reported_finding *finding = findings->pdata[i];
        char *line =
            finding_matters(report, finding) ? suppression_for(findings, finding, names_of_others) : NULL;

        if (line && g_hash_table_add(written, line)) {
            write_line(out, "# %s: %s", severity_names[finding->severity], finding->message);
            write_line(out, "%s", line);
        }
    }
}
