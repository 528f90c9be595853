#include "analyzer/cli/child.h"

#include "analyzer/cli/command.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

enum {
    STATUS_CANNOT_START = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL_BASE = 128
};

static sigset_t watched_signals(void)
{
    static const int numbers[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        sigaddset(&set, numbers[i]);
    return set;
}

static int spawn(pid_t *child, char **argv, char **environment, const sigset_t *mask)
{
    posix_spawnattr_t attributes;

    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

    int error = posix_spawnp(child, argv[0], NULL, &attributes, argv, environment);
    posix_spawnattr_destroy(&attributes);
    return error;
}

/* The terminal signals the whole process group, and a second Ctrl-C means something else. */
static bool should_forward(const siginfo_t *signal)
{
    bool is_key = signal->si_code == SI_KERNEL && (signal->si_signo == SIGINT || signal->si_signo == SIGQUIT);

    return signal->si_signo != SIGCHLD && !is_key;
}

static int wait_and_forward(pid_t child, const sigset_t *watched)
{
    siginfo_t signal;
    int status = 0;

    while (waitpid(child, &status, WNOHANG) == 0)
        if (sigwaitinfo(watched, &signal) > 0 && should_forward(&signal))
            kill(child, signal.si_signo);

    /* A signal that came with the program's end must not cost the report. */
    while (sigtimedwait(watched, NULL, &(struct timespec){0}) > 0)
        continue;
    return status;
}

static int shell_status(const char *name, int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    say("%s was killed by signal %d (%s)", name, WTERMSIG(status), strsignal(WTERMSIG(status)));
    return STATUS_SIGNAL_BASE + WTERMSIG(status);
}

struct child_end run_child(char **argv, char **environment)
{
    sigset_t watched = watched_signals(), original;
    pid_t child;

    /* If it were inherited as ignored, the program's status would be thrown away. */
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &watched, &original);

    int error = spawn(&child, argv, environment, &original);
    struct child_end end = {!error, .status = error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_START};
    if (error) {
        say("cannot run %s: %s", argv[0], g_strerror(error));
    } else {
        end.pid = child;
        end.wait_status = wait_and_forward(child, &watched);
        end.status = shell_status(argv[0], end.wait_status);
    }
    sigprocmask(SIG_SETMASK, &original, NULL);
    return end;
}
