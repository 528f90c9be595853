#include "analyzer/report/fold.h"

enum {
    MOST_AFFECTED_SITES = 32
};

/* Strings are interned, so a harmless note's reason serves as its cause. */
static const void *cause_of(const struct reported_finding *finding)
{
    if (finding->is_harmless)
        return finding->why;
    return finding->follows ? finding->follows : finding;
}

static bool can_fold(const struct report *report, const struct reported_finding *finding,
                     const struct reported_finding *leader)
{
    if (finding->is_harmless ? finding->rule != leader->rule : !finding->follows)
        return false;
    return finding_fails(report, leader) || !finding_fails(report, finding);
}

static bool has_site_like(const GPtrArray *sites, const struct reported_site *site)
{
    for (size_t i = 0; i < sites->len; i++)
        if (((const struct reported_site *)sites->pdata[i])->key == site->key)
            return true;
    return false;
}

static void fold(const struct report *report, struct reported_finding *finding,
                 struct reported_finding *leader)
{
    g_ptr_array_add(leader->folded, finding);
    /* A later race is another pair of calls, and not one more time that the first pair raced. */
    if (!finding->is_later_race)
        leader->count += finding->count;
    for (size_t i = 0; i < finding->traces->len && leader->traces->len < report->traces->len; i++)
        if (!g_ptr_array_find(leader->traces, finding->traces->pdata[i], NULL))
            g_ptr_array_add(leader->traces, finding->traces->pdata[i]);
    for (size_t i = 0; i < MIN(finding->sites->len, TELLING_SITES); i++) {
        struct reported_site *site = finding->sites->pdata[i];

        if (leader->affected->len < MOST_AFFECTED_SITES && !has_site_like(leader->sites, site) &&
            !has_site_like(leader->affected, site))
            g_ptr_array_add(leader->affected, site);
    }
}

static int compare_worst_first(const void *left, const void *right)
{
    const struct reported_finding *const *a = left, *const *b = right;

    return (int)(*b)->severity - (int)(*a)->severity;
}

void sort_worst_first(GPtrArray *findings)
{
    g_ptr_array_sort(findings, compare_worst_first);
}

void fold_findings(const struct report *report, GPtrArray *findings)
{
    g_autoptr(GHashTable) new_leaders = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) known_leaders = g_hash_table_new(NULL, NULL);
    gsize count;
    g_autofree void **all = g_ptr_array_steal(findings, &count);

    for (size_t i = 0; i < count; i++) {
        struct reported_finding *finding = all[i];
        GHashTable *leaders = finding->is_known ? known_leaders : new_leaders;
        struct reported_finding *leader = g_hash_table_lookup(leaders, cause_of(finding));

        if (leader && can_fold(report, finding, leader)) {
            fold(report, finding, leader);
        } else {
            g_ptr_array_add(findings, finding);
            g_hash_table_insert(leaders, (void *)cause_of(finding), finding);
        }
    }
}

GPtrArray *unfolded_findings(const GPtrArray *findings)
{
    GPtrArray *all = g_ptr_array_new();

    for (size_t i = 0; i < findings->len; i++) {
        struct reported_finding *finding = findings->pdata[i];

        g_ptr_array_add(all, finding);
        g_ptr_array_extend(all, finding->folded, NULL, NULL);
    }
    return all;
}
