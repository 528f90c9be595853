#include "analyzer/findings/process_summary.h"

static void free_log(void *data)
{
    struct channel_log *log = data;

    g_array_unref(log->calls);
    g_free(log);
}

struct process_summary *process_summary_new(const struct trace *trace)
{
    const struct trace_facts *facts = trace_facts(trace);
    const struct trace_header *header = &facts->header;
    const GPtrArray *jobs = trace_definitions(trace, TRACE_JOB);
    const struct trace_job *job = jobs->len ? jobs->pdata[0] : &(struct trace_job){0};
    struct process_summary summary = {
        .path = g_strdup(facts->path),
        .host = g_strdup(header->host),
        .pid = header->pid,
        .start_time = header->start_time,
        .has_rank = header->rank_plus_one,
        .rank = header->rank_plus_one - 1,
        .job_size = job->size,
        .local_size = job->local_size,
        .state = facts->ending.state,
        .lacks_start = header->horizon || header->lost_calls,
        .lacks_end = facts->damaged || header->flags & (TRACE_FILE_STOPPED | TRACE_FILE_DAMAGED),
        .memberships = g_array_new(false, false, sizeof(struct membership)),
        .logs = g_ptr_array_new_with_free_func(free_log),
    };

    return g_memdup2(&summary, sizeof summary);
}

void process_summary_free(struct process_summary *summary)
{
    if (!summary)
        return;
    shared_work_free(summary->shared_work);
    standstill_free(summary->standstill);
    g_ptr_array_unref(summary->logs);
    g_array_unref(summary->memberships);
    g_free(summary->host);
    g_free(summary->path);
    g_free(summary);
}

struct standstill *standstill_new(void)
{
    struct standstill standstill = {
        .batches = g_array_new(false, false, sizeof(struct unfinished_batch)),
        .calls = g_array_new(false, false, sizeof(struct unfinished_call)),
        .threads = g_array_new(false, false, sizeof(struct blocked_thread)),
        .links = g_array_new(false, false, sizeof(uint32_t)),
    };

    return g_memdup2(&standstill, sizeof standstill);
}

void standstill_free(struct standstill *standstill)
{
    if (!standstill)
        return;
    g_array_unref(standstill->links);
    g_array_unref(standstill->threads);
    g_array_unref(standstill->calls);
    g_array_unref(standstill->batches);
    g_free(standstill);
}
