/* Signals, cancellation, and someone else's hands on the trace file. */
#include "tests/recorder/probes/linked/fixture.h"

#include <glob.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

static const char *trace_path(void)
{
    static glob_t traces;

    OK(glob("*.ctrace", 0, NULL, &traces));
    return traces.gl_pathv[0];
}

static void keep_working(void)
{
    for (int i = 0; i < 10000; i++)
        OK(cuMemsetD8Async(first, 0, 1, stream));
}

SCENARIO(trace_is_deleted)
{
    set_up();
    OK(unlink(trace_path()));
    keep_working();
}

static sigjmp_buf recovery;

static void recover(int number)
{
    siglongjmp(recovery, number);
}

static void read_past_a_file(void)
{
    volatile char *past_the_end = mmap(NULL, 1, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);

    REQUIRE(past_the_end != MAP_FAILED);
    (void)*past_the_end;
}

static void cut_trace_to(off_t size)
{
    set_up();
    REQUIRE(signal(SIGBUS, recover) == SIG_DFL);
    REQUIRE(!sigsetjmp(recovery, true));
    OK(truncate(trace_path(), size));
    keep_working();
    OK(unlink(trace_path()));
}

SCENARIO(trace_is_emptied)
{
    cut_trace_to(0);
}

SCENARIO(trace_is_cut)
{
    cut_trace_to(70000);
}

SCENARIO(handles_its_own_bus_error)
{
    struct sigaction action = {.sa_handler = recover};

    OK(sigaction(SIGBUS, &action, NULL));
    set_up();
    OK(sigaction(SIGBUS, NULL, &action));
    REQUIRE(action.sa_handler == recover);
    if (sigsetjmp(recovery, true))
        return;
    read_past_a_file();
    REQUIRE(false);
}

SCENARIO(dies_of_a_bus_error)
{
    set_up();
    clear_bytes(1);
    read_past_a_file();
}

static void clear_two_bytes(int number)
{
    (void)number;
    clear_bytes(2);
}

SCENARIO(calls_from_a_signal_handler)
{
    set_up();
    OK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = clear_two_bytes}, NULL));
    clear_bytes(1);
    raise(SIGUSR1);
    clear_bytes(3);
}

static volatile sig_atomic_t interruptions;

/* The stand-in's other functions take a lock. */
static void initialize_again(int number)
{
    (void)number;
    REQUIRE(cuInit(1) == CUDA_ERROR_INVALID_VALUE);
    interruptions++;
}

SCENARIO(signal_handlers_interrupt_calls)
{
    set_up();
    initialize_again(0);
    OK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = initialize_again}, NULL));
    OK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL));
    while (interruptions < 500)
        keep_working();
    OK(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL));
}

static bool came_through;

/* None of these calls is a cancellation point, so the recorder must not add one. */
static void *work_while_cancelled(void *unused)
{
    OK(pthread_cancel(pthread_self()));
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuCtxSetCurrent(context));
    OK(cuMemAlloc(&first, 1));
    keep_working();
    came_through = true;
    pthread_testcancel();
    REQUIRE(false);
    return unused;
}

SCENARIO(first_thread_is_cancelled)
{
    run_in_thread(work_while_cancelled, NULL);
    REQUIRE(came_through);
    set_up();
    clear_bytes(1);
}
