/* CPU accesses to a pinned buffer whose first bytes a queued copy writes. */
#include "tests/recorder/probes/linked/fixture.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    COPIED = 64,
    TOUCHERS = 4
};

static volatile char *start_download(void)
{
    if (!pinned)
        set_up();
    OK(cuMemcpyDtoHAsync(pinned, first, COPIED, stream));
    return pinned;
}

SCENARIO(guard_outlasts_neighbours)
{
    volatile char *bytes = start_download();

    for (int i = COPIED; i < 2 * COPIED; i++)
        bytes[i] = bytes[i + 1];
    (void)bytes[0];
    bytes[1] = 1;
    OK(cuStreamSynchronize(stream));
    bytes[2] = 1;
}

SCENARIO(guard_runs_out_of_budget)
{
    volatile char *bytes = start_download();

    for (int i = 0; i < 1000000; i++)
        bytes[COPIED] = 1;
}

SCENARIO(guarded_transfers)
{
    struct iovec buffer = {(void *)start_download(), COPIED};
    FILE *file = tmpfile();

    REQUIRE(file && setvbuf(file, NULL, _IONBF, 0) == 0);
    REQUIRE(fwrite(pinned, 1, COPIED, file) == COPIED);
    REQUIRE(preadv(fileno(file), &buffer, 1, 0) == COPIED);
    REQUIRE(pread(fileno(file), (char *)pinned + COPIED, COPIED, 0) == COPIED);
    REQUIRE(read(fileno(file), pinned, COPIED) == 0);
    OK(fclose(file));
}

static void *read_forever(void *descriptor)
{
    REQUIRE(read(*(int *)descriptor, pinned, 1) < 0);
    return NULL;
}

SCENARIO(guard_outlasts_cancelled_read)
{
    volatile char *bytes = start_download();
    pthread_t reader;
    int ends[2];

    OK(pipe(ends));
    OK(pthread_create(&reader, NULL, read_forever, ends));
    OK(pthread_cancel(reader));
    OK(pthread_join(reader, NULL));
    bytes[0] = 1;
}

static void *count_beside_copy(void *unused)
{
    sigset_t all;

    sigfillset(&all);
    OK(pthread_sigmask(SIG_BLOCK, &all, NULL));
    for (int i = 0; i < 2000; i++)
        __atomic_add_fetch((int *)pinned + COPIED, 1, __ATOMIC_RELAXED);
    return unused;
}

SCENARIO(guards_come_and_go_under_threads)
{
    pthread_t threads[TOUCHERS];

    set_up();
    memset(pinned, 0, BUFFER_SIZE);
    start_download();
    for (int i = 0; i < TOUCHERS; i++)
        OK(pthread_create(&threads[i], NULL, count_beside_copy, NULL));
    for (int i = 0; i < 2000; i++) {
        OK(cuStreamSynchronize(stream));
        start_download();
    }
    for (int i = 0; i < TOUCHERS; i++)
        OK(pthread_join(threads[i], NULL));
    REQUIRE(((int *)pinned)[COPIED] == TOUCHERS * 2000);
}

SCENARIO(guarded_fork)
{
    volatile char *bytes = start_download();
    struct sigaction action;
    pid_t child = fork();

    if (child == 0) {
        bytes[0] = 1;
        _exit(sigaction(SIGSEGV, NULL, &action) || action.sa_handler != SIG_DFL);
    }
    wait_for_success(child);
}

static void crash(void)
{
    OK(setrlimit(RLIMIT_CORE, &(struct rlimit){0}));
    *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

SCENARIO(guarded_crash)
{
    start_download();
    crash();
}

/* As Python's faulthandler does. */
static void report_and_die(int number)
{
    REQUIRE(write(STDOUT_FILENO, "handled\n", 8) == 8);
    signal(number, SIG_DFL);
    raise(number);
}

SCENARIO(guarded_crash_with_handler)
{
    volatile char *bytes = start_download();

    OK(sigaction(SIGSEGV, &(struct sigaction){.sa_handler = report_and_die, .sa_flags = SA_NODEFER}, NULL));
    bytes[0] = 1;
    crash();
}

static unsigned count_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    unsigned count = 0;

    REQUIRE(maps);
    for (int letter; (letter = getc(maps)) != EOF;)
        count += letter == '\n';
    OK(fclose(maps));
    return count;
}

/* Each slot of a large staging buffer is uploaded and refilled a few times, and then the first too early. */
SCENARIO(guards_recur_on_many_buffers)
{
    const size_t slots = 1500, spacing = 2UL * BUFFER_SIZE;
    char *staging;

    set_up();
    OK(cuMemHostAlloc((void **)&staging, slots * spacing, 0));

    unsigned mappings = count_mappings();
    for (size_t i = 0; i < 3 * slots; i++) {
        char *slot = staging + i / 3 * spacing;

        OK(cuMemcpyHtoDAsync(first, slot, BUFFER_SIZE, stream));
        OK(cuStreamSynchronize(stream));
        *(volatile char *)slot = 1;
    }
    REQUIRE(count_mappings() < mappings + 1100);
    OK(cuMemcpyHtoDAsync(first, staging, BUFFER_SIZE, stream));
    *(volatile char *)staging = 2;
}
