#include "preload/markers/heartbeat.h"

#include <pthread.h>
#include <time.h>

#include "preload/markers/counters.h"
#include "preload/ring/ring.h"
#include "preload/state/helper_thread.h"
#include "preload/state/thread.h"

enum {
    BEAT_NS = 20 * 1000 * 1000,
    BEATS_UNTIL_POLL_IS_STUCK = 5
};

struct helper {
    struct helper_thread thread;
    void (*step)(void);
    bool is_running;
};

/* The helpers end after the last of their keepers, or they would keep alive a process whose threads have all
 * left. */
static struct {
    pthread_mutex_t lock;
    pthread_key_t key;
    bool has_key;
    unsigned keepers;
    unsigned beats_since_poll;
    void (*chore)(void);
} heart = {.lock = PTHREAD_MUTEX_INITIALIZER};

static THREAD_LOCAL bool is_keeper;

static void beat(void)
{
    if (__atomic_add_fetch(&heart.beats_since_poll, 1, __ATOMIC_RELAXED) > BEATS_UNTIL_POLL_IS_STUCK)
        counters_save();
    store_relaxed(&ring_header()->alive_time, wall_clock_ns());
    ring_prepare_chunks();

    void (*chore)(void) = load_acquire(&heart.chore);
    if (chore)
        chore();
}

void heartbeat_set_chore(void (*chore)(void))
{
    store_release(&heart.chore, chore);
}

static void poll_markers(void)
{
    counters_poll();
    store_relaxed(&heart.beats_since_poll, 0);
}

static bool goes_on(struct helper *helper)
{
    pthread_mutex_lock(&heart.lock);
    bool is_running = helper->is_running = heart.keepers && ring_is_open();
    pthread_mutex_unlock(&heart.lock);
    return is_running;
}

static void run(struct helper_thread *thread)
{
    struct helper *helper = (struct helper *)thread;

    do {
        nanosleep(&(struct timespec){.tv_nsec = BEAT_NS}, NULL);
        helper->step();
    } while (goes_on(helper));
}

static struct helper helpers[] = {{{run}, .step = beat}, {{run}, .step = poll_markers}};

/* In a forked child the ring is closed, and the lock may be held for ever. */
static void let_go(void *unused)
{
    bool was_busy = self.busy;

    (void)unused;
    if (!ring_is_open())
        return;
    self.busy = true;
    pthread_mutex_lock(&heart.lock);
    heart.keepers--;
    pthread_mutex_unlock(&heart.lock);
    self.busy = was_busy;
}

SELDOM static void become_keeper(void)
{
    is_keeper = true;

    pthread_mutex_lock(&heart.lock);
    heart.has_key = heart.has_key || pthread_key_create(&heart.key, let_go) == 0;
    if (heart.has_key && pthread_setspecific(heart.key, &heart) == 0) {
        heart.keepers++;
        for (struct helper *helper = helpers; helper < helpers + ARRAY_SIZE(helpers); helper++)
            helper->is_running = helper->is_running || helper_thread_start(&helper->thread);
    }
    pthread_mutex_unlock(&heart.lock);
}

void heartbeat_keep(void)
{
    if (unlikely(!is_keeper))
        become_keeper();
}
