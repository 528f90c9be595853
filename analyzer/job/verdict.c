#include "analyzer/job/verdict.h"

#include "analyzer/findings/findings.h"
#include "analyzer/job/grid.h"

enum {
    /* Each has traces opened again for its stacks. Most then turn out to share their lines, and merge. */
    MOST_FINDINGS_OF_A_RULE = 256
};

static void free_finding(void *data)
{
    struct job_finding *found = data;

    finding_free(found->finding);
    g_array_unref(found->processes);
    grid_free(found->grid);
    g_free(found);
}

void verdict_init(struct job_verdict *verdict)
{
    verdict->findings = g_ptr_array_new_with_free_func(free_finding);
    verdict->gaps = g_ptr_array_new_with_free_func(gap_free);
}

void verdict_free(struct job_verdict *verdict)
{
    g_ptr_array_unref(verdict->gaps);
    g_ptr_array_unref(verdict->findings);
}

struct job_finding *job_finding_new(struct job *job, enum rule_id rule, enum severity severity)
{
    if (job->finding_counts[rule]++ >= MOST_FINDINGS_OF_A_RULE) {
        job->omitted_findings++;
        return NULL;
    }
    struct finding finding = {.rule = rule, .severity = severity, .count = 1, .sites = finding_sites_new()};
    struct job_finding *found = g_new0(struct job_finding, 1);

    found->finding = g_memdup2(&finding, sizeof finding);
    found->processes = g_array_new(false, false, sizeof(unsigned));
    g_ptr_array_add(job->verdict.findings, found);
    return found;
}

void job_add_site(struct job_finding *found, unsigned process, const char *role, const struct site *site,
                  char *detail, char *place)
{
    GArray *sites = found->finding->sites;
    unsigned before = sites->len;

    finding_add_site(found->finding, role, site, detail, place);
    if (sites->len > before)
        g_array_index(sites, struct finding_site, before).process = process;
}

void job_add_gap(struct job *job, const char *topic, char *subject, const char *advice)
{
    struct gap *gap = g_new0(struct gap, 1);

    gap->topic = topic;
    gap->count = 1;
    gap->subject = subject;
    gap->advice = advice;
    g_ptr_array_add(job->verdict.gaps, gap);
}

void job_blame(struct job_finding *found, const GArray *members)
{
    for (unsigned i = 0; i < members->len; i++)
        g_array_append_val(found->processes, g_array_index(members, struct member, i).process);
}
