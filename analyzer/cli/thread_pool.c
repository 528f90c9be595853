#include "analyzer/cli/thread_pool.h"

#include "analyzer/cli/command.h"
#include "analyzer/cli/out_of_memory.h"
#include "analyzer/cli/progress.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

enum {
    MOST_DEFAULT_THREADS = 16,
    MEMORY_PER_THREAD = 1 << 30, /* with room for debug information and nvdisasm */
};

struct task {
    struct pool *pool;
    GString *messages;
    bool had_turn, is_done;
};

struct pool {
    void (*work)(struct task *task, unsigned number, void *data);
    void *data;
    struct task *tasks;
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

void task_begin_turn(struct task *task)
{
    struct pool *pool = task->pool;

    pthread_mutex_lock(&pool->lock);
    while (&pool->tasks[pool->turn] != task)
        pthread_cond_wait(&pool->turn_moved, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

void task_end_turn(struct task *task)
{
    struct pool *pool = task->pool;

    pthread_mutex_lock(&pool->lock);
    task->had_turn = true;
    while (pool->turn < pool->count && pool->tasks[pool->turn].had_turn)
        pool->turn++;
    pthread_cond_broadcast(&pool->turn_moved);
    pthread_mutex_unlock(&pool->lock);
}

static struct task *take_task(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    struct task *task = pool->next_to_start < pool->count ? &pool->tasks[pool->next_to_start++] : NULL;
    pthread_mutex_unlock(&pool->lock);
    return task;
}

static void finish_task(struct task *task)
{
    struct pool *pool = task->pool;

    task_end_turn(task); /* in case it took none */
    pthread_mutex_lock(&pool->lock);
    task->is_done = true;
    while (pool->next_to_speak < pool->count && pool->tasks[pool->next_to_speak].is_done) {
        g_autoptr(GString) messages = pool->tasks[pool->next_to_speak++].messages;

        progress_print(messages->str);
    }
    pthread_mutex_unlock(&pool->lock);
}

static void *do_tasks(void *data)
{
    struct pool *pool = data;

    handle_out_of_memory_in_thread();
    for (struct task *task; (task = take_task(pool));) {
        task->messages = g_string_new(NULL);
        hold_messages(task->messages);
        pool->work(task, task - pool->tasks, pool->data);
        hold_messages(NULL);
        finish_task(task);
    }
    return NULL;
}

/* The caller's thread works too, so the tasks get done even if no other can be started. */
void run_tasks(unsigned count, unsigned thread_count,
               void (*work)(struct task *task, unsigned number, void *data), void *data)
{
    g_autofree struct task *tasks = g_new(struct task, count);
    pthread_t *others = g_new(pthread_t, MIN(count, thread_count));
    struct pool pool = {
        work, data, tasks, count, .lock = PTHREAD_MUTEX_INITIALIZER, .turn_moved = PTHREAD_COND_INITIALIZER};
    unsigned started = 0;

    for (unsigned i = 0; i < count; i++)
        tasks[i] = (struct task){.pool = &pool};
    while (started + 1 < MIN(count, thread_count) &&
           pthread_create(&others[started], NULL, do_tasks, &pool) == 0)
        started++;
    do_tasks(&pool);
    while (started)
        pthread_join(others[--started], NULL);
    g_free(others);
}
