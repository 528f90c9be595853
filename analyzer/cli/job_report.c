#include "analyzer/cli/job_report.h"

#include "analyzer/cli/command.h"

struct reopened {
    struct trace *trace;
    struct symbols *symbols;
};

static void close_again(void *data)
{
    struct reopened *reopened = data;

    symbols_free(reopened->symbols);
    trace_close(reopened->trace);
    g_free(reopened);
}

/* The ids of names come from reading the calls, so those of the first reading mean nothing now. */
static struct call_names names_of(struct trace *trace, const struct site *site)
{
    const struct call *call;

    trace_rewind(trace);
    while ((call = trace_next(trace)) && call->head.entry < site->stamp)
        continue;
    return call && call->head.entry == site->stamp ? call->names : (struct call_names){0};
}

static struct reopened *reopen(const char *path, const struct folders *folders, struct binary_cache *binaries)
{
    struct reopened reopened = {.trace = open_trace_or_say(path)};

    if (!reopened.trace)
        return NULL;
    reopened.symbols = symbols_new(reopened.trace);
    symbols_use_folders(reopened.symbols, folders);
    symbols_share_binaries(reopened.symbols, binaries);
    return g_memdup2(&reopened, sizeof reopened);
}

static void add_finding(struct report *report, const struct job *job, const struct job_finding *found,
                        const struct folders *folders, struct binary_cache *binaries)
{
    g_autoptr(GHashTable) traces = g_hash_table_new_full(NULL, NULL, NULL, close_again);
    GArray *sites = found->finding->sites;
    g_autoptr(GPtrArray) by_site = g_ptr_array_sized_new(sites->len + 1);

    for (unsigned i = 0; i < sites->len; i++) {
        struct finding_site *site = &g_array_index(sites, struct finding_site, i);
        struct reopened *reopened = g_hash_table_lookup(traces, GUINT_TO_POINTER(site->process));

        if (!reopened && !(reopened = reopen(job_process(job, site->process)->path, folders, binaries))) {
            report_add_problem(report, PROBLEM_UNUSABLE_TRACE, last_message());
            return;
        }
        if (!g_hash_table_contains(traces, GUINT_TO_POINTER(site->process)))
            g_hash_table_insert(traces, GUINT_TO_POINTER(site->process), reopened);
        site->site.names = names_of(reopened->trace, &site->site);
        g_ptr_array_add(by_site, reopened->symbols);
    }
    g_ptr_array_add(by_site, NULL);
    report_add_job_finding(report, found, (struct symbols **)by_site->pdata);
}

void report_on_job(struct report *report, struct job *job, const struct folders *folders,
                   struct binary_cache *binaries)
{
    const struct job_verdict *verdict = job_judge(job);

    for (unsigned i = 0; i < verdict->findings->len; i++)
        add_finding(report, job, verdict->findings->pdata[i], folders, binaries);
    for (unsigned i = 0; i < verdict->gaps->len; i++)
        report_add_gap(report, verdict->gaps->pdata[i]);
}
