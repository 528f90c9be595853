#include "preload/util/descriptors.h"

#include "preload/util/base.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STACK_BYTES = 1 << 18,
    /* Shells and other tools take the very last numbers. */
    DISTANCE_FROM_LIMIT = 24
};

struct job {
    int (*work)(void *);
    void *data;
    int error;
};

static int work_with_own_table(void *data)
{
    struct job *job = data;

    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    job->error = job->work(job->data);
    return 0;
}

/* As posix_spawn does: the helper shares this thread's memory while that stands still, and signals nobody. */
int with_spare_descriptor(int (*work)(void *), void *data)
{
    struct job job = {work, data, work(data)};
    uint64_t all = UINT64_MAX, previous;

    if (job.error != EMFILE)
        return job.error;

    char *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (stack == MAP_FAILED)
        return job.error;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &previous, sizeof all);

    pid_t helper = clone(work_with_own_table, stack + STACK_BYTES, CLONE_VM | CLONE_VFORK, &job);
    if (helper > 0)
        waitpid(helper, NULL, __WCLONE);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &previous, NULL, sizeof previous);
    munmap(stack, STACK_BYTES);
    return job.error;
}

int move_descriptor_aside(int fd)
{
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);

    int lowest = (limit.rlim_cur < FD_SETSIZE ? (int)limit.rlim_cur : FD_SETSIZE) - DISTANCE_FROM_LIMIT;
    int moved = lowest > STDERR_FILENO ? fcntl(fd, F_DUPFD_CLOEXEC, lowest) : -1;
    close(fd);
    return moved;
}
