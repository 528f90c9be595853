#include "preload/nvtx/object_names.h"

#include "preload/nvtx/text.h"
#include "preload/ring/ring.h"
#include "preload/state/define.h"
#include "preload/state/thread.h"
#include "preload/util/libc.h"
#include "trace/names.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_WAITING = 1024,
    KERNEL_NAME_SIZE = 16
};

/* The latest names from before the trace. There is no lock, since a forked child often names itself. */
static struct waiting {
    uint32_t thread;
    char text[NAME_SIZE];
} waiting[MOST_WAITING];
static uint64_t waiting_count;

static void define_name(enum trace_name_kind kind, uint64_t object, const char *name)
{
    struct trace_name record = {.since = ring_stamp(), .object = object, .kind = kind};
    char text[NAME_SIZE];

    define(TRACE_NAME, &record, sizeof record, text, name_copy(text, name) + 1);
}

/* A busy thread is in the driver, which names its own threads, or in a signal handler. */
static void record_name(enum trace_name_kind kind, uint64_t object, const char *name)
{
    int saved_errno = errno;

    if (self.busy || !ring_is_open())
        return;
    self.busy = true;
    define_name(kind, object, name);
    self.busy = false;
    errno = saved_errno;
}

void name_thread(uint32_t id, const char *name)
{
    if (!ring_is_open()) {
        struct waiting *slot =
            &waiting[__atomic_fetch_add(&waiting_count, 1, __ATOMIC_RELAXED) % MOST_WAITING];

        name_copy(slot->text, name);
        store_release(&slot->thread, id);
        /* If the trace opens now, this thread or the opening one sees the other's work. */
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
    }
    record_name(TRACE_NAME_THREAD, id, name);
}

void name_own_thread(const char *name)
{
    name_thread(syscall(SYS_gettid), name);
}

void name_stream(uint64_t stream, const char *name)
{
    record_name(TRACE_NAME_STREAM, stream, name);
}

void names_catch_up(void)
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);

    uint64_t end = load_relaxed(&waiting_count);
    for (uint64_t i = end > MOST_WAITING ? end - MOST_WAITING : 0; i < end; i++) {
        const struct waiting *slot = &waiting[i % MOST_WAITING];
        uint32_t thread = load_acquire(&slot->thread);

        if (syscall(SYS_tgkill, getpid(), thread, 0) == 0)
            define_name(TRACE_NAME_THREAD, thread, slot->text);
    }
}

/* Linux derives a thread's clock from its id, and libc has no other way to tell another thread's. */
static uint32_t id_of(pthread_t thread)
{
    clockid_t clock;

    return pthread_getcpuclockid(thread, &clock) == 0 ? ~(clock >> 3) : 0;
}

int set_thread_name(pthread_t thread, const char *name) INTERPOSES(pthread_setname_np);
int set_thread_name(pthread_t thread, const char *name)
{
    uint32_t id = id_of(thread); /* afterwards, it may be gone */
    int error = REAL(pthread_setname_np)(thread, name);

    if (id && !error)
        name_thread(id, name);
    return error;
}

int control_process(int option, long second, long third, long fourth, long fifth) INTERPOSES(prctl);
int control_process(int option, long second, long third, long fourth, long fifth)
{
    int result = REAL(prctl)(option, second, third, fourth, fifth);

    if (option == PR_SET_NAME && result == 0) {
        char name[KERNEL_NAME_SIZE] = "";

        /* The argument need not end in a NUL. */
        memccpy(name, (const char *)second, '\0', sizeof name - 1);
        name_own_thread(name);
    }
    return result;
}
