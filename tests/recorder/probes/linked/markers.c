/* Work for progress markers to go between. The stand-in reads its variables at each launch. */
#include "tests/recorder/probes/linked/fixture.h"

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static CUresult launch_on(CUstream target, const char *name, bool is_programmatic)
{
    CUlaunchAttribute attribute = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                   .value.programmaticStreamSerializationAllowed = 1};
    CUlaunchConfig config = {1, 1, 1, 1, 1, 1, 0, target, &attribute, is_programmatic};
    CUfunction function;

    OK(cuModuleGetFunction(&function, module, name));
    return cuLaunchKernelEx(&config, function, (void *[]){&pinned}, NULL);
}

static void launch(const char *name)
{
    OK(launch_on(stream, name, false));
}

SCENARIO(launches_programmatically)
{
    set_up();
    launch("bare");
    launch("triggers");
    OK(cuEventRecord(event, NULL));
    OK(cuStreamWaitEvent(stream, event, 0));
    OK(launch_on(stream, "bare", true));
    OK(launch_on(stream, "bare", true));
    launch("bare");
}

SCENARIO(uses_the_legacy_stream_beside_a_blocking_one)
{
    CUstream blocking;

    set_up();
    OK(cuStreamCreate(&blocking, 0));
    OK(launch_on(NULL, "triggers", false));
    OK(launch_on(blocking, "triggers", false));
    REQUIRE(cuLaunchKernel(NULL, 0, 0, 0, 0, 0, 0, 0, NULL, NULL, NULL));
    OK(cuMemcpyDtoDAsync(first, second, 0, NULL));
    OK(cuMemcpyDtoD(first, second, 1));
    OK(launch_on(NULL, "bare", false));
}

SCENARIO(uses_the_legacy_stream_beside_an_idle_one)
{
    CUstream blocking;

    set_up();
    OK(cuStreamCreate(&blocking, 0));
    OK(launch_on(NULL, "triggers", false));
    OK(launch_on(NULL, "bare", false));
}

SCENARIO(launches_in_a_loop)
{
    set_up();
    for (int i = 0; i < 20000; i++)
        launch("bare");
}

SCENARIO(waits_now_and_then)
{
    set_up();
    OK(cuEventRecord(event, NULL));
    for (int i = 1; i <= 8000; i++) {
        launch("bare");
        if (i % 1000 == 0)
            OK(cuStreamWaitEvent(stream, event, 0));
    }
}

static void hang(void)
{
    set_up();
    OK(setenv("STANDIN_WAITING_KERNEL", "waits", true));
    *(int *)pinned = 0;
    launch("bare");
    launch("waits");
}

SCENARIO(queues_much_behind_a_hang)
{
    hang();
    for (int i = 0; i < 400; i++) {
        launch("bare");
        usleep(500);
    }
}

SCENARIO(is_killed_in_a_hang)
{
    hang();
    launch("bare");
    alarm(1);
    cuStreamSynchronize(stream);
}

SCENARIO(hangs_in_loading_a_kernel)
{
    CUlibrary library;
    CUkernel kernel;

    hang();
    OK(setenv("STANDIN_LOADING_WAITS", "1", true));
    OK(cuLibraryLoadFromFile(&library, kernel_image_path(), NULL, NULL, 0, NULL, NULL, 0));
    OK(cuLibraryGetKernel(&kernel, library, "bare"));
    alarm(1);
    cuLaunchKernel((CUfunction)kernel, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&pinned}, NULL);
}

SCENARIO(aborts_after_a_fault)
{
    OK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}));
    set_up();
    OK(setenv("STANDIN_FAULTING_KERNEL", "waits", true));
    launch("bare");
    launch("waits");
    launch("bare");
    REQUIRE(cuStreamSynchronize(stream) == CUDA_ERROR_ILLEGAL_ADDRESS);
    abort();
}

SCENARIO(idles_after_a_launch)
{
    set_up();
    launch("bare");
    sleep(1);
}

SCENARIO(launches_around_a_reset)
{
    for (int round = 0; round < 2; round++) {
        set_up();
        launch("bare");
        OK(cuDevicePrimaryCtxReset(0));
    }
}

SCENARIO(launches_on_many_streams)
{
    set_up();
    for (int i = 0; i < 1000; i++) {
        OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
        launch("bare");
        OK(cuStreamDestroy(stream));
    }
}

/* The child has neither the counters' memory nor the heartbeat. */
SCENARIO(forks_a_child_whose_calls_fail)
{
    OK(setenv("CUDATRACE_MARKERS", "all", true));
    set_up();
    launch("bare");

    pid_t child = fork();
    if (!child) {
        REQUIRE(cuMemAlloc(&first, 1) && cuStreamSynchronize(stream));
        alarm(10);
        pthread_exit(NULL);
    }
    wait_for_success(child);
}

/* The process ends with its last thread. */
SCENARIO(main_thread_leaves)
{
    set_up();
    launch("bare");
    alarm(10);
    pthread_exit(NULL);
}

/* A thread that did not block the signal would take it, and the process would die. */
SCENARIO(awaits_a_blocked_signal)
{
    sigset_t awaited;
    int number;

    set_up();
    launch("bare");
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGUSR1);
    OK(pthread_sigmask(SIG_BLOCK, &awaited, NULL));
    OK(kill(getpid(), SIGUSR1));
    usleep(50 * 1000);
    OK(sigwait(&awaited, &number));
}
