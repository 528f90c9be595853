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
    g_free(finding);
}

static bool has_site_without_own_frame(const struct reported_finding *finding)
{
    for (size_t i = 0; i < MIN(finding->sites->len, TELLING_SITES); i++)
        if (!own_frame(((const struct reported_site *)finding->sites->pdata[i])->stack))
            return true;
    return false;
}

static struct reported_finding *copy_finding(struct report *report, struct symbols *symbols,
                                             const struct finding *from)
{
    struct reported_finding *finding = g_new(struct reported_finding, 1);

    *finding = (struct reported_finding){
        .rule = from->rule,
        .severity = from->severity,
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
    if (added->severity > kept->severity ||
        (added->severity == kept->severity && kept->is_harmless && !added->is_harmless)) {
        struct reported_finding milder = *kept;

        *kept = *added;
        *added = milder;
        kept->count = milder.count;
        kept->follows = milder.follows;
        g_ptr_array_extend(kept->traces, milder.traces, NULL, NULL);
    }
    free_reported_finding(added);
}

static struct reported_finding *add_finding(struct report *report, struct symbols *symbols,
                                            const struct finding *from, struct reported_finding *root)
{
    struct reported_finding *added = copy_finding(report, symbols, from);
    void *trace = report->traces->pdata[report->traces->len - 1];

    added->suppression = match_suppressions(report, added);
    added->follows = root;

    g_autofree char *key = finding_key(added);
    struct reported_finding *kept = g_hash_table_lookup(report->findings_by_key, key);

    if (kept) {
        merge(kept, added);
    } else {
        kept = added;
        g_ptr_array_add(report->findings, kept);
        g_hash_table_insert(report->findings_by_key, g_steal_pointer(&key), kept);
    }
    /* Once it has happened by itself, it is no mere symptom. */
    if (!root)
        kept->follows = NULL;
    kept->count += from->count;
    if (!kept->traces->len || kept->traces->pdata[kept->traces->len - 1] != trace)
        g_ptr_array_add(kept->traces, trace);
    return kept;
}

GPtrArray *merge_findings(struct report *report, struct symbols *symbols, const GPtrArray *findings)
{
    g_autoptr(GHashTable) merged_into = g_hash_table_new(NULL, NULL);
    GPtrArray *merged = g_ptr_array_new();

    for (size_t i = 0; i < findings->len; i++) {
        struct finding *from = findings->pdata[i];
        struct reported_finding *finding =
            add_finding(report, symbols, from, g_hash_table_lookup(merged_into, from->follows));

        g_hash_table_insert(merged_into, from, finding);
        g_ptr_array_add(merged, finding);
    }
    return merged;
}
