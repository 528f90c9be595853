/* A long, correct program chosen by PROBE_SEED: buffers pass between streams and threads in every way. */
#include "tests/recorder/probes/linked/fixture.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    BUFFERS = 16,
    BURSTS = 40,
    CROWD = 64,
    LONGEST_BURST = 1500
};

struct buffer {
    CUdeviceptr memory;
    CUstream stream; /* the one that last used it */
    CUevent used;
    pthread_mutex_t lock;
};

static struct buffer buffers[BUFFERS];
static CUfunction kernel;

static long below(long limit)
{
    return random() % limit;
}

static void use(struct buffer *buffer)
{
    uint64_t scalar = 0;
    void *parameters[] = {&scalar, &buffer->memory, &scalar, &scalar};
    long choice = below(3);

    if (choice == 0)
        OK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, buffer->stream, parameters, NULL));
    else if (choice == 1)
        OK(cuMemcpyHtoDAsync(buffer->memory, pinned, BUFFER_SIZE, buffer->stream));
    else
        OK(cuMemsetD8Async(buffer->memory, 0, BUFFER_SIZE, buffer->stream));
    OK(cuEventRecord(buffer->used, buffer->stream));
}

static void wait_on_host(const struct buffer *buffer)
{
    OK(below(2) ? cuEventSynchronize(buffer->used) : cuStreamSynchronize(buffer->stream));
}

static void move_to_new_stream(struct buffer *buffer)
{
    CUstream next;

    OK(cuStreamCreate(&next, CU_STREAM_NON_BLOCKING));
    if (below(2))
        OK(cuStreamWaitEvent(next, buffer->used, 0));
    else
        wait_on_host(buffer);
    OK(cuStreamDestroy(buffer->stream));
    buffer->stream = next;
}

static void allocate_again(struct buffer *buffer)
{
    wait_on_host(buffer);
    OK(cuMemFree(buffer->memory));
    OK(cuMemAlloc(&buffer->memory, BUFFER_SIZE));
}

/* Each buffer is picked half as often as the one before, so some rest for longer than the ring lasts. */
static void take_step(void)
{
    struct buffer *buffer = &buffers[__builtin_ctzl(random() | 1 << (BUFFERS - 1))];
    long choice = below(4);

    pthread_mutex_lock(&buffer->lock);
    if (choice == 0)
        move_to_new_stream(buffer);
    else if (choice == 1)
        allocate_again(buffer);
    use(buffer);
    pthread_mutex_unlock(&buffer->lock);
}

static void *work_in_a_burst(void *unused)
{
    OK(cuCtxSetCurrent(context));
    for (long steps = below(LONGEST_BURST); steps > 0; steps--)
        take_step();
    return unused;
}

static void make_buffers(void)
{
    const char *seed = getenv("PROBE_SEED");

    REQUIRE(seed);
    srandom(strtoul(seed, NULL, 10));
    set_up();
    OK(cuModuleGetFunction(&kernel, module, "mixed"));
    for (struct buffer *buffer = buffers; buffer < buffers + BUFFERS; buffer++) {
        OK(cuMemAlloc(&buffer->memory, BUFFER_SIZE));
        OK(cuStreamCreate(&buffer->stream, CU_STREAM_NON_BLOCKING));
        OK(cuEventCreate(&buffer->used, 0));
        use(buffer);
    }
}

/* The main thread does so little that its chunk outlives those of the calls that follow. */
SCENARIO(random_work)
{
    make_buffers();
    for (int burst = 0; burst < BURSTS; burst++) {
        take_step();
        run_in_thread(work_in_a_burst, NULL);
    }
    for (struct buffer *buffer = buffers; buffer < buffers + BUFFERS; buffer++) {
        move_to_new_stream(buffer);
        use(buffer);
    }
}

SCENARIO(random_work_then_a_race)
{
    random_work();

    const struct buffer *buffer = &buffers[below(BUFFERS)];
    OK(cuMemsetD8Async(buffer->memory, 0, 1, buffer->stream));
    OK(cuMemsetD8Async(buffer->memory, 1, 1, stream));
}

SCENARIO(random_work_in_a_crowd)
{
    pthread_t workers[CROWD];

    make_buffers();
    for (int i = 0; i < CROWD; i++)
        OK(pthread_create(&workers[i], NULL, work_in_a_burst, NULL));
    for (int i = 0; i < CROWD; i++)
        OK(pthread_join(workers[i], NULL));
    OK(cuMemsetD8Async(first, 0, 1, buffers[0].stream));
    OK(cuMemsetD8Async(first, 1, 1, stream));
}
