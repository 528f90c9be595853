/* Children that a process forks after it has begun its trace. */
#include "tests/recorder/probes/linked/fixture.h"

#include <cuda_runtime_api.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static void race_in_a_child(int generations)
{
    CUdevice device;
    CUstream other;

    REQUIRE(cuDeviceGet(&device, 0) == CUDA_ERROR_NOT_INITIALIZED);

    pid_t child = fork();
    if (child) {
        wait_for_success(child);
        return;
    }
    if (generations > 1)
        race_in_a_child(generations - 1);
    set_up();
    OK(cuStreamCreate(&other, CU_STREAM_NON_BLOCKING));
    if (generations == 1) {
        OK(cuMemsetD8Async(first, 0, 1, stream));
        OK(cuMemsetD8Async(first, 0, 1, other));
    }
    exit(0);
}

SCENARIO(grandchild_races_after_failed_probes)
{
    race_in_a_child(2);
    set_up();
}

SCENARIO(child_calls_after_init)
{
    set_up();
    clear_bytes(1);

    pid_t child = fork();
    if (!child) {
        for (int i = 0; i < 2; i++)
            REQUIRE(cudaMemset((void *)first, 0, 1) == cudaErrorInitializationError);
        exit(0);
    }
    wait_for_success(child);
    clear_bytes(2);
}

static void start_a_survivor(void)
{
    REQUIRE(system("kill -BUS $$") == 0); // NOLINT(cert-env33-c): its exec is under test
}

SCENARIO(ignores_bus_errors_from_the_start)
{
    signal(SIGBUS, SIG_IGN);
    set_up();
    start_a_survivor();
}

SCENARIO(ignores_bus_errors_later)
{
    set_up();
    signal(SIGBUS, SIG_IGN);
    start_a_survivor();
    REQUIRE(signal(SIGBUS, SIG_DFL) == SIG_IGN);
}
