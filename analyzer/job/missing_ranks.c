#include "analyzer/base/ranks.h"
#include "analyzer/job/checks.h"
#include "analyzer/job/verdict.h"
#include "analyzer/job/words.h"

#include <inttypes.h>

static const char topic[] = "missing-ranks";
static const char advice[] = "gather the traces of all machines, and check that every rank loads the "
                             "recorder and can write its folder";

/* Launchers give the ranks of one machine in any order, so there only their number is known. */
static bool lacks_local_ranks(const struct job *job, uint32_t size, unsigned present)
{
    for (unsigned i = 0; i < job->processes->len; i++) {
        const struct process_summary *process = job->processes->pdata[i];

        if (process->job_size == size && process->local_size)
            return present < process->local_size;
    }
    return false;
}

static void check_job(struct job *job, uint32_t size)
{
    g_autoptr(GArray) ranks = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GHashTable) distinct = g_hash_table_new(NULL, NULL);

    for (unsigned i = 0; i < job->processes->len; i++) {
        const struct process_summary *process = job->processes->pdata[i];

        if (process->has_rank && process->job_size == size &&
            g_hash_table_add(distinct, GUINT_TO_POINTER(process->rank)))
            g_array_append_val(ranks, process->rank);
    }
    g_autofree char *missing = other_ranks_text(ranks, size);
    bool is_expected =
        job->scope == SCOPE_JOB || (job->scope == SCOPE_MACHINE && lacks_local_ranks(job, size, ranks->len));

    if (missing)
        job_add_gap(job, topic,
                    g_strdup_printf("%s of %" PRIu32 ", %s", missing, size,
                                    is_expected ? "which left no trace" : "whose traces were not given"),
                    is_expected ? advice : NULL);
}

/* Without a launcher, the communicators tell who else there was. One of them is enough to say so. */
static void check_communicators(struct job *job)
{
    for (unsigned i = 0; i < job->communicators->len; i++) {
        const struct communicator *communicator = job->communicators->pdata[i];
        g_autofree char *missing = unseen_ranks_phrase(communicator);
        g_autofree char *name = communicator_phrase(communicator);

        if (missing) {
            job_add_gap(job, topic, g_strdup_printf("%s of %s, which no trace shows", missing, name),
                        job->scope == SCOPE_JOB ? advice : NULL);
            return;
        }
    }
}

void check_missing_ranks(struct job *job)
{
    g_autoptr(GHashTable) sizes = g_hash_table_new(NULL, NULL);

    for (unsigned i = 0; i < job->processes->len; i++) {
        const struct process_summary *process = job->processes->pdata[i];

        if (process->has_rank && process->job_size &&
            g_hash_table_add(sizes, GUINT_TO_POINTER(process->job_size)))
            check_job(job, process->job_size);
    }
    if (!g_hash_table_size(sizes))
        check_communicators(job);
}
