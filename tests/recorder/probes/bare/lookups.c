/* Scenarios for a program that is not linked with CUDA. */
#include "tests/recorder/probes/libraries/plugin.h"
#include "tests/recorder/probes/probe.h"
#include "tests/standin/future.h"

#include <cudaTypedefs.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <string.h>

#undef cuGetProcAddress

static void *driver;

static void start_by_dlsym(void)
{
    CUcontext context;

    driver = open_library("libcuda.so.1", RTLD_LOCAL);
    TRACED(FIND(driver, cuInit)(0), "cuInit init");
    TRACED(FIND(driver, cuDevicePrimaryCtxRetain)(&context, 0),
           "cuDevicePrimaryCtxRetain primary-retain object=context device=0");
    TRACED(FIND(driver, cuCtxSetCurrent)(context), "cuCtxSetCurrent context-select object=context");
    NAME(context);
}

SCENARIO(by_dlsym)
{
    start_by_dlsym();

    PFN_cuStreamSynchronize_v7000_ptsz per_thread = find_symbol(driver, "cuStreamSynchronize_ptsz");
    TRACED(FIND(driver, cuStreamSynchronize)(NULL), "cuStreamSynchronize async stream-sync");
    TRACED(per_thread(NULL), "cuStreamSynchronize_ptsz async per-thread stream-sync");
    REQUIRE(per_thread == find_symbol(driver, "cuStreamSynchronize_ptsz"));
    REQUIRE(!dlsym(driver, "cuGraphicsMapResources") && strstr(dlerror(), "cuGraphicsMapResources"));
}

typedef void *resolver(const char *name, int version, cuuint64_t flags);

static void *resolve_v1(const char *name, int version, cuuint64_t flags)
{
    PFN_cuGetProcAddress_v11030 get_address = find_symbol(driver, "cuGetProcAddress");
    void *function = NULL;
    CUresult result = get_address(name, &function, version, flags);

    REQUIRE(result == (function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND));
    return function;
}

/* As a runtime does: it first asks the resolver for the resolver. */
static void *resolve_v2(const char *name, int version, cuuint64_t flags)
{
    PFN_cuGetProcAddress_v12000 get_address = find_symbol(driver, "cuGetProcAddress_v2");
    CUdriverProcAddressQueryResult outcome;
    void *function = NULL;

    OK(get_address("cuGetProcAddress", (void **)&get_address, 12000, 0, NULL));
    OK(get_address(name, &function, version, flags, &outcome));
    REQUIRE((outcome == CU_GET_PROC_ADDRESS_SUCCESS) == (function != NULL));
    return function;
}

