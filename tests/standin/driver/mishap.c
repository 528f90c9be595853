// Kernels do not execute, so variables say which of them fault or hang. Each holds part of a name.
//
//   STANDIN_FAULTING_KERNEL  faults with STANDIN_FAULT, or else with an illegal address
//   STANDIN_WAITING_KERNEL   holds back all work until the pinned int at its first argument is set
#include "driver.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_SECONDS = 10,
    PAUSE_MICROSECONDS = 1000
};

static const volatile int *awaited_flag;
static time_t deadline;
static ticket_t hung_ticket;

static bool is_named_by(const struct cubin_symbol *kernel, const char *variable)
{
    const char *part = getenv(variable);
    return part && strstr(kernel->name, part);
}

void start_mishap(CUstream stream, const struct cubin_symbol *kernel, void **arguments)
{
    if (is_named_by(kernel, "STANDIN_FAULTING_KERNEL"))
        stream_context(stream)->sticky_error = setting("STANDIN_FAULT", CUDA_ERROR_ILLEGAL_ADDRESS);
    if (arguments && is_named_by(kernel, "STANDIN_WAITING_KERNEL")) {
        awaited_flag = *(int **)arguments[0];
        hung_ticket = queue_blocker(stream).ticket;
        deadline = time(NULL) + MOST_SECONDS;
    }
}

bool kernel_hangs(void)
{
    if (awaited_flag && (*awaited_flag || time(NULL) > deadline)) {
        awaited_flag = NULL;
        release_writes();
    }
    return awaited_flag;
}

bool kernel_blocks(ticket_t blocker)
{
    return awaited_flag && hung_ticket <= blocker;
}

void wait_for_hung_kernel(void)
{
    while (kernel_hangs()) {
        pthread_mutex_unlock(&driver_lock);
        usleep(PAUSE_MICROSECONDS);
        pthread_mutex_lock(&driver_lock);
    }
}
