/* What a process may do around its CUDA calls: fork, die, move, and limit itself. */
#include "tests/recorder/probes/linked/fixture.h"

#include <cuda_runtime_api.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

SCENARIO(one_call)
{
    set_up();
    clear_bytes(1);
}

/* The first calls open the trace, load CUPTI and fill the caches. */
SCENARIO(errno_kept)
{
    CUcontext created;

    errno = EDOM;
    OK(cuInit(0));
    OK(cuCtxCreate(&created, NULL, 0, 0));
    REQUIRE(cuMemFree(1) == CUDA_ERROR_INVALID_VALUE);
    REQUIRE(cudaSetDevice(9) == cudaErrorInvalidDevice);
    REQUIRE(errno == EDOM);
}

SCENARIO(under_interposer)
{
    set_up();
    errno = EDOM;
    OK(cuMemsetD8(first, 0, 1));
    REQUIRE(errno == EXDEV);
    expect("cuMemsetD8_v2 memset first device/device 1");
}

static void die(int signal)
{
    (void)signal;
    raise(SIGKILL);
}

/* The stand-in copies at once, so the fault comes from inside the call. */
SCENARIO(killed_in_a_call)
{
    one_call();
    OK(mprotect(pageable, BUFFER_SIZE, PROT_NONE));
    signal(SIGSEGV, die);
    expect("cuMemcpyHtoD_v2 copy first device/device <- pageable host/pageable 8 unfinished");
    cuMemcpyHtoD(first, pageable, 8);
}

static bool trace_is_mapped(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    bool found = false;

    REQUIRE(maps);
    for (char line[1024]; fgets(line, sizeof line, maps);)
        found |= strstr(line, ".ctrace") != NULL;
    fclose(maps);
    return found;
}

static void clean_up_in(pid_t child)
{
    if (!child) {
        REQUIRE(!trace_is_mapped());
        cuMemFree(second);
        cudaFreeHost(pinned);
        exit(0);
    }
    wait_for_success(child);
}

SCENARIO(forks)
{
    one_call();
    REQUIRE(trace_is_mapped());
    clean_up_in(fork());
    clean_up_in((pid_t)syscall(SYS_fork)); /* runs no atfork handlers */
    clear_bytes(2);
    _exit(0);
}

SCENARIO(changes_folder)
{
    OK(chdir("/"));
    one_call();
}

SCENARIO(keeps_no_descriptor)
{
    int lowest_free = dup(STDOUT_FILENO);

    close(lowest_free);
    one_call();
    REQUIRE(dup(STDOUT_FILENO) == lowest_free);
}

static void make_the_file_grow(void)
{
    for (int i = 0; i < 10000; i++)
        OK(cuStreamSynchronize(stream));
    OK(cuCtxSynchronize());
}

SCENARIO(grows_the_file)
{
    set_up();
    make_the_file_grow();
}

/* The program's own file then gets the number that a descriptor of the recorder's would have had. */
SCENARIO(closes_every_descriptor)
{
    set_up();
    for (int fd = STDERR_FILENO + 1; fd < 1024; fd++)
        close(fd);

    int own = open("own", O_RDWR | O_CREAT, 0600);
    make_the_file_grow();
    REQUIRE(lseek(own, 0, SEEK_END) == 0);
}

static void replace_trace_by(int (*make_link)(const char *target, const char *name))
{
    int own = open("own", O_RDWR | O_CREAT, 0600);
    glob_t traces;

    set_up();
    OK(glob("*.ctrace", 0, NULL, &traces));
    OK(unlink(traces.gl_pathv[0]));
    OK(make_link("own", traces.gl_pathv[0]));
    make_the_file_grow();
    REQUIRE(lseek(own, 0, SEEK_END) == 0);
    OK(unlink(traces.gl_pathv[0]));
}

SCENARIO(trace_becomes_a_symlink)
{
    replace_trace_by(symlink);
}

SCENARIO(trace_becomes_another_file)
{
    replace_trace_by(link);
}

static void work_with_file_limit(rlim_t bytes)
{
    OK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes}));
    grows_the_file();
}

SCENARIO(no_room_for_a_file)
{
    work_with_file_limit(0);
}

SCENARIO(no_room_for_calls)
{
    work_with_file_limit(10000);
}

SCENARIO(room_for_some_calls)
{
    work_with_file_limit(300000);
}

SCENARIO(no_room_for_a_message)
{
    FILE *log = fopen("log", "w");

    REQUIRE(log && dup2(fileno(log), STDERR_FILENO) == STDERR_FILENO);
    fclose(log);
    work_with_file_limit(0);
}

SCENARIO(nobody_reads_messages)
{
    int ends[2];

    signal(SIGPIPE, SIG_DFL);
    OK(pipe(ends));
    REQUIRE(dup2(ends[1], STDERR_FILENO) == STDERR_FILENO);
    close(ends[0]);
    work_with_file_limit(0);
}
