#include "preload/util/signals.h"

#include "preload/util/base.h"
#include "preload/util/libc.h"
#include "preload/util/settings.h"
#include "preload/util/signal_lock.h"

#include <unistd.h>

static const int shared_signals[] = {SIGSEGV, SIGTRAP};

static struct {
    pid_t taker; /* a child of vfork shares this memory, but not the actions */
    struct sigaction program_action, our_action;
} signals[SIGSEGV + 1];

_Static_assert(SIGTRAP < SIGSEGV && SIGBUS < SIGSEGV, "each has an entry");

static bool keeps_unblocked;
static void (*before_blocking)(void);

static struct sigaction *program_action(int number)
{
    return &signals[number].program_action;
}

static bool is_taken(int number)
{
    pid_t taker = (unsigned)number < ARRAY_SIZE(signals) ? load_acquire(&signals[number].taker) : 0;

    return taker && taker == getpid();
}

static void leave_out_shared(sigset_t *set)
{
    for (size_t i = 0; i < ARRAY_SIZE(shared_signals); i++)
        sigdelset(set, shared_signals[i]);
}

/* A fault with its signal blocked ends the process. Threads inherit masks, so this starts before CUDA. */
__attribute__((constructor)) static void keep_shared_signals_unblocked(void)
{
    sigset_t shared;

    if (!settings_peek().guards)
        return;
    keeps_unblocked = true;
    sigemptyset(&shared);
    for (size_t i = 0; i < ARRAY_SIZE(shared_signals); i++)
        sigaddset(&shared, shared_signals[i]);
    REAL(pthread_sigmask)(SIG_UNBLOCK, &shared, NULL);
}

/* An exec turns a handler into the default action, but keeps an ignored signal ignored. */
static void follow_ignoring(int number)
{
    const struct sigaction *wanted = program_action(number);

    if (number == SIGBUS)
        REAL(sigaction)(number, wanted->sa_handler == SIG_IGN ? wanted : &signals[number].our_action, NULL);
}

void signals_take(int number, signal_handler *handler)
{
    /* A stack overflow needs the alternate stack; recording an access needs more room than that has. */
    struct sigaction ours = {.sa_sigaction = handler,
                             .sa_flags = SA_SIGINFO | SA_RESTART | (number != SIGTRAP ? SA_ONSTACK : 0)};
    struct sigaction previous;

    sigfillset(&ours.sa_mask);
    if (number == SIGTRAP)
        leave_out_shared(&ours.sa_mask);
    signals[number].our_action = ours;
    if (REAL(sigaction)(number, &ours, &previous) == 0 && previous.sa_sigaction != handler)
        *program_action(number) = previous;
    follow_ignoring(number);
    store_release(&signals[number].taker, getpid());
}

void signals_before_blocking(void (*function)(void))
{
    store_release(&before_blocking, function);
}

void signals_give_back(void)
{
    for (size_t i = 0; i < ARRAY_SIZE(shared_signals); i++) {
        int number = shared_signals[i];

        if (signals[number].taker)
            REAL(sigaction)(number, program_action(number), NULL);
        signals[number].taker = 0;
    }
}

static struct sigaction exchange_action(int number, const struct sigaction *action)
{
    bool locked = signal_lock();
    struct sigaction previous = *program_action(number);

    if (action) {
        *program_action(number) = *action;
        follow_ignoring(number);
    }
    if (locked)
        signal_unlock();
    return previous;
}

static void run_handler(const struct sigaction *action, int number, siginfo_t *info, ucontext_t *context)
{
    sigset_t mask;

    sigorset(&mask, &context->uc_sigmask, &action->sa_mask);
    leave_out_shared(&mask);
    if (action->sa_flags & SA_RESETHAND)
        exchange_action(number, &(struct sigaction){.sa_handler = SIG_DFL});
    /* Blocked, so that a crash in the handler is fatal. A guard's fault would be too, so guards go. */
    if (!(action->sa_flags & SA_NODEFER)) {
        sigaddset(&mask, number);
        if (load_acquire(&before_blocking))
            before_blocking();
    }
    REAL(pthread_sigmask)(SIG_SETMASK, &mask, NULL);
    action->sa_sigaction(number, info, context);
}

void signals_pass_on(int number, siginfo_t *info, ucontext_t *context)
{
    struct sigaction action = exchange_action(number, NULL);
    bool was_sent = info->si_code <= 0;

    if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) {
        run_handler(&action, number, info, context);
    } else if (action.sa_handler == SIG_DFL || !was_sent) {
        REAL(sigaction)(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        /* A fault happens again by itself, which gives the core dump its true address. */
        if (!is_page_fault(info))
            raise(number);
    }
}

__typeof__(sigaction) guarded_sigaction INTERPOSES(sigaction);
int guarded_sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    if (likely(!keeps_unblocked) && !(number == SIGBUS && is_taken(number)))
        return REAL(sigaction)(number, action, previous);

    struct sigaction wanted = action ? *action : (struct sigaction){0};
    if (!is_taken(number)) {
        leave_out_shared(&wanted.sa_mask);
        return REAL(sigaction)(number, action ? &wanted : NULL, previous);
    }

    struct sigaction replaced = exchange_action(number, action ? &wanted : NULL);
    if (previous)
        *previous = replaced;
    return 0;
}

__typeof__(signal) guarded_signal INTERPOSES(signal);
sighandler_t guarded_signal(int number, sighandler_t handler)
{
    if (likely(!is_taken(number)) || handler == SIG_ERR)
        return REAL(signal)(number, handler);
    return exchange_action(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART})
        .sa_handler;
}

static int change_mask(__typeof__(sigprocmask) *real, int how, const sigset_t *set, sigset_t *previous)
{
    if (likely(!keeps_unblocked) || !set || how == SIG_UNBLOCK)
        return real(how, set, previous);

    sigset_t allowed = *set;
    leave_out_shared(&allowed);
    return real(how, &allowed, previous);
}

__typeof__(sigprocmask) guarded_sigprocmask INTERPOSES(sigprocmask);
int guarded_sigprocmask(int how, const sigset_t *set, sigset_t *previous)
{
    return change_mask(REAL(sigprocmask), how, set, previous);
}

__typeof__(pthread_sigmask) guarded_pthread_sigmask INTERPOSES(pthread_sigmask);
int guarded_pthread_sigmask(int how, const sigset_t *set, sigset_t *previous)
{
    return change_mask(REAL(pthread_sigmask), how, set, previous);
}
