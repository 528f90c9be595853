/* A long, correct program chosen by PROBE_SEED: buffers pass between streams and threads in every way. */
#include "tests/recorder/probes/linked/fixture.h"

#include <stdlib.h>

enum {
    BUFFERS = 16,
    BURSTS = 40,
    LONGEST_BURST = 1500
};

struct buffer {
    CUdeviceptr memory;
    CUstream stream; /* the one that last used it */
    CUevent used;
};

static struct buffer buffers[BUFFERS];

static long below(long limit)
{
    return random() % limit;
}

static void use(struct buffer *buffer)
{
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

    if (choice == 0)
        move_to_new_stream(buffer);
    else if (choice == 1)
        allocate_again(buffer);
    use(buffer);
}

static void *work_in_a_burst(void *unused)
{
    OK(cuCtxSetCurrent(context));
    for (long steps = below(LONGEST_BURST); steps > 0; steps--)
        take_step();
    return unused;
}

/* The main thread does so little that its chunk outlives those of the calls that follow. */
SCENARIO(random_work)
{
    const char *seed = getenv("PROBE_SEED");

    REQUIRE(seed);
    srandom(strtoul(seed, NULL, 10));
    set_up();
    for (struct buffer *buffer = buffers; buffer < buffers + BUFFERS; buffer++) {
        OK(cuMemAlloc(&buffer->memory, BUFFER_SIZE));
        OK(cuStreamCreate(&buffer->stream, CU_STREAM_NON_BLOCKING));
        OK(cuEventCreate(&buffer->used, 0));
        use(buffer);
    }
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
    OK(cuMemsetD8Async(buffers[below(BUFFERS)].memory, 1, 1, stream));
}
