#include "analyzer/cli/jobs.h"

#include "analyzer/cli/command.h"
#include "analyzer/cli/progress.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

enum {
    MOST_DEFAULT_THREADS = 16,
    MEMORY_PER_THREAD = 1 << 30, /* with room for debug information and nvdisasm */
};

struct job {
    struct crew *crew;
    GString *messages;
    bool had_turn, is_done;
};

struct crew {
    void (*work)(struct job *job, unsigned number, void *data);
    void *data;
    struct job *jobs;
    unsigned count;
    pthread_mutex_t lock;
    pthread_cond_t turn_moved;
    unsigned next_to_start, turn, next_to_speak;
};

/* In a container, these files hold its own limit. */
static uint64_t memory_limit(void)
{
    static const char *const files[] = {"/sys/fs/cgroup/memory.max",
                                        "/sys/fs/cgroup/memory/memory.limit_in_bytes"};
    uint64_t limit = (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);

    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *text = NULL;
        guint64 bytes;

        if (g_file_get_contents(files[i], &text, NULL, NULL) &&
            g_ascii_string_to_unsigned(g_strchomp(text), 10, 0, limit, &bytes, NULL))
            limit = bytes;
    }
    return limit;
}

unsigned default_thread_count(void)
{
    cpu_set_t allowed;
    unsigned cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed)
                                                                         : g_get_num_processors();
    uint64_t affordable = memory_limit() / MEMORY_PER_THREAD;

    return MIN(cores, CLAMP(affordable, 1, MOST_DEFAULT_THREADS));
}

void job_begin_turn(struct job *job)
{
    struct crew *crew = job->crew;

    pthread_mutex_lock(&crew->lock);
    while (&crew->jobs[crew->turn] != job)
        pthread_cond_wait(&crew->turn_moved, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
}

void job_end_turn(struct job *job)
{
    struct crew *crew = job->crew;

    pthread_mutex_lock(&crew->lock);
    job->had_turn = true;
    while (crew->turn < crew->count && crew->jobs[crew->turn].had_turn)
        crew->turn++;
    pthread_cond_broadcast(&crew->turn_moved);
    pthread_mutex_unlock(&crew->lock);
}

static struct job *take_job(struct crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    struct job *job = crew->next_to_start < crew->count ? &crew->jobs[crew->next_to_start++] : NULL;
    pthread_mutex_unlock(&crew->lock);
    return job;
}

static void finish_job(struct job *job)
{
    struct crew *crew = job->crew;

    job_end_turn(job); /* in case it took none */
    pthread_mutex_lock(&crew->lock);
    job->is_done = true;
    while (crew->next_to_speak < crew->count && crew->jobs[crew->next_to_speak].is_done) {
        g_autoptr(GString) messages = crew->jobs[crew->next_to_speak++].messages;

        progress_print(messages->str);
    }
    pthread_mutex_unlock(&crew->lock);
}

static void *do_jobs(void *data)
{
    struct crew *crew = data;

    for (struct job *job; (job = take_job(crew));) {
        job->messages = g_string_new(NULL);
        hold_messages(job->messages);
        crew->work(job, job - crew->jobs, crew->data);
        hold_messages(NULL);
        finish_job(job);
    }
    return NULL;
}

/* The caller's thread works too, so the jobs get done even if no other can be started. */
void run_jobs(unsigned count, unsigned thread_count,
              void (*work)(struct job *job, unsigned number, void *data), void *data)
{
    g_autofree struct job *jobs = g_new(struct job, count);
    pthread_t *others = g_new(pthread_t, MIN(count, thread_count));
    struct crew crew = {
        work, data, jobs, count, .lock = PTHREAD_MUTEX_INITIALIZER, .turn_moved = PTHREAD_COND_INITIALIZER};
    unsigned started = 0;

    for (unsigned i = 0; i < count; i++)
        jobs[i] = (struct job){.crew = &crew};
    while (started + 1 < MIN(count, thread_count) &&
           pthread_create(&others[started], NULL, do_jobs, &crew) == 0)
        started++;
    do_jobs(&crew);
    while (started)
        pthread_join(others[--started], NULL);
    g_free(others);
}
