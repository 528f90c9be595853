#include "analyzer/report/test_failures.h"

#include "analyzer/report/fold.h"
#include "analyzer/report/json_text.h"
#include "analyzer/report/json_values.h"
#include "analyzer/report/text.h"

void settle_test_findings(struct report *report)
{
    g_autoptr(GList) lists = g_hash_table_get_values(report->test_findings);

    for (const GList *link = lists; link; link = link->next) {
        GPtrArray *findings = link->data;

        for (size_t i = 0; i < findings->len; i++) {
            struct reported_finding *finding = findings->pdata[i];

            finding->is_known = finding->merged->is_known;
        }
        sort_worst_first(findings);
        fold_findings(report, findings);
    }
}

static void add_failure(json_t *failures, const char *test, const char *text)
{
    json_array_append_new(failures, json_pack("{ss? so}", "test", test, "text", text_value(text)));
}

static void add_finding(json_t *failures, const struct report *report, const struct reported_finding *finding,
                        const char *test)
{
    g_autofree char *text = plain_text(report, finding);

    add_failure(failures, test, text);
}

/* Gives the set of the report's findings that fail some test. */
static GHashTable *add_failures_of_tests(json_t *failures, const struct report *report)
{
    GHashTable *assigned = g_hash_table_new(NULL, NULL);
    g_autoptr(GList) tests =
        g_list_sort(g_hash_table_get_keys(report->test_findings), (GCompareFunc)g_strcmp0);

    for (const GList *link = tests; link; link = link->next) {
        const GPtrArray *findings = g_hash_table_lookup(report->test_findings, link->data);
        g_autoptr(GPtrArray) all = unfolded_findings(findings);

        for (size_t i = 0; i < findings->len; i++)
            if (finding_fails(report, findings->pdata[i]))
                add_finding(failures, report, findings->pdata[i], link->data);
        for (size_t i = 0; i < all->len; i++)
            g_hash_table_add(assigned, ((struct reported_finding *)all->pdata[i])->merged);
    }
    return assigned;
}

void report_write_tests(const struct report *report, FILE *out)
{
    json_t *failures = json_array();
    g_autoptr(GHashTable) assigned = add_failures_of_tests(failures, report);
    g_autoptr(GString) summary = g_string_new(NULL);

    for (size_t i = 0; i < report->findings->len; i++) {
        const struct reported_finding *finding = report->findings->pdata[i];

        if (finding_fails(report, finding) && !g_hash_table_contains(assigned, finding)) {
            add_finding(failures, report, finding, NULL);
        } else if (!finding_fails(report, finding) && finding_is_listed(report, finding)) {
            g_autofree char *text = plain_text(report, finding);

            g_string_append(summary, text);
        }
    }
    for (size_t i = 0; i < report->problems->len; i++)
        add_failure(failures, NULL, ((const struct reported_problem *)report->problems->pdata[i])->message);

    g_autofree char *closing = report->traces->len ? plain_text(report, NULL) : g_strdup("");
    json_t *object = json_pack("{so so}", "failures", failures, "summary",
                               text_value(g_string_append(summary, closing)->str));
    write_json_document(object, out);
    json_decref(object);
}
