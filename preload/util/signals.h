/* Shares SIGSEGV, SIGTRAP and SIGBUS with the program, which still sets and reads back its own actions. */
#ifndef PRELOAD_UTIL_SIGNALS_H
#define PRELOAD_UTIL_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

typedef void signal_handler(int number, siginfo_t *info, void *context);

/* A sandboxed kernel may report a protected page as unmapped, so both codes count. */
static inline bool is_page_fault(const siginfo_t *info)
{
    if (info->si_signo == SIGBUS)
        return info->si_code == BUS_ADRERR;
    return info->si_signo == SIGSEGV && (info->si_code == SEGV_ACCERR || info->si_code == SEGV_MAPERR);
}

/* Makes `handler` the real one, unless it still is. Needs signal_lock. */
void signals_take(int number, signal_handler *handler);

/* `function` runs before a handler of the program's that has its signal blocked, where a fault is fatal. */
void signals_before_blocking(void (*function)(void));

/* For a forked child: puts back the program's actions for the signals that guards use. */
void signals_give_back(void);

/* Does what would have happened without the recorder. */
void signals_pass_on(int number, siginfo_t *info, ucontext_t *context);

#endif
