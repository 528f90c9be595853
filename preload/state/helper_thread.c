#include "preload/state/helper_thread.h"

#include "preload/state/thread.h"
#include "preload/util/libc.h"

#include <pthread.h>
#include <signal.h>

static void *run(void *data)
{
    struct helper_thread *thread = data;

    self.busy = true;
    REAL(pthread_setname_np)(pthread_self(), "cudatrace");
    thread->run(thread);
    return NULL;
}

/* It takes none of the program's signals. SIGBUS is how it would learn that the trace has been cut short. */
bool helper_thread_start(struct helper_thread *thread)
{
    sigset_t blocked, before;
    pthread_t started;

    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    REAL(pthread_sigmask)(SIG_SETMASK, &blocked, &before);
    bool has_started = pthread_create(&started, NULL, run, thread) == 0;
    REAL(pthread_sigmask)(SIG_SETMASK, &before, NULL);
    if (has_started)
        pthread_detach(started);
    return has_started;
}
