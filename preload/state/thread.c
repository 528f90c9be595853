#include "preload/state/thread.h"

#include "preload/util/routine.h"

THREAD_LOCAL struct thread self = {.routine_epoch = NO_ROUTINE};
THREAD_LOCAL bool asked_for_device;

void thread_set_flag(bool *flag)
{
    if (likely(*flag))
        return;
    *flag = true;
    routine_interrupt();
}
