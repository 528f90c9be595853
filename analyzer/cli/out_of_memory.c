#include "analyzer/cli/out_of_memory.h"

#include <errno.h>
#include <jansson.h>
#include <signal.h>
#include <unistd.h>

#include "analyzer/cli/command.h"

/* How GLib, the C++ runtime and a null pointer from libc end a process. */
static const int fatal_signals[] = {SIGABRT, SIGTRAP, SIGSEGV};
static struct sigaction earlier_actions[NSIG];

static void exit_if_out_of_memory(void)
{
    static const char message[] = "cudatrace: out of memory, so no report is whole; allow it more, use fewer "
                                  "--jobs, or analyze fewer traces at a time\n";

    if (errno != ENOMEM)
        return;
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(STATUS_TROUBLE);
}

static void on_fatal_signal(int number, siginfo_t *info, void *context G_GNUC_UNUSED)
{
    exit_if_out_of_memory();
    sigaction(number, &earlier_actions[number], NULL);
    /* A fault comes again by itself, with its address. */
    if (number != SIGSEGV || info->si_code <= 0)
        raise(number);
}

/* The default handler would change errno. EAGAIN is what a thread without room for its stack gets. */
static void on_glib_error(const char *domain, GLogLevelFlags level, const char *text, void *data)
{
    if (errno == EAGAIN)
        errno = ENOMEM;
    exit_if_out_of_memory();
    g_log_default_handler(domain, level, text, data);
}

/* When GLib cannot allocate its own complaint, it recurses until the stack overflows. */
void handle_out_of_memory_in_thread(void)
{
    static _Thread_local char signal_stack[64 << 10];
    stack_t current;

    if (sigaltstack(NULL, &current) == 0 && current.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
}

void handle_out_of_memory(void)
{
    struct sigaction action = {.sa_sigaction = on_fatal_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};

    handle_out_of_memory_in_thread();
    /* Jansson would leave out of a report whatever it cannot allocate. */
    json_set_alloc_funcs(g_malloc, g_free);
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_glib_error, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        sigaction(fatal_signals[i], &action, &earlier_actions[fatal_signals[i]]);
}
