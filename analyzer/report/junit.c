/* The report as test results: a case for each finding and problem, and one for each kind that passed. */
#include "analyzer/report/call_path.h"
#include "analyzer/report/suppression_messages.h"
#include "analyzer/report/text.h"

enum outcome {
    PASSED,
    FAILED,
    ERRED,
    SKIPPED,
    OUTCOME_COUNT
};

struct suite {
    GString *cases;
    size_t counts[OUTCOME_COUNT];
};

struct test_case {
    const char *group, *name, *file; /* the file may be NULL */
    enum outcome outcome;
    const char *type, *message; /* unless it passed */
    const char *body;           /* printable lines, or NULL */
};

/* Escapes its arguments, which must hold no character that XML forbids. */
static void G_GNUC_PRINTF(2, 3) append_markup(GString *xml, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(xml, markup);
}

static void append_attribute(GString *xml, const char *name, const char *value)
{
    g_autofree char *text = value ? printable(value) : NULL;

    if (text)
        append_markup(xml, " %s=\"%s\"", name, text);
}

static void add_case(struct suite *suite, struct test_case test)
{
    static const char *const elements[] = {
        [PASSED] = "system-out", [FAILED] = "failure", [ERRED] = "error", [SKIPPED] = "skipped"};
    GString *xml = suite->cases;

    suite->counts[test.outcome]++;
    append_markup(xml, "    <testcase classname=\"cudatrace.%s\"", test.group);
    append_attribute(xml, "name", test.name);
    append_attribute(xml, "file", test.file);
    g_string_append(xml, " time=\"0\">");
    if (test.body) {
        append_markup(xml, "\n      <%s", elements[test.outcome]);
        append_attribute(xml, "type", test.type);
        append_attribute(xml, "message", test.message);
        append_markup(xml, ">%s</%s>\n    ", test.body, elements[test.outcome]);
    }
    g_string_append(xml, "</testcase>\n");
}

/* CI systems follow a case by its name, so that is unique and holds no line number. */
static void add_finding(struct suite *suite, const struct report *report,
                        const struct reported_finding *finding)
{
    const struct rule *rule = &rules[finding->rule];
    const struct reported_site *site = finding->sites->len ? finding->sites->pdata[0] : NULL;
    const struct frame *frame = site ? own_frame(site->stack) : NULL;
    g_autofree char *path = site ? describe_call_path(site, 1) : g_strdup("");
    g_autofree char *name = g_strdup_printf("%s: %s [%s]", rule->name, path, finding->fingerprint);
    g_autofree char *body = plain_text(report, finding);
    g_autofree char *reason = describe_suppression(finding);
    struct test_case test = {kind_names[rule->kind], name,
                             frame ? source_tree_find(report->tree, frame) : NULL, .body = body};

    if (reason) {
        test.outcome = SKIPPED;
        test.message = reason;
    } else if (finding_fails(report, finding)) {
        test.outcome = FAILED;
        test.type = rule->name;
        test.message = finding->message;
    }
    add_case(suite, test);
}

static void add_findings(struct suite *suite, const struct report *report)
{
    bool has_failed[KIND_COUNT] = {false};
    bool was_checked = report->traces->len && !report_has_problem(report, PROBLEM_NO_CUDA) &&
                       !report_has_problem(report, PROBLEM_INCOMPLETE);

    for (size_t i = 0; i < report->findings->len; i++) {
        const struct reported_finding *finding = report->findings->pdata[i];

        has_failed[rules[finding->rule].kind] |= finding_fails(report, finding);
        if (finding_matters(report, finding) || finding->is_known)
            add_finding(suite, report, finding);
    }
    for (size_t i = 0; i < report->suppressed->len; i++)
        add_finding(suite, report, report->suppressed->pdata[i]);
    for (enum kind kind = 0; was_checked && kind < KIND_COUNT; kind++)
        if (!has_failed[kind])
            add_case(suite, (struct test_case){kind_names[kind], .name = "no finding fails"});
}

static void add_problem(struct suite *suite, const struct reported_problem *problem)
{
    g_autofree char *text = printable(problem->message);
    const char *topic = problem_names[problem->kind];

    add_case(suite, (struct test_case){topic, text, NULL, ERRED, topic, text, text});
}

void report_write_junit(const struct report *report, FILE *out)
{
    g_autoptr(GString) cases = g_string_new(NULL);
    g_autofree char *closing = report->traces->len ? plain_text(report, NULL) : g_strdup("");
    struct suite suite = {.cases = cases};
    const size_t *counts = suite.counts;

    for (size_t i = 0; i < report->problems->len; i++)
        add_problem(&suite, report->problems->pdata[i]);
    add_findings(&suite, report);
    if (!cases->len)
        add_case(&suite, (struct test_case){"run", .name = "no process used CUDA, which is allowed"});
    append_markup(cases, "    <system-out>%s</system-out>\n", closing);

    g_autofree char *totals = g_strdup_printf(
        "name=\"cudatrace\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" time=\"0\"",
        counts[PASSED] + counts[FAILED] + counts[ERRED] + counts[SKIPPED], counts[FAILED], counts[ERRED]);
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", out);
    fprintf(out, "<testsuites %s>\n  <testsuite %s skipped=\"%zu\">\n%s  </testsuite>\n</testsuites>\n",
            totals, totals, counts[SKIPPED], cases->str);
}
