#include "preload/ring/truncation.h"

#include "preload/ring/file.h"
#include "preload/ring/ring.h"
#include "preload/util/signal_lock.h"
#include "preload/util/signals.h"

#include <errno.h>
#include <sys/mman.h>

/* A private page takes the lost one's place, so that the write that was under way can finish. */
static bool replace_page(uintptr_t address)
{
    return mmap((void *)(address & -(uintptr_t)HOST_PAGE_BYTES), HOST_PAGE_BYTES, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    bool absorbed = is_page_fault(info) && ring_is_mapped() && file_is_mapped_at(info->si_addr) &&
                    replace_page((uintptr_t)info->si_addr);

    if (absorbed && ring_close())
        say("%s was cut short or cannot be written; not recording", file_path());
    errno = saved_errno;
    if (!absorbed)
        signals_pass_on(number, info, context);
}

void truncation_catch(void)
{
    if (!signal_lock())
        return;
    signals_take(SIGBUS, on_bus_error);
    signal_unlock();
}
