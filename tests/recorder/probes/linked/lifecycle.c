/* CUDA calls around the start of other programs, and at every kind of end. */
#include "tests/recorder/probes/linked/fixture.h"

#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static void run_child_between_calls(pid_t (*start)(char **arguments))
{
    set_up();
    clear_bytes(1);
    wait_for_success(start((char *[]){"/proc/self/exe", "child_that_uses_cuda", NULL}));
    clear_bytes(2);
}

/* Silent, so that the expected calls are the parent's alone. */
SCENARIO(child_that_uses_cuda)
{
    REQUIRE(freopen("/dev/null", "w", stdout));
    set_up();
    clear_bytes(3);
}

static pid_t start_by_fork(char **arguments)
{
    pid_t child = fork();

    if (!child) {
        execv(arguments[0], arguments);
        _exit(1);
    }
    return child;
}

static pid_t start_by_vfork(char **arguments)
{
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)

    if (!child) {
        execv(arguments[0], arguments);
        _exit(1);
    }
    return child;
}

static pid_t start_by_spawn(char **arguments)
{
    pid_t child;

    OK(posix_spawn(&child, arguments[0], NULL, NULL, arguments, environ));
    return child;
}

SCENARIO(forks_and_executes)
{
    run_child_between_calls(start_by_fork);
}

SCENARIO(vforks_and_executes)
{
    run_child_between_calls(start_by_vfork);
}

SCENARIO(spawns)
{
    run_child_between_calls(start_by_spawn);
}

/* The process id stays the same. */
SCENARIO(replaces_itself)
{
    set_up();
    clear_bytes(1);
    clear_bytes(2);
    OK(execl("/proc/self/exe", "probe", "child_that_uses_cuda", NULL));
}

static void clear_at_exit(void)
{
    clear_bytes(2);
}

/* Registered before the recorder starts, so it runs after any exit handler of the recorder's. */
SCENARIO(calls_at_exit)
{
    OK(atexit(clear_at_exit));
    set_up();
    clear_bytes(1);
}

static void work_and_leave_no_core(void)
{
    OK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}));
    set_up();
    clear_bytes(1);
}

SCENARIO(aborts)
{
    work_and_leave_no_core();
    abort();
}

SCENARIO(segfaults)
{
    work_and_leave_no_core();
    raise(SIGSEGV);
}

SCENARIO(skips_exit_handlers)
{
    work_and_leave_no_core();
    _exit(0);
}
