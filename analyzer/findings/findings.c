#include "analyzer/findings/findings.h"

enum {
    REMEMBERED_CAUSES = 1 << 16
};

/* The first finding with some cause. */
struct root {
    const struct finding *finding;
    uint64_t rank; /* of its guilty call */
};

static void clear_site(void *data)
{
    struct finding_site *site = data;

    g_free(site->detail);
    g_free(site->place);
}

GArray *finding_sites_new(void)
{
    GArray *sites = g_array_new(false, false, sizeof(struct finding_site));

    g_array_set_clear_func(sites, clear_site);
    return sites;
}

static void clear_finding(struct finding *finding)
{
    g_free(finding->message);
    g_free(finding->why);
    g_free(finding->fix);
    g_free(finding->memory);
    if (finding->sites)
        g_array_unref(finding->sites);
}

void finding_free(void *finding)
{
    clear_finding(finding);
    g_free(finding);
}

void findings_init(struct findings *findings)
{
    *findings = (struct findings){g_ptr_array_new_with_free_func(finding_free), g_hash_table_new(NULL, NULL),
                                  recent_new(REMEMBERED_CAUSES, g_free)};
}

GPtrArray *findings_finish(struct findings *findings)
{
    g_hash_table_unref(findings->by_sites);
    recent_clear(&findings->by_cause);
    return findings->list;
}

static uint64_t site_hash(const struct site *site)
{
    return site ? hash_pair(hash_pair(site->stack, site->kernel), hash_pair(site->api, site->names.test)) : 0;
}

/* A sum, so that the two sites may come in either order. */
static void *sites_key(struct occurrence occurrence)
{
    return (void *)hash_pair(occurrence.rule, site_hash(occurrence.site) + site_hash(occurrence.other));
}

static uint64_t cause_key(struct occurrence occurrence)
{
    return hash_pair(hash_pair(occurrence.cause_kind, occurrence.site->names.test), occurrence.cause);
}

/* A wait before the first race's later operation orders it, and all behind it, after all queued by then. */
static bool one_wait_cures_both(const struct root *root, struct occurrence race)
{
    return site_rank(race.other) < root->rank && site_rank(race.site) >= root->rank;
}

static const struct finding *root_of(const struct findings *findings, struct occurrence occurrence)
{
    const struct root *root =
        occurrence.cause_kind ? recent_lookup(&findings->by_cause, cause_key(occurrence)) : NULL;

    if (!root || root->finding->severity < occurrence.severity || root->finding->is_harmless ||
        (occurrence.cause_kind == CAUSE_MISSING_WAIT && !one_wait_cures_both(root, occurrence)))
        return NULL;
    return root->finding;
}

struct finding *findings_add(struct findings *findings, struct occurrence occurrence)
{
    const struct finding *root = root_of(findings, occurrence);
    struct finding *finding = g_hash_table_lookup(findings->by_sites, sites_key(occurrence));
    bool is_repeat = finding && finding->severity >= occurrence.severity;

    if (!finding) {
        finding = g_memdup2(&(struct finding){.follows = root}, sizeof *finding);
        g_ptr_array_add(findings->list, finding);
        g_hash_table_insert(findings->by_sites, sites_key(occurrence), finding);
    }
    if (!root)
        finding->follows = NULL;
    if (!root && occurrence.cause_kind)
        recent_insert(&findings->by_cause, cause_key(occurrence),
                      g_memdup2(&(struct root){finding, site_rank(occurrence.site)}, sizeof(struct root)));
    finding->count++;
    if (is_repeat)
        return NULL;

    clear_finding(finding);
    *finding = (struct finding){.rule = occurrence.rule,
                                .severity = occurrence.severity,
                                .count = finding->count,
                                .sites = finding_sites_new(),
                                .follows = finding->follows,
                                .is_later_race = occurrence.cause_kind == CAUSE_MISSING_WAIT};
    return finding;
}

struct finding *finding_draft(struct occurrence occurrence)
{
    struct finding draft = {occurrence.rule, occurrence.severity, .sites = finding_sites_new()};

    return g_memdup2(&draft, sizeof draft);
}

void findings_add_draft(struct findings *findings, struct occurrence occurrence, struct finding *draft)
{
    struct finding *finding = findings_add(findings, occurrence);

    if (finding) {
        struct finding empty = *finding;

        *finding = *draft;
        finding->count = empty.count;
        finding->follows = empty.follows;
        finding->is_later_race = empty.is_later_race;
        *draft = empty;
    }
    finding_free(draft);
}

void finding_downgrade(struct finding *finding, const char *format, ...)
{
    g_autofree char *why = finding->why;
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *doubt = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    finding->severity = MIN(finding->severity, SEVERITY_WARNING);
    finding->why = g_strdup_printf("%s%sUnproven: %s", why ? why : "", why ? ". " : "", doubt);
}

void finding_add_site(struct finding *finding, const char *role, const struct site *site, char *detail,
                      char *place)
{
    struct finding_site entry = {role, *site, detail, .place = place};

    if (site->thread)
        g_array_append_val(finding->sites, entry);
    else
        clear_site(&entry);
}
