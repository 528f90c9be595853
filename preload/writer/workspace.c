#include "preload/writer/workspace.h"

#include "preload/util/routine.h"

#include <limits.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct workspace *idle;
static pthread_key_t exit_key;
static bool has_exit_key;

/* A later destructor that uses CUDA attaches again, and so brings this one back for another round. */
static void detach(void *at_exit)
{
    if (!workspace_is_current())
        return;
    ((void (*)(void))at_exit)();

    pthread_mutex_lock(&lock);
    self.workspace->next_idle = idle;
    idle = self.workspace;
    pthread_mutex_unlock(&lock);
    self.workspace = NULL;
    routine_interrupt();
}

static struct workspace *new_workspace(void)
{
    struct workspace *workspace =
        mmap(NULL, sizeof *workspace, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (workspace == MAP_FAILED)
        return NULL;
    workspace->ring = ring_number() ? ring_number() : UINT_MAX; /* 0 would pass for current once stopped */
    workspace->calls.kind = TRACE_LANE_CALLS;
    workspace->state.kind = TRACE_LANE_STATE;
    return workspace;
}

void workspace_reset(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    idle = NULL;
}

bool workspace_attach(void (*at_exit)(void))
{
    pthread_mutex_lock(&lock);
    if (!has_exit_key)
        has_exit_key = pthread_key_create(&exit_key, detach) == 0;

    bool can_detach = has_exit_key;
    self.workspace = idle;
    if (idle)
        idle = idle->next_idle;
    pthread_mutex_unlock(&lock);

    self.id = syscall(SYS_gettid);
    self.context = NULL;
    self.knows_context = false;
    routine_interrupt();
    if (!self.workspace)
        self.workspace = new_workspace();
    if (self.workspace && can_detach)
        pthread_setspecific(exit_key, (void *)at_exit);
    return self.workspace;
}
