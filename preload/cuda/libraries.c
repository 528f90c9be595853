#include "preload/cuda/libraries.h"

#include "preload/cuda/driver.h"
#include "preload/state/define.h"
#include "preload/util/loader.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct runtime {
    uintptr_t start, end;
    int newest_version;
    bool described, asked;
    struct runtime *next;
};

/* Only grows, so it is read without a lock. */
static struct runtime *runtimes;

static struct runtime *runtime_at(uintptr_t address)
{
    struct runtime *runtime = load_acquire(&runtimes);

    while (runtime && (address < runtime->start || address >= runtime->end))
        runtime = runtime->next;
    return runtime;
}

static struct runtime *add_runtime(uintptr_t address)
{
    struct module module;
    struct runtime *runtime = module_at(address, &module) ? malloc(sizeof *runtime) : NULL;

    if (!runtime)
        return NULL;
    *runtime = (struct runtime){.start = module.start, .end = module.end, .next = load_relaxed(&runtimes)};
    while (!__atomic_compare_exchange_n(&runtimes, &runtime->next, runtime, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    return runtime;
}

/* A runtime gives itself away by asking the resolver for the resolver. */
void libraries_note_lookup(uintptr_t caller, const char *name, int version)
{
    struct runtime *runtime = runtime_at(caller);

    if (!runtime && strcmp(name, "cuGetProcAddress") == 0)
        runtime = add_runtime(caller);
    if (runtime && version > load_relaxed(&runtime->newest_version))
        store_relaxed(&runtime->newest_version, version);
}

bool libraries_is_runtime(uintptr_t address)
{
    return runtime_at(address);
}

static void describe(enum trace_library_kind kind, int version, uintptr_t address)
{
    struct module module;
    char *path = module_at(address, &module) ? malloc(PATH_MAX) : NULL;

    if (!path)
        return;
    module_path(&module, path);
    define_library(kind, version, path);
    free(path);
}

void libraries_describe(void)
{
    int version;

    if (driver_answers(cuDriverGetVersion, &version))
        describe(TRACE_LIBRARY_DRIVER, version, (uintptr_t)driver()->cuDriverGetVersion);
    for (struct runtime *runtime = load_acquire(&runtimes); runtime; runtime = runtime->next)
        if (!__atomic_exchange_n(&runtime->described, true, __ATOMIC_RELAXED))
            describe(TRACE_LIBRARY_RUNTIME_CLIENT, load_relaxed(&runtime->newest_version), runtime->start);
}

void libraries_describe_runtime(const void *function)
{
    struct runtime *runtime = runtime_at((uintptr_t)function);
    struct module module;
    int version;

    if (!runtime || load_relaxed(&runtime->asked))
        return;
    store_relaxed(&runtime->asked, true);

    int (*get_version)(int *) =
        module_at(runtime->start, &module) ? module_symbol(&module, "cudaRuntimeGetVersion") : NULL;
    if (get_version && get_version(&version) == 0)
        describe(TRACE_LIBRARY_RUNTIME, version, runtime->start);
}
