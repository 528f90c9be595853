/* Many threads, and more calls than a small ring holds. */
#include "tests/recorder/probes/linked/volume.h"

#include "tests/recorder/probes/linked/fixture.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_barrier_t all_started;

/* Waits run freely; a memset's size is its place in the order that the lock imposes. */
static void *take_turns(void *unused)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static size_t turn;

    OK(cuCtxSetCurrent(context));
    pthread_barrier_wait(&all_started);
    for (int i = 0; i < TURNS_PER_WORKER; i++) {
        OK(cuStreamSynchronize(stream));
        pthread_mutex_lock(&lock);
        OK(cuMemsetD8(first, 0, ++turn));
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

SCENARIO(many_threads)
{
    pthread_t workers[WORKERS];

    set_up();
    pthread_barrier_init(&all_started, NULL, WORKERS);
    for (int i = 0; i < WORKERS; i++)
        OK(pthread_create(&workers[i], NULL, take_turns, NULL));
    for (int i = 0; i < WORKERS; i++)
        OK(pthread_join(workers[i], NULL));
}

static void run_long(void (*round)(void))
{
    for (int i = 0; i < LONG_RUN_ROUNDS; i++)
        round();
    OK(cuCtxSynchronize());
}

static void clear_a_byte(void)
{
    OK(cuMemsetD8Async(first, 0, 1, stream));
}

SCENARIO(endless_work)
{
    set_up();
    run_long(clear_a_byte);
}

static void make_and_end_objects(void)
{
    CUdeviceptr brief_memory;
    CUstream brief_stream;

    OK(cuMemAlloc(&brief_memory, 1));
    OK(cuStreamCreate(&brief_stream, 0));
    OK(cuStreamDestroy(brief_stream));
    OK(cuMemFree(brief_memory));
}

SCENARIO(endless_objects)
{
    set_up();
    run_long(make_and_end_objects);
}

static void *free_and_reuse(void *memory)
{
    OK(cuCtxSetCurrent(context));
    OK(cuMemFree(*(CUdeviceptr *)memory));
    run_long(make_and_end_objects);
    return NULL;
}

/* The allocation stays in a chunk that never fills, so its end must outlive every wrap. */
SCENARIO(freed_while_its_maker_idles)
{
    CUdeviceptr memory;

    set_up();
    OK(cuMemAlloc(&memory, 1));
    run_in_thread(free_and_reuse, &memory);
}

static void *bind_context(void *unused)
{
    OK(cuCtxSetCurrent(context));
    return unused;
}

SCENARIO(short_lived_threads)
{
    set_up();
    for (int i = 0; i < SHORT_LIVED_THREADS; i++)
        run_in_thread(bind_context, NULL);
}

static void *work_in_a_crowd(void *unused)
{
    OK(cuCtxSetCurrent(context));
    for (int i = 0; i < LONG_RUN_ROUNDS / CROWD; i++) {
        make_and_end_objects();
        clear_a_byte();
        if (i % 10 == 0)
            pthread_barrier_wait(&all_started);
    }
    return unused;
}

SCENARIO(crowd_of_threads)
{
    static pthread_t workers[CROWD];

    set_up();
    pthread_barrier_init(&all_started, NULL, CROWD);
    for (int i = 0; i < CROWD; i++)
        OK(pthread_create(&workers[i], NULL, work_in_a_crowd, NULL));
    for (int i = 0; i < CROWD; i++)
        OK(pthread_join(workers[i], NULL));
    OK(cuCtxSynchronize());
}

static void *wait_forever(void *unused)
{
    static const int never_set;
    const int *flag = &never_set;
    CUfunction mixed;

    OK(cuCtxSetCurrent(context));
    OK(cuModuleGetFunction(&mixed, module, "mixed"));
    OK(cuLaunchKernel(mixed, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&flag, &flag, &flag, &flag}, NULL));
    pthread_barrier_wait(&all_started);
    OK(cuStreamSynchronize(stream));
    return unused;
}

SCENARIO(endless_work_beside_a_hang)
{
    pthread_t hung;

    setenv("STANDIN_WAITING_KERNEL", "mixed", true);
    set_up();
    pthread_barrier_init(&all_started, NULL, 2);
    OK(pthread_create(&hung, NULL, wait_forever, NULL));
    pthread_barrier_wait(&all_started);
    usleep(200000);
    for (int i = 0; i < LONG_RUN_ROUNDS; i++)
        clear_a_byte();
    _exit(0);
}
