/* Work in two processes on the same bytes of memory that they share through IPC, with nothing to order it. */
#include "analyzer/base/compare.h"
#include "analyzer/findings/messages.h"
#include "analyzer/job/checks.h"
#include "analyzer/job/process_order.h"
#include "analyzer/job/verdict.h"

/* An access is compared with so many of the unfinished ones before it. */
enum {
    MOST_RIVALS = 1024
};

struct use {
    unsigned process;
    const struct shared_work *work;
    const struct shared_access *shared;
    const struct shared_operation *operation;
    uint64_t end;
};

struct host {
    struct job *job;
    GPtrArray *works;
    GArray *uses;
    struct process_order *order;
    GHashTable *findings; /* by the lines of both sides */
    GHashTable *counted;  /* by finding: the later operation that it has last counted */
};

static const char *verb_of(const struct access *access)
{
    if (access->mode == ACCESS_UNKNOWN)
        return "may use";
    return access->mode == ACCESS_READ ? "reads" : "writes";
}

static void add_use(struct job_finding *found, const struct use *use)
{
    const struct access *access = &use->shared->access;

    job_add_site(found, use->process,
                 access->mode == ACCESS_READ ? "read"
                 : access->mode              ? "write"
                                             : "use",
                 &use->operation->site, parameter_detail(access), g_strdup(use->operation->place));
}

static void describe(struct job_finding *found, const struct job *job, const struct use *earlier,
                     const struct use *later, const char *doubt)
{
    struct finding *finding = found->finding;

    finding->message =
        g_strdup_printf("a %s %s IPC memory that a %s of another process %s, with no order between them",
                        later->operation->noun, verb_of(&later->shared->access), earlier->operation->noun,
                        verb_of(&earlier->shared->access));
    finding->why = g_strdup_printf("when process %u queued the one, no process had seen the other finish in "
                                   "process %u, and it waits for no "
                                   "interprocess event that follows the other; %s",
                                   job_process_at(job, later->process)->pid,
                                   job_process_at(job, earlier->process)->pid, doubt);
    finding->fix =
        g_strdup("record an interprocess event after the earlier work, tell the other process, and have "
                 "its stream wait for that event; or synchronize before telling it");
    finding->evidence = evidence_name(MIN(earlier->shared->access.evidence, later->shared->access.evidence));
    add_use(found, later);
    add_use(found, earlier);
    g_array_append_val(found->processes, later->process);
}

static uint64_t line_of(const struct use *use)
{
    return hash_pair(use->process, (uint64_t)use->operation->site.stack << 32 | use->operation->site.kernel);
}

static void report(struct host *host, const struct use *earlier, const struct use *later,
                   enum severity severity, const char *doubt)
{
    void *key = (void *)hash_pair(line_of(earlier) + line_of(later), severity);
    struct job_finding *found;

    if (!g_hash_table_lookup_extended(host->findings, key, NULL, (void **)&found)) {
        found = job_finding_new(host->job, RULE_PROCESS_RACE, severity);
        g_hash_table_insert(host->findings, key, found);
        if (found)
            describe(found, host->job, earlier, later, doubt);
    } else if (found && g_hash_table_lookup(host->counted, found) != later->operation) {
        found->finding->count++;
    }
    g_hash_table_insert(host->counted, found, (void *)later->operation);
}

static bool is_sure_to_meet(const struct access *a, const struct access *b)
{
    return MAX(a->certainty, b->certainty) == CERTAIN && !a->is_bound && !b->is_bound &&
           a->mode != ACCESS_UNKNOWN && b->mode != ACCESS_UNKNOWN;
}

static void compare(struct host *host, const struct use *earlier, const struct use *later)
{
    const struct access *a = &earlier->shared->access, *b = &later->shared->access;
    uint64_t shared_byte;

    if (earlier->process == later->process || !modes_conflict(a->mode, b->mode) ||
        !extents_overlap(&a->extent, &b->extent, &shared_byte))
        return;

    enum order_verdict verdict =
        process_order_of(host->order, earlier->work, earlier->operation, later->operation);
    if (verdict == MAYBE_ORDERED)
        report(host, earlier, later, SEVERITY_NOTE, "a flag, a collective or a host function may order them");
    else if (verdict == UNORDERED && is_sure_to_meet(a, b))
        report(host, earlier, later, SEVERITY_WARNING, "a process that left no trace could still order them");
    else if (verdict == UNORDERED)
        report(host, earlier, later, SEVERITY_NOTE, "it is not known that they touch the same bytes");
}

