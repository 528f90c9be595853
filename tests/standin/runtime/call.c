// What happens around every runtime call.
#include "call.h"

#include <dlfcn.h>
#include <pthread.h>

enum {
    FIRST_PER_THREAD_VERSION = 7000
};

_Thread_local const struct driver_table *standin_driver;
_Thread_local cudaError_t standin_last_error;

static struct driver_table legacy_driver, per_thread_driver;
static struct tools *tools;
static cudaError_t load_status = cudaErrorInsufficientDriver;
static _Thread_local bool loading;

static void *look_up(PFN_cuGetProcAddress_v12000 get_address, const char *name, int version, bool per_thread)
{
    void *address = NULL;
    if (per_thread && version < FIRST_PER_THREAD_VERSION)
        version = FIRST_PER_THREAD_VERSION;
    get_address(name, &address, version, per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : 0,
                NULL);
    return address;
}

static bool fill_table(struct driver_table *table, PFN_cuGetProcAddress_v12000 get_address, bool per_thread)
{
    bool complete = true;
#define LOOK_UP(name, version)                                                                               \
    table->name = look_up(get_address, #name, version, per_thread);                                          \
    complete &= table->name != NULL;
    DRIVER_FUNCTIONS(LOOK_UP)
    return complete;
}

// The same steps as NVIDIA's runtime takes, since those are what the recorder must intercept.
static cudaError_t open_driver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    PFN_cuGetProcAddress_v12000 get_address = library ? dlsym(library, "cuGetProcAddress_v2") : NULL;
    if (get_address)
        get_address = look_up(get_address, "cuGetProcAddress", 12000, false);
    if (!get_address || !fill_table(&legacy_driver, get_address, false) ||
        !fill_table(&per_thread_driver, get_address, true))
        return cudaErrorInsufficientDriver;
    const void *table = NULL;
    legacy_driver.cuGetExportTable(&table, TOOLS_TABLE_ID);
    tools = (struct tools *)table;
    return (cudaError_t)legacy_driver.cuInit(0);
}

static void load_once(void)
{
    loading = true;
    load_status = open_driver();
    loading = false;
}

cudaError_t standin_load_driver(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    standin_driver = &legacy_driver;
    // An interposed dlsym may ask for the runtime's version.
    if (loading)
        return cudaErrorInitializationError;
    pthread_once(&once, load_once);
    return load_status;
}

static void notify(struct call *call, CUpti_ApiCallbackSite site, cudaError_t *status)
{
    CUpti_CallbackData data = {
        .callbackSite = site,
        .functionName = call->name,
        .functionParams = call->parameters,
        .functionReturnValue = status,
        .correlationData = &call->correlation_data,
        .correlationId = call->correlation_id,
    };
    tools_notify(tools, CUPTI_CB_DOMAIN_RUNTIME_API, call->id, &data);
}

cudaError_t standin_enter(struct call *call)
{
    cudaError_t status = standin_load_driver();
    if (tools_enabled(tools, CUPTI_CB_DOMAIN_RUNTIME_API, call->id)) {
        call->correlation_id = ++tools->last_correlation_id;
        notify(call, CUPTI_API_ENTER, &(cudaError_t){cudaSuccess});
    }
    if (call->need == NEEDS_NOTHING)
        return cudaSuccess;
    if (status == cudaSuccess && call->need == NEEDS_CONTEXT)
        status = standin_bind_context();
    if (call->per_thread)
        standin_driver = &per_thread_driver;
    return status;
}

cudaError_t standin_leave(struct call *call, cudaError_t status)
{
    bool reads_last_error = call->id == CUPTI_RUNTIME_TRACE_CBID_cudaGetLastError_v3020;
    if (status != cudaSuccess && status != cudaErrorNotReady && !reads_last_error)
        standin_last_error = status;
    if (call->correlation_id)
        notify(call, CUPTI_API_EXIT, &status);
    return status;
}
