/* Threads of the recorder's own. */
#ifndef PRELOAD_STATE_HELPER_THREAD_H
#define PRELOAD_STATE_HELPER_THREAD_H

#include <stdbool.h>

struct helper_thread {
    void (*run)(struct helper_thread *thread);
};

/* Nothing that it does is recorded, and nobody joins it. `thread` must outlive it. */
bool helper_thread_start(struct helper_thread *thread);

#endif
