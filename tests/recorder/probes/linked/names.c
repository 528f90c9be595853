/* Names from pthreads and NVTX. Each memset is announced as "named THREAD|STREAM|RANGE/RANGE". */
#include "tests/recorder/probes/linked/fixture.h"
#include "tests/recorder/probes/linked/volume.h"

#include <dlfcn.h>
#include <errno.h>
#include <nvtx3/nvToolsExtCuda.h>
#include <nvtx3/nvToolsExtCudaRt.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define TOOL_VARIABLE "NVTX_INJECTION64_PATH"

static sem_t go, done;

static void clear_as(const char *names)
{
    OK(cuMemsetD8Async(first, 0, 1, stream));
    printf("named %s\n", names);
}

static nvtxEventAttributes_t *event_with(nvtxMessageType_t type, const void *message)
{
    static nvtxEventAttributes_t attributes = {.version = NVTX_VERSION, .size = sizeof attributes};

    attributes.messageType = type;
    attributes.message.ascii = message;
    return &attributes;
}

static void *clear_when_told(void *names)
{
    for (const char **next = names; *next; next++) {
        OK(sem_wait(&go));
        OK(cuCtxSetCurrent(context));
        clear_as(*next);
        OK(sem_post(&done));
    }
    return NULL;
}

static pthread_t start_worker(const char **names)
{
    pthread_t thread;

    OK(sem_init(&go, 0, 0) || sem_init(&done, 0, 0));
    OK(pthread_create(&thread, NULL, clear_when_told, names));
    return thread;
}

static void let_worker_clear(void)
{
    OK(sem_post(&go) || sem_wait(&done));
}

SCENARIO(threads_named_before_cuda)
{
    pthread_t worker = start_worker((const char *[]){"loader||", NULL});

    OK(pthread_setname_np(worker, "loader"));
    OK(prctl(PR_SET_NAME, "same") || prctl(PR_SET_NAME, "other") || prctl(PR_SET_NAME, "same"));
    set_up();
    clear_as("same||");
    let_worker_clear();
    OK(pthread_join(worker, NULL));
}

SCENARIO(threads_named_later)
{
    set_up();
    OK(pthread_setname_np(pthread_self(), "main"));

    pthread_t worker = start_worker((const char *[]){"late||", "late||", "renamed||", NULL});
    let_worker_clear();
    OK(pthread_setname_np(worker, "late"));
    let_worker_clear();
    OK(pthread_setname_np(worker, "renamed"));
    let_worker_clear();
    OK(pthread_join(worker, NULL));

    /* It inherits the kernel's name, which the program never gave it. */
    worker = start_worker((const char *[]){"||", NULL});
    let_worker_clear();
    OK(pthread_join(worker, NULL));

    REQUIRE(pthread_setname_np(pthread_self(), "far too long for the kernel") == ERANGE);
    REQUIRE(prctl(PR_SET_NAME, NULL) == -1 && errno == EFAULT);
    clear_as("main||");
    OK(prctl(PR_SET_NAME, "far too long for the kernel"));
    clear_as("far too long fo||");
}

SCENARIO(objects_named_by_nvtx)
{
    nvtxResourceAttributes_t resource = {.version = NVTX_VERSION,
                                         .size = sizeof resource,
                                         .identifierType = NVTX_RESOURCE_TYPE_CUDA_STREAM,
                                         .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                         .message.ascii = "resource"};

    nvtxNameOsThreadA(gettid(), "longer than the kernel allows");
    set_up();
    nvtxNameCuStreamA(stream, "a");
    clear_as("longer than the kernel allows|a|");
    nvtxNameOsThreadW(pthread_self(), L"w\u00e9\u20ac\U0001F600");
    nvtxNameCuStreamW(stream, L"b");
    clear_as("w\u00e9\u20ac\U0001F600|b|");
    nvtxNameOsThreadA(gettid(), NULL);
    nvtxNameCudaStreamA(stream, "c");
    clear_as("|c|");
    nvtxNameCudaStreamW(stream, L"d");
    clear_as("|d|");
    resource.identifier.pValue = stream;
    nvtxDomainResourceDestroy(nvtxDomainResourceCreate(NULL, &resource));
    clear_as("|resource|");
    OK(cuStreamDestroy(stream) || cuStreamCreate(&stream, 0));
    clear_as("||");
}

SCENARIO(pushed_ranges)
{
    errno = EDOM;
    REQUIRE(nvtxRangePop() < 0);
    REQUIRE(nvtxRangePushA("a") == 0 && errno == EDOM && !dlerror());
    set_up();
    REQUIRE(nvtxRangePushW(L"b") == 1);
    REQUIRE(nvtxRangePushEx(event_with(NVTX_MESSAGE_TYPE_UNICODE, L"c")) == 2);
    REQUIRE(nvtxRangePushA(NULL) == 3 && nvtxRangePushEx(NULL) == 4);
    REQUIRE(nvtxRangePushEx(event_with(NVTX_MESSAGE_TYPE_REGISTERED, (void *)1)) == 5);
    clear_as("||a/b/c");
    for (int depth = 5; depth > 0; depth--)
        REQUIRE(nvtxRangePop() == depth);
    clear_as("||a");
    REQUIRE(nvtxRangePop() == 0);
    clear_as("||");
}