static int by_memory_then_time(const void *left, const void *right)
{
    const struct use *a = left, *b = right;

    return a->shared->memory != b->shared->memory ? COMPARE(a->shared->memory, b->shared->memory)
                                                  : COMPARE(a->operation->queued, b->operation->queued);
}

static void sweep(struct host *host)
{
    g_autoptr(GPtrArray) rivals = g_ptr_array_new();

    for (unsigned i = 0; i < host->uses->len; i++) {
        struct use *use = &g_array_index(host->uses, struct use, i);
        unsigned kept = 0;

        for (unsigned j = rivals->len > MOST_RIVALS; j < rivals->len; j++) {
            struct use *rival = rivals->pdata[j];

            if (rival->shared->memory != use->shared->memory || rival->end <= use->operation->queued)
                continue;
            compare(host, rival, use);
            rivals->pdata[kept++] = rival;
        }
        use->end = process_order_end(host->order, use->work, use->operation);
        g_ptr_array_set_size(rivals, (int)kept);
        g_ptr_array_add(rivals, use);
    }
}

static void add_process(struct host *host, unsigned process)
{
    struct shared_work *work = job_process_at(host->job, process)->shared_work;

    g_ptr_array_add(host->works, work);
    for (unsigned i = 0; i < work->accesses->len; i++) {
        const struct shared_access *shared = &g_array_index(work->accesses, struct shared_access, i);
        struct use use = {process, work, shared,
                          .operation =
                              &g_array_index(work->operations, struct shared_operation, shared->operation)};

        g_array_append_val(host->uses, use);
    }
}

static void judge_host(struct job *job, const GSList *processes)
{
    g_autoptr(GPtrArray) works = g_ptr_array_new();
    g_autoptr(GArray) uses = g_array_new(false, false, sizeof(struct use));
    g_autoptr(GHashTable) findings = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
    struct host host = {job, works, uses, .findings = findings, .counted = counted};

    for (const GSList *at = processes; at; at = at->next)
        add_process(&host, GPOINTER_TO_UINT(at->data));
    host.order = process_order_new(works);
    g_array_sort(uses, by_memory_then_time);
    sweep(&host);
    process_order_free(host.order);
}

/* A raw trace may lie beside its packed form. */
static bool is_listed(const struct job *job, const GSList *processes, const struct process_summary *summary)
{
    for (const GSList *at = processes; at; at = at->next) {
        const struct process_summary *other = job_process_at(job, GPOINTER_TO_UINT(at->data));

        if (other->pid == summary->pid && other->start_time == summary->start_time)
            return true;
    }
    return false;
}

static gboolean judge_and_free(void *host, void *list, void *job)
{
    GSList *processes = list;

    if (processes->next)
        judge_host(job, processes);
    else if (job_process_at(job, GPOINTER_TO_UINT(processes->data))->shared_work->accesses->len)
        job_add_gap(
            job, "shared-memory",
            g_strdup_printf("memory shared through IPC on %s: only one process that uses it has a trace here",
                            (char *)host),
            NULL);
    g_slist_free(processes);
    return false;
}

void check_process_races(struct job *job)
{
    g_autoptr(GTree) by_host = g_tree_new((GCompareFunc)strcmp);

    for (unsigned i = 0; i < job->processes->len; i++) {
        const struct process_summary *summary = job_process_at(job, i);
        GSList *processes = g_tree_lookup(by_host, summary->host);

        if (summary->shared_work && !is_listed(job, processes, summary))
            g_tree_insert(by_host, summary->host, g_slist_append(processes, GUINT_TO_POINTER(i)));
    }
    g_tree_foreach(by_host, judge_and_free, job);
}
