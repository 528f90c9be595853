#include "preload/util/signal_lock.h"

#include "preload/util/base.h"

#include <sys/syscall.h>
#include <unistd.h>

static bool locked;
static THREAD_LOCAL volatile bool holds_lock;

bool signal_lock(void)
{
    if (holds_lock)
        return false;
    holds_lock = true;
    while (__atomic_exchange_n(&locked, true, __ATOMIC_ACQ_REL))
        syscall(SYS_sched_yield);
    return true;
}

void signal_unlock(void)
{
    __atomic_store_n(&locked, false, __ATOMIC_SEQ_CST);
    holds_lock = false;
}
