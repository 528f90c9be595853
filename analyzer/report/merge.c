#include "analyzer/report/merge.h"

#include <jansson.h>

#include "analyzer/report/fingerprint.h"
#include "analyzer/report/intern.h"
#include "analyzer/report/suppressions.h"
#include "analyzer/symbols/packages.h"

void free_reported_finding(void *value)
{
    struct reported_finding *finding = value;

    g_ptr_array_unref(finding->sites);
    g_clear_pointer(&finding->allocation, free_site);
    json_decref(finding->picture);
    g_ptr_array_unref(finding->traces);
    g_ptr_array_unref(finding->affected);
    g_ptr_array_unref(finding->folded);
    g_hash_table_unref(finding->tests);
    g_free(finding);
}

static bool has_site_without_own_frame(const struct reported_finding *finding)
{
    for (size_t i = 0; i < MIN(finding->sites->len, TELLING_SITES); i++)
        if (!own_frame(((const struct reported_site *)finding->sites->pdata[i])->stack))
            return true;
    return false;
}

static const struct test *test_of_site(struct symbols *symbols, const struct finding *finding, size_t index)
{
    if (index >= finding->sites->len)
        return NULL;
    return trace_test(symbols_trace(symbols),
                      g_array_index(finding->sites, struct finding_site, index).site.names.test);
}

static struct reported_finding *copy_finding(struct report *report, struct symbols *symbols,
                                             const struct finding *from)
{
    struct reported_finding *finding = g_new(struct reported_finding, 1);
    const struct test *test = test_of_site(symbols, from, 0), *other = test_of_site(symbols, from, 1);

    *finding = (struct reported_finding){
        .rule = from->rule,
        .severity = from->severity,
        .count = from->count,
        .message = keep(report, from->message),
        .why = keep(report, from->why),
        .fix = keep(report, from->fix),
        .evidence = keep(report, from->evidence),
        .memory = keep(report, from->memory),
        .sites = copy_sites(report, symbols, from->sites),
        .is_harmless = from->is_harmless,
        .is_later_race = from->is_later_race,
        .traces = g_ptr_array_new(),
        .folded = g_ptr_array_new_with_free_func(free_reported_finding),
        .affected = g_ptr_array_new(),
        .test = test ? keep(report, test->name) : NULL,
        .other_test = other && other != test ? keep(report, other->name) : NULL,
        .tests = g_hash_table_new(NULL, NULL),
    };
    if (from->allocation.thread)
        finding->allocation =
            copy_site(report, symbols, &(struct finding_site){.role = "allocated", .site = from->allocation});
    finding->lacks_python_frames =
        has_site_without_own_frame(finding) && trace_lacks_python_frames(symbols_trace(symbols));
    return finding;
}

/* The graver one gives the words and the sites. Frees `added`. */
static void merge(struct reported_finding *kept, struct reported_finding *added)
{
    uint64_t count = kept->count + added->count;

    if (added->severity > kept->severity ||
        (added->severity == kept->severity && kept->is_harmless && !added->is_harmless)) {
        struct reported_finding milder = *kept;

        *kept = *added;
        *added = milder;
        added->tests = kept->tests;
        kept->tests = milder.tests;
        kept->follows = milder.follows;
        g_ptr_array_extend(kept->traces, milder.traces, NULL, NULL);
    }
    kept->count = count;
    free_reported_finding(added);
}

/* Takes `added`, and gives the finding of `list` that now stands for it. `scope` names the list. */
static struct reported_finding *add_finding(struct report *report, GPtrArray *list, const char *scope,
                                            struct reported_finding *added, struct reported_finding *root)
{
    void *trace = report->traces->pdata[report->traces->len - 1];
    const char *test = added->test;
    g_autofree char *own_key = finding_key(added);
    g_autofree char *key = g_strjoin("\n", scope, own_key, NULL);
    struct reported_finding *kept = g_hash_table_lookup(report->findings_by_key, key);

    added->follows = root;
    if (kept) {
        merge(kept, added);
    } else {
        kept = added;
        g_ptr_array_add(list, kept);
        g_hash_table_insert(report->findings_by_key, g_steal_pointer(&key), kept);
    }
    /* Once it has happened by itself, it is no mere symptom. */
    if (!root)
        kept->follows = NULL;
    if (test)
        g_hash_table_add(kept->tests, (void *)test);
    if (!kept->traces->len || kept->traces->pdata[kept->traces->len - 1] != trace)
        g_ptr_array_add(kept->traces, trace);
    return kept;
}

static struct reported_finding *add_to_its_test(struct report *report, struct reported_finding *added,
                                                struct reported_finding *root)
{
    GPtrArray *list = g_hash_table_lookup(report->test_findings, added->test);

    if (!list) {
        list = g_ptr_array_new_with_free_func(free_reported_finding);
        g_hash_table_insert(report->test_findings, (void *)added->test, list);
    }
    return add_finding(report, list, added->test, added, root);
}

static bool is_provoked(struct symbols *symbols, const struct finding *finding)
{
    for (size_t i = 0; i < TELLING_SITES; i++) {
        const struct test *test = test_of_site(symbols, finding, i);

        for (size_t j = 0; test && test->allowed[j]; j++)
            if (g_str_equal(test->allowed[j], "*") || rule_goes_by(finding->rule, test->allowed[j]))
                return true;
    }
    return false;
}

GPtrArray *merge_findings(struct report *report, struct symbols *symbols, const GPtrArray *findings)
{
    g_autoptr(GHashTable) in_report = g_hash_table_new(NULL, NULL), in_test = g_hash_table_new(NULL, NULL);
    GPtrArray *all = g_ptr_array_new();

    for (size_t i = 0; i < findings->len; i++) {
        struct finding *from = findings->pdata[i];

        if (is_provoked(symbols, from)) {
            g_ptr_array_add(all, NULL);
            continue;
        }

        struct reported_finding *added = copy_finding(report, symbols, from);
        added->suppression = match_suppressions(report, added);
        bool may_fail_a_test = added->test && finding_fails(report, added);
        struct reported_finding *merged =
            add_finding(report, report->findings, "", added, g_hash_table_lookup(in_report, from->follows));

        g_hash_table_insert(in_report, from, merged);
        g_ptr_array_add(all, merged);
        if (may_fail_a_test) {
            added = copy_finding(report, symbols, from);
            added->merged = merged;
            g_hash_table_insert(in_test, from,
                                add_to_its_test(report, added, g_hash_table_lookup(in_test, from->follows)));
        }
    }
    return all;
}