SCENARIO(ranges_in_domains)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("mine");

    REQUIRE(domain && domain == nvtxDomainCreateW(L"mine") && domain != nvtxDomainCreateA("yours"));
    set_up();
    OK(nvtxDomainRangePushEx(
        domain, event_with(NVTX_MESSAGE_TYPE_REGISTERED, nvtxDomainRegisterStringA(domain, "a"))));
    OK(nvtxRangePushA("b"));
    clear_as("||a/b");
    OK(nvtxDomainRangePop(domain));
    clear_as("||b");

    nvtxRangeId_t id = nvtxDomainRangeStartEx(
        domain, event_with(NVTX_MESSAGE_TYPE_REGISTERED, nvtxDomainRegisterStringW(domain, L"c")));
    OK(nvtxDomainRangePop(NULL));
    clear_as("||c");
    nvtxDomainRangeEnd(domain, id);
    clear_as("||");
}

static void *end_range(void *id)
{
    OK(cuCtxSetCurrent(context));
    clear_as("||");
    nvtxRangeEnd(*(nvtxRangeId_t *)id);
    nvtxRangeStartA("never ended");
    return NULL;
}

SCENARIO(started_ranges)
{
    nvtxRangeId_t a = nvtxRangeStartA("a"), b = nvtxRangeStartW(L"b");
    nvtxRangeId_t c = nvtxRangeStartEx(event_with(NVTX_MESSAGE_TYPE_ASCII, "c"));

    set_up();
    clear_as("||a/b/c");
    nvtxRangeEnd(a);
    nvtxRangeEnd(a);
    nvtxRangeEnd(0);
    clear_as("||b/c");
    run_in_thread(end_range, &c);
    clear_as("||b");
    nvtxRangeEnd(b);
    for (int i = 0; i < LONG_RUN_ROUNDS; i++)
        nvtxRangeStartA(NULL);
    nvtxRangeStartA("after many that leak");
    clear_as("||after many that leak");
}

#define TEN(text) text text text text text text text text text text

SCENARIO(long_and_deep_ranges)
{
    set_up();
    nvtxRangePushA(TEN(TEN("\u20ac")));
    clear_as("||" TEN("\u20ac\u20ac\u20ac") "\u20ac");
    nvtxRangePop();
    nvtxRangePushA("outer");
    for (int depth = 1; depth < 5; depth++)
        nvtxRangePushA(TEN("123456789"));
    nvtxRangePushA("inner");
    clear_as("||outer/.../" TEN("123456789") "/" TEN("123456789") "/inner");
    for (int depth = 6; depth < 1000; depth++)
        REQUIRE(nvtxRangePushA(NULL) == depth);
    for (int depth = 999; depth > 0; depth--)
        REQUIRE(nvtxRangePop() == depth);
    clear_as("||outer");
}

SCENARIO(endless_names)
{
    char name[32];
    CUstream passing;

    OK(pthread_setname_np(pthread_self(), "main"));
    set_up();
    nvtxNameCuStreamA(stream, "lasting");
    nvtxRangePushA("train");
    for (int i = 1; i <= LONG_RUN_ROUNDS; i++) {
        snprintf(name, sizeof name, "step %d", i);
        nvtxRangePushEx(event_with(NVTX_MESSAGE_TYPE_REGISTERED, nvtxDomainRegisterStringA(NULL, name)));
        OK(cuStreamCreate(&passing, 0));
        nvtxNameCuStreamA(passing, name);
        OK(cuStreamDestroy(passing));
        if (i < LONG_RUN_ROUNDS)
            nvtxRangePop();
    }
    clear_as("main|lasting|train/step 40000");
}

SCENARIO(names_without_cuda)
{
    OK(pthread_setname_np(pthread_self(), "main"));
    nvtxNameOsThreadA(gettid(), "main");
    OK(nvtxRangePushA("a"));
    for (char **variable = environ; *variable; variable++)
        REQUIRE(!strstr(*variable, TOOL_VARIABLE));
}

SCENARIO(without_kernels)
{
    OK(cuInit(0));
}

SCENARIO(nvtx_left_alone)
{
    set_up();
    printf("pushed %d\n", nvtxRangePushA("a"));
    clear_as("||");
}

SCENARIO(guarded_copy_in_a_range)
{
    set_up();
    nvtxRangePushA(TEN("123456789"));
    OK(cuMemcpyDtoHAsync(pinned, first, BUFFER_SIZE, stream));
    *(volatile char *)pinned = 1;
}