static void call_resolved(resolver *resolve)
{
    start_by_dlsym();

    PFN_cuStreamSynchronize_v2000 unflagged = resolve("cuStreamSynchronize", 13000, 0);
    PFN_cuStreamSynchronize_v2000 legacy =
        resolve("cuStreamSynchronize", 2000, CU_GET_PROC_ADDRESS_LEGACY_STREAM);
    PFN_cuStreamSynchronize_v2000 per_thread =
        resolve("cuStreamSynchronize", 7000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    TRACED(unflagged(NULL), "cuStreamSynchronize async stream-sync");
    TRACED(legacy(NULL), "cuStreamSynchronize async stream-sync");
    TRACED(per_thread(NULL), "cuStreamSynchronize_ptsz async per-thread stream-sync");

    PFN_cuCtxSynchronize_v2000 older = resolve("cuCtxSynchronize", 12080, 0);
    PFN_cuCtxSynchronize_v13000 newer =
        resolve("cuCtxSynchronize", 13000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    TRACED(older(), "cuCtxSynchronize context-sync");
    TRACED(newer(NULL), "cuCtxSynchronize_v2 context-sync");

    REQUIRE(!resolve("cuGraphicsMapResources", 13000, 0));
    REQUIRE(resolve("cuDeviceGetName", 13000, 0) == find_symbol(driver, "cuDeviceGetName"));
}

SCENARIO(by_resolver_v1)
{
    call_resolved(resolve_v1);
}

SCENARIO(by_resolver_v2)
{
    call_resolved(resolve_v2);
}

SCENARIO(newer_entry_points)
{
    CUdeviceptr address = 0;

    start_by_dlsym();

    __typeof__(&cuStreamFutureWait) future_wait = resolve_v2("cuStreamFutureWait", FUTURE_VERSION, 0);
    __typeof__(&cuMemAlloc_v3) allocate = resolve_v2("cuMemAlloc", FUTURE_VERSION, 0);
    PFN_cuStreamSynchronize_v2000 unchanged = resolve_v2("cuStreamSynchronize", FUTURE_VERSION, 0);
    TRACED(future_wait(NULL, 1, 2, 3, 4, 5, 6, 7), "cuStreamFutureWait no-result unmodelled");
    REQUIRE(future_wait(NULL, 1, 2, 3, 4, 5, 6, 0) == CUDA_ERROR_INVALID_VALUE);
    expect("cuStreamFutureWait no-result unmodelled");
    TRACED(allocate(256, 0, &address), "cuMemAlloc no-result unmodelled");
    REQUIRE(address);
    TRACED(unchanged(NULL), "cuStreamSynchronize async stream-sync");
}

SCENARIO(idle) {}

SCENARIO(without_cuda)
{
    void *scopes[] = {RTLD_DEFAULT, RTLD_NEXT, open_library(NULL, RTLD_LOCAL)};
    const char *names[] = {"cuInit", "cudaMalloc", "cuGetProcAddress_v2", "cuptiSubscribe"};

    for (size_t scope = 0; scope < sizeof scopes / sizeof *scopes; scope++) {
        REQUIRE(find_symbol(scopes[scope], "puts") == puts);
        for (size_t name = 0; name < sizeof names / sizeof *names; name++)
            REQUIRE(!dlsym(scopes[scope], names[name]) && strstr(dlerror(), names[name]));
    }
}

SCENARIO(by_global_scope)
{
    void *library = open_library("libcuda.so.1", RTLD_LOCAL);

    REQUIRE(!dlsym(RTLD_DEFAULT, "cuInit") && dlerror());
    REQUIRE(open_library("libcuda.so.1", RTLD_GLOBAL) == library);
    TRACED(FIND(RTLD_DEFAULT, cuInit)(0), "cuInit init");
    TRACED(FIND(RTLD_NEXT, cuInit)(0), "cuInit init");
    REQUIRE(!dlsym(RTLD_DEFAULT, "cuGraphicsMapResources"));
}

/* Only code in the plugin has the plugin and its runtime in scope. */
SCENARIO(scope_of_the_caller)
{
    void *plugin = open_library("plugin.so", RTLD_LOCAL);
    __typeof__(&plugin_dlsym) from_plugin = FIND(plugin, plugin_dlsym);

    REQUIRE(from_plugin(RTLD_DEFAULT, "plugin_dlsym") == from_plugin);
    REQUIRE(!from_plugin(RTLD_NEXT, "plugin_dlsym"));
    REQUIRE(from_plugin(RTLD_NEXT, "cudaGetLastError") == dlsym(plugin, "cudaGetLastError"));
    REQUIRE(from_plugin(RTLD_DEFAULT, "cudaMalloc") && from_plugin(RTLD_NEXT, "cudaMalloc"));
    REQUIRE(!dlsym(RTLD_DEFAULT, "plugin_dlsym") && !dlsym(RTLD_DEFAULT, "cudaMalloc"));
}

static void call_two_runtimes(int scope_of_newer)
{
    void *newer = open_library("plugin.so", scope_of_newer);
    void *older = open_library("older_plugin.so", RTLD_LOCAL);

    REQUIRE(FIND(newer, plugin_set_device)(5) == cudaErrorInvalidDevice);
    expect("cudaSetDevice>cuInit init");
    expect("cudaSetDevice> set-device device=5 = %d", cudaErrorInvalidDevice);
    REFUSED(FIND(older, plugin_set_device)(1), OLDER_RUNTIME_ANSWER, "cudaSetDevice> set-device device=1");
    OK(dlclose(older));
    REFUSED(FIND(newer, plugin_set_device)(6), cudaErrorInvalidDevice, "cudaSetDevice> set-device device=6");
}

SCENARIO(runtime_behind_the_hooks)
{
    start_by_dlsym();
    OK(FIND(open_library("plugin.so", RTLD_DEEPBIND), plugin_synchronize)());
}

SCENARIO(two_local_runtimes)
{
    call_two_runtimes(RTLD_LOCAL);
}

SCENARIO(local_runtime_beside_global)
{
    call_two_runtimes(RTLD_GLOBAL);
}

/* The plugin is all that holds the runtime and the driver. */
SCENARIO(reloads_cuda)
{
    for (int round = 0; round < 3; round++) {
        void *plugin = open_library("plugin.so", RTLD_LOCAL);

        OK(FIND(plugin, plugin_set_device)(0));
        OK(dlclose(plugin));
        REQUIRE(!dlopen("plugin.so", RTLD_LAZY | RTLD_NOLOAD));
    }
}
