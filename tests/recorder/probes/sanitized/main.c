/* Built with each sanitizer. Several threads use CUDA correctly; an argument then asks for a bug. */
#include <cuda.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    THREADS = 4,
    ROUNDS = 4000
};

static CUcontext context;
static CUfunction kernel;
static void *volatile block;

#ifdef OWN_OPTIONS
const char *__asan_default_options(void) // NOLINT(bugprone-reserved-identifier)
{
    return OWN_OPTIONS;
}
#endif

static void *work(void *unused)
{
    CUdeviceptr memory = 0;
    void *parameters[] = {&memory, &memory, &memory, &memory};

    cuCtxSetCurrent(context);
    for (int i = 0; i < ROUNDS; i++)
        if (cuMemAlloc(&memory, 1) || cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, parameters, NULL) ||
            cuMemFree(memory))
            abort();
    return unused;
}

static void *leak(void *unused)
{
    block = malloc(1);
    block = NULL;
    return unused;
}

static void run_threads(void *(*function)(void *))
{
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, function, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    const char *bug = argc > 1 ? argv[1] : "";
    CUmodule module;

    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
        cuModuleLoad(&module, getenv("PROBE_KERNEL_IMAGE")) || cuModuleGetFunction(&kernel, module, "mixed"))
        abort();
    run_threads(work);
    if (strcmp(bug, "leak") == 0)
        run_threads(leak);
    /* The recorder hooks this function too. */
    block = calloc(1, 1);
    return strcmp(bug, "overflow") == 0 && write(STDOUT_FILENO, block, 2) < 0;
}
