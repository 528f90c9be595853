/* The report in SARIF 2.1.0, for code scanning. Its levels have the names of our severities. */
#include "analyzer/findings/rule_docs.h"
#include "analyzer/report/json_text.h"
#include "analyzer/report/lines.h"
#include "analyzer/report/processes.h"
#include "analyzer/report/sarif_locations.h"
#include "analyzer/report/site_text.h"
#include "analyzer/report/suppression_messages.h"

#define SCHEMA "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

static json_t *rule_id(enum rule_id rule)
{
    return json_sprintf("%s/%s", kind_names[rules[rule].kind], rules[rule].name);
}

static json_t *convert_rule(enum rule_id rule)
{
    g_autofree char *gist = manual_gist(rule), *prose = manual_on_rule(rule), *example = manual_example(rule);
    g_autofree char *help = g_strjoin("\n\n", prose, example, NULL);
    g_autofree char *markdown = g_strdup_printf("%s\n\n```cuda\n%s\n```", prose, example);

    return json_pack("{so ss s{ss} s{ss} s{ss ss} s{s[s]}}", "id", rule_id(rule), "name", rules[rule].name,
                     "shortDescription", "text", gist, "fullDescription", "text", prose, "help", "text", help,
                     "markdown", markdown, "properties", "tags", kind_names[rules[rule].kind]);
}

static json_t *convert_tool(void)
{
    json_t *list = json_array();

    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        json_array_append_new(list, convert_rule(rule));
    return json_pack("{s{ss ss so}}", "driver", "name", "cudatrace", "semanticVersion", CUDATRACE_VERSION,
                     "rules", list);
}

static void append_part(GString *text, const char *label, const char *part)
{
    g_autofree char *literal = part ? sarif_literal(part) : NULL;

    if (literal)
        g_string_append_printf(text, "%s%s", label, literal);
}

/* Viewers show a related location where the message links to it. */
static void add_site(json_t *result, GString *text, const struct report *report,
                     const struct reported_site *site)
{
    json_t *related = json_object_get(result, "relatedLocations"),
           *location = sarif_site_location(report, site);
    int id = (int)json_array_size(related) + 1;
    g_autofree char *action = describe_action(site), *thread = describe_thread(site);
    g_autofree char *what = g_strjoin(", ", action, thread, site->place, NULL);
    g_autofree char *caption = g_strdup_printf("%d. %s: %s", id, site->role, what);

    json_object_update_new(location, json_pack("{si so}", "id", id, "message", sarif_message(caption)));
    json_array_append_new(related, location);
    json_array_append_new(
        json_object_get(result, "stacks"),
        json_pack("{so so}", "message", sarif_message(caption), "frames", sarif_stack_frames(report, site)));
    g_string_append_printf(text, "\n[%s](%d)", site->role, id);
    append_part(text, ": ", action);
}

static json_t *convert_finding(const struct report *report, const struct reported_finding *finding)
{
    json_t *result = json_pack("{so si ss s[o] s[] s[] s{ss} sI}", "ruleId", rule_id(finding->rule),
                               "ruleIndex", finding->rule, "level", severity_names[finding->severity],
                               "locations", sarif_finding_location(report, finding), "relatedLocations",
                               "stacks", "partialFingerprints", "cudatrace/v1", finding->fingerprint,
                               "occurrenceCount", (json_int_t)CLAMP(finding->count, 1, INT32_MAX));
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *processes = describe_processes(report, finding);

    append_part(text, "", finding->message);
    g_string_append_c(text, '.');
    for (size_t i = 0; i < finding->sites->len; i++)
        add_site(result, text, report, finding->sites->pdata[i]);
    if (finding->allocation)
        add_site(result, text, report, finding->allocation);
    for (size_t i = 0; i < finding->affected->len; i++)
        add_site(result, text, report, finding->affected->pdata[i]);
    append_part(text, "\nmemory: ", finding->memory);
    append_part(text, "\nwhere: ", processes);
    append_part(text, "\nwhy: ", finding->why);
    append_part(text, "\nfix: ", finding->fix);
    json_object_set_new(result, "message", json_pack("{ss}", "text", text->str));

    if (report->options.baseline)
        json_object_set_new(result, "baselineState", json_string(finding->is_known ? "unchanged" : "new"));
    return result;
}

/* Suppressed findings are left out, since GitHub would open an alert for each whatever it is marked with. */
static void write_results(const struct report *report, FILE *out)
{
    const char *separator = "";

    for (size_t i = 0; i < report->findings->len; i++) {
        const struct reported_finding *finding = report->findings->pdata[i];

        if (report->options.show_given && finding->severity < report->options.show &&
            !finding_fails(report, finding))
            continue;
        write_json_member(separator, convert_finding(report, finding), out);
        separator = ",\n";
    }
}

static void notify(json_t *notifications, enum severity level, const char *topic, const char *text)
{
    json_array_append_new(notifications, json_pack("{s{ss} ss so}", "descriptor", "id", topic, "level",
                                                   severity_names[level], "message", sarif_message(text)));
}

static json_t *convert_invocation(const struct report *report)
{
    json_t *of_execution = json_array(), *of_configuration = json_array();
    g_autofree char *set_aside = describe_set_aside(report);

    for (size_t i = 0; i < report->problems->len; i++) {
        const struct reported_problem *problem = report->problems->pdata[i];

        notify(of_execution, SEVERITY_ERROR, problem_names[problem->kind], problem->message);
    }
    for (size_t i = 0; i < report->gaps->len; i++) {
        const struct reported_gap *gap = report->gaps->pdata[i];
        g_autofree char *text = g_strconcat("not checked: ", gap->message, NULL);

        notify(of_execution, SEVERITY_NOTE, gap->topic, text);
    }
    for (size_t i = 0; i < report->hints->len; i++)
        notify(of_execution, SEVERITY_NOTE, "hint", report->hints->pdata[i]);
    if (set_aside)
        notify(of_configuration, SEVERITY_NOTE, "excused", set_aside);
    for (size_t i = 0; i < report->unused->len; i++) {
        g_autofree char *text = describe_unused(report->unused->pdata[i]);

        notify(of_configuration, SEVERITY_NOTE, "unused-suppression", text);
    }
    return json_pack("{sb so so}", "executionSuccessful", !report->problems->len,
                     "toolExecutionNotifications", of_execution, "toolConfigurationNotifications",
                     of_configuration);
}

/* One result at a time: as a value, the whole log would take many times the memory of the report. */
void report_write_sarif(const struct report *report, FILE *out)
{
    write_json_member("{\"$schema\": \"" SCHEMA "\", \"version\": \"2.1.0\", \"runs\": [{\n\"tool\": ",
                      convert_tool(), out);
    write_json_member(",\n\"invocations\": [", convert_invocation(report), out);
    write_json_member("],\n\"originalUriBaseIds\": ", sarif_uri_bases(report), out);
    fputs(",\n\"results\": [\n", out);
    write_results(report, out);
    fputs("\n]}]}\n", out);
}
