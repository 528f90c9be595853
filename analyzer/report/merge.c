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
    json_decref(finding->grid);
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

/* Where a finding comes from: one trace, or for each site that of a job's process. */
struct origin {
    struct symbols *symbols;
    struct symbols *const *by_site;
    const unsigned *traces; /* those that have it, as places in the report's list */
    unsigned trace_count;
};

static struct symbols *symbols_at(const struct origin *origin, size_t site)
{
    return origin->by_site ? origin->by_site[site] : origin->symbols;
}

static const struct test *test_of_site(const struct origin *origin, const struct finding *finding,
                                       size_t index)
{
    if (index >= finding->sites->len)
        return NULL;
    return trace_test(symbols_trace(symbols_at(origin, index)),
                      g_array_index(finding->sites, struct finding_site, index).site.names.test);
}

static struct reported_finding *copy_finding(struct report *report, const struct origin *origin,
                                             const struct finding *from)
{
    struct reported_finding *finding = g_new(struct reported_finding, 1);
    const struct test *test = test_of_site(origin, from, 0), *other = test_of_site(origin, from, 1);

    *finding = (struct reported_finding){
        .rule = from->rule,
        .severity = from->severity,
        .count = from->count,
        .message = keep(report, from->message),
        .why = keep(report, from->why),
        .fix = keep(report, from->fix),
        .evidence = keep(report, from->evidence),
        .memory = keep(report, from->memory),
        .sites = g_ptr_array_new_with_free_func(free_site),
        .is_harmless = from->is_harmless,
        .is_later_race = from->is_later_race,
        .traces = g_ptr_array_new(),
        .folded = g_ptr_array_new_with_free_func(free_reported_finding),
        .affected = g_ptr_array_new(),
        .test = test ? keep(report, test->name) : NULL,
        .other_test =
            other && (!test || !g_str_equal(other->name, test->name)) ? keep(report, other->name) : NULL,
        .tests = g_hash_table_new(NULL, NULL),
    };
    for (size_t i = 0; i < from->sites->len; i++)
        g_ptr_array_add(finding->sites, copy_site(report, symbols_at(origin, i),
                                                  &g_array_index(from->sites, struct finding_site, i)));
    if (from->allocation.thread)
        finding->allocation = copy_site(
            report, origin->symbols,
            &(struct finding_site){.role = from->allocation_is_first_use ? "first-use" : "allocated",
                                   .site = from->allocation});
    finding->lacks_python_frames = has_site_without_own_frame(finding) &&
                                   trace_lacks_python_frames(symbols_trace(symbols_at(origin, 0)));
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
                                            const struct origin *origin, struct reported_finding *added,
                                            struct reported_finding *root)
{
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
    for (unsigned i = 0; i < origin->trace_count; i++) {
        void *trace = report->traces->pdata[origin->traces[i]];

        if (origin->by_site ? !g_ptr_array_find(kept->traces, trace, NULL)
                            : !kept->traces->len || kept->traces->pdata[kept->traces->len - 1] != trace)
            g_ptr_array_add(kept->traces, trace);
    }
    return kept;
}

static struct reported_finding *add_to_its_test(struct report *report, const struct origin *origin,
                                                struct reported_finding *added, struct reported_finding *root)
{
    GPtrArray *list = g_hash_table_lookup(report->test_findings, added->test);

    if (!list) {
        list = g_ptr_array_new_with_free_func(free_reported_finding);
        g_hash_table_insert(report->test_findings, (void *)added->test, list);
    }
    return add_finding(report, list, added->test, origin, added, root);
}

static bool is_provoked(const struct origin *origin, const struct finding *finding)
{
    for (size_t i = 0; i < TELLING_SITES; i++) {
        const struct test *test = test_of_site(origin, finding, i);

        for (size_t j = 0; test && test->allowed[j]; j++)
            if (g_str_equal(test->allowed[j], "*") || rule_goes_by(finding->rule, test->allowed[j]))
                return true;
    }
    return false;
}

static GPtrArray *merge_from(struct report *report, const struct origin *origin, const GPtrArray *findings)
{
    g_autoptr(GHashTable) in_report = g_hash_table_new(NULL, NULL), in_test = g_hash_table_new(NULL, NULL);
    GPtrArray *all = g_ptr_array_new();

    for (size_t i = 0; i < findings->len; i++) {
        struct finding *from = findings->pdata[i];

        if (is_provoked(origin, from)) {
            g_ptr_array_add(all, NULL);
            continue;
        }

        struct reported_finding *added = copy_finding(report, origin, from);
        added->suppression = match_suppressions(report, added);
        bool may_fail_a_test = added->test && finding_fails(report, added);
        struct reported_finding *merged = add_finding(report, report->findings, "", origin, added,
                                                      g_hash_table_lookup(in_report, from->follows));

        g_hash_table_insert(in_report, from, merged);
        g_ptr_array_add(all, merged);
        if (may_fail_a_test) {
            added = copy_finding(report, origin, from);
            added->merged = merged;
            g_hash_table_insert(
                in_test, from,
                add_to_its_test(report, origin, added, g_hash_table_lookup(in_test, from->follows)));
        }
    }
    return all;
}

GPtrArray *merge_findings(struct report *report, struct symbols *symbols, const GPtrArray *findings)
{
    return merge_from(report, &(struct origin){symbols, NULL, &(unsigned){report->traces->len - 1}, 1},
                      findings);
}

struct reported_finding *merge_job_finding(struct report *report, const struct job_finding *found,
                                           struct symbols *const *by_site)
{
    struct origin origin = {by_site[0], by_site, (const void *)found->processes->data, found->processes->len};
    g_autoptr(GPtrArray) one = g_ptr_array_new();

    g_ptr_array_add(one, found->finding);
    g_autoptr(GPtrArray) merged = merge_from(report, &origin, one);

    return merged->pdata[0];
}
