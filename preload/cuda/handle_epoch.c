#include "preload/cuda/handle_epoch.h"

#include "preload/util/base.h"
#include "preload/util/routine.h"

static uint32_t epoch = 1;

void handle_epoch_advance(void)
{
    __atomic_add_fetch(&epoch, 1, __ATOMIC_RELAXED);
    routine_interrupt();
}

uint32_t handle_epoch(void)
{
    return load_relaxed(&epoch);
}
