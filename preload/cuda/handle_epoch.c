#include "preload/cuda/handle_epoch.h"

#include "preload/util/base.h"

static uint32_t epoch = 1;

void handle_epoch_advance(void)
{
    __atomic_add_fetch(&epoch, 1, __ATOMIC_RELAXED);
}

uint32_t handle_epoch(void)
{
    return load_relaxed(&epoch);
}
