/* Loops, which the recorder must store briefly and yet exactly. */
#include "tests/recorder/probes/linked/fixture.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    EVENTS = 100,
    ROUNDS = 300,
    LAUNCHES = 3000,
    WIDE_WORDS = 601
};

static void poll_stream_until_idle(void)
{
    while (cuStreamQuery(stream) == CUDA_ERROR_NOT_READY)
        continue;
}

static void *poll_idle_stream(void *unused)
{
    OK(cuCtxSetCurrent(context));
    for (int i = 0; i < 1000 * ROUNDS; i++)
        OK(cuStreamQuery(stream));
    return unused;
}

SCENARIO(polling_what_is_done)
{
    CUevent events[EVENTS];

    set_up();
    for (int i = 0; i < EVENTS; i++)
        OK(cuEventCreate(&events[i], 0));
    start_comparing();
    for (volatile int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < EVENTS; i++)
            OK(cuEventQuery(events[i]));
}

/* Neither thread's queries may count as news for the other. */
SCENARIO(polling_from_two_threads)
{
    pthread_t other;

    set_up();
    OK(pthread_create(&other, NULL, poll_idle_stream, NULL));
    poll_idle_stream(NULL);
    OK(pthread_join(other, NULL));
}

static void *queue_memset(void *unused)
{
    OK(cuCtxSetCurrent(context));
    OK(cuMemsetD8Async(first, 0, 1, stream));
    return unused;
}

/* Each success covers new work, though its thread has done nothing but poll. */
SCENARIO(polling_for_another_threads_work)
{
    set_up();
    for (volatile int round = 0; round < ROUNDS; round++) {
        run_in_thread(queue_memset, NULL);
        poll_stream_until_idle();
    }
}

static void launch_and_expect(CUfunction mixed, unsigned grid, const unsigned char *bytes, size_t size)
{
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_BUFFER_POINTER, (void *)bytes,
                     CU_LAUNCH_PARAM_END};
    char text[128];

    for (size_t i = 0; i < size; i++)
        snprintf(text + 2 * i, sizeof text - 2 * i, "%02x", bytes[i]);
    TRACED(cuLaunchKernel(mixed, grid, 1, 1, 1, 1, 1, 0, stream, NULL, extra),
           "cuLaunchKernel async launch mixed <<<%u,1,1 1,1,1 0>>> %s stream=stream", grid, text);
}

/* Cycles through seven sets of arguments, changing up to `most_changes` bytes of each as it goes. */
static void launch_in_a_loop(int most_changes)
{
    unsigned char sets[7][28];
    unsigned seed = 1;
    CUfunction mixed;

    for (size_t i = 0; i < sizeof sets; i++)
        sets[i / sizeof *sets][i % sizeof *sets] = rand_r(&seed);
    set_up();
    OK(cuModuleGetFunction(&mixed, module, "mixed"));
    for (unsigned i = 0; i < LAUNCHES; i++) {
        unsigned set = i % (sizeof sets / sizeof *sets);

        for (int changes = rand_r(&seed) % (most_changes + 1); changes; changes--)
            sets[set][rand_r(&seed) % sizeof *sets] = rand_r(&seed);
        launch_and_expect(mixed, 1 + set, sets[set], sizeof *sets);
    }
}

SCENARIO(repeated_launches)
{
    launch_in_a_loop(0);
}

SCENARIO(drifting_launches)
{
    launch_in_a_loop(1);
}

SCENARIO(ever_new_launches)
{
    launch_in_a_loop(30);
}

/* The words that change are a window, which moves and grows. The grid has their checksum. */
SCENARIO(wide_launches)
{
    unsigned words[WIDE_WORDS] = {0}, seed = 1;
    CUfunction wide;

    set_up();
    OK(cuModuleGetFunction(&wide, module, "wide"));
    for (volatile unsigned i = 0; i < LAUNCHES; i++) {
        for (unsigned changes = rand_r(&seed) % (2 + i / 20); changes; changes--)
            words[(i / 4 + rand_r(&seed) % (1 + i / 10)) % WIDE_WORDS] = rand_r(&seed) % 3;

        unsigned sum = 0;
        for (size_t at = 0; at < WIDE_WORDS; at++)
            sum = sum * 31 + words[at];
        OK(cuLaunchKernel(wide, 1 + sum % INT32_MAX, 1 + i, 1, 1, 1, 1, 0, stream, (void *[]){words}, NULL));
    }
}

/* As the runtime does, it sets a context only after a failure. The same handle then gets a second id. */
SCENARIO(launches_after_a_retry)
{
    unsigned words[WIDE_WORDS] = {0};
    CUlibrary library;
    CUkernel wide;

    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuLibraryLoadFromFile(&library, kernel_image_path(), NULL, NULL, 0, NULL, NULL, 0));
    OK(cuLibraryGetKernel(&wide, library, "wide"));
    for (volatile unsigned i = 0; i < 10; i++) {
        if (i > 2)
            words[0] = words[1] = words[2] = i;
        if (cuLaunchKernel((CUfunction)wide, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){words}, NULL))
            OK(cuCtxSetCurrent(context));
    }
}

__attribute__((noinline)) static void launch_from_depth(CUfunction bare, unsigned depth, unsigned grid,
                                                        bool is_left) // NOLINT(misc-no-recursion)
{
    if (depth)
        launch_from_depth(bare, depth - 1, grid, is_left);
    else if (is_left)
        OK(cuLaunchKernel(bare, grid, 1, 1, 1, 1, 1, 0, stream, NULL, NULL));
    else
        OK(cuLaunchKernel(bare, grid, 1, 1, 2, 1, 1, 0, stream, NULL, NULL));
    __asm__ volatile(""); /* no tail call */
}

/* Each place has a grid of its own. In a random order, their pairs are more than a thread remembers. */
SCENARIO(launches_from_a_hundred_places)
{
    unsigned seed = 1;
    CUfunction bare;

    set_up();
    OK(cuModuleGetFunction(&bare, module, "bare"));
    for (volatile unsigned i = 0; i < 20 * LAUNCHES; i++) {
        unsigned place = (i < LAUNCHES ? i : (unsigned)rand_r(&seed)) % 100;

        launch_from_depth(bare, place / 2, 1 + place, place % 2);
    }
}

/* The same line launches for real, then into a graph, then for real again. */
SCENARIO(repeated_launch_is_captured)
{
    CUfunction bare;
    CUgraph graph;

    set_up();
    OK(cuModuleGetFunction(&bare, module, "bare"));
    for (volatile int i = 0; i < 30; i++) {
        if (i == 10)
            OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
        if (i == 20)
            OK(cuStreamEndCapture(stream, &graph));
        OK(cuLaunchKernel(bare, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){NULL}, NULL));
    }
}
