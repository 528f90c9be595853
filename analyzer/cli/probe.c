#include "analyzer/cli/probe.h"

#include "analyzer/cli/recorder.h"
#include "analyzer/cli/search.h"
#include "analyzer/cli/subprocess.h"
#include "analyzer/read/results.h"
#include "analyzer/read/trace.h"

#include <cuda.h>
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Calls the driver, and is true if that succeeds. */
#define ASK(driver, function, ...)                                                                           \
    ({                                                                                                       \
        __typeof__(function) *found = entry_point(driver, #function);                                        \
        found &&succeeded(#function, found(__VA_ARGS__));                                                    \
    })

static void *entry_point(void *driver, const char *name)
{
    printf("step: %s\n", name);

    void *found = dlsym(driver, name);
    if (!found)
        printf("problem: the driver has no %s\n", name);
    return found;
}

static bool succeeded(const char *name, CUresult result)
{
    if (result)
        printf("problem: %s fails with %s\n", name, result_name(result, false));
    return !result;
}

static bool print_gpu(void *driver, int ordinal)
{
    CUdevice device;
    int major, minor;
    char name[256] = "";

    if (!ASK(driver, cuDeviceGet, &device, ordinal) ||
        !ASK(driver, cuDeviceGetName, name, sizeof name - 1, device) ||
        !ASK(driver, cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device) ||
        !ASK(driver, cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device))
        return false;
    printf("gpu: %s (sm_%d%d)\n", name, major, minor);
    return true;
}

static void print_answers(void *driver)
{
    int version, count;

    if (!ASK(driver, cuDriverGetVersion, &version))
        return;
    printf("version: %d\n", version);
    if (ASK(driver, cuInit, 0) && ASK(driver, cuDeviceGetCount, &count))
        for (int i = 0; i < count && print_gpu(driver, i); i++)
            continue;
}

static int print_tool(struct dl_phdr_info *library, size_t size G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    if (g_str_has_prefix(basename(library->dlpi_name), "libcupti.so"))
        printf("cupti: %s\n", library->dlpi_name);
    if (g_str_has_prefix(basename(library->dlpi_name), "libsanitizer-public.so"))
        printf("sanitizer: %s\n", library->dlpi_name);
    return 0;
}

void probe_print(void)
{
    struct link_map *loaded;

    setlinebuf(stdout);
    puts("step: dlopen");

    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver || dlinfo(driver, RTLD_DI_LINKMAP, &loaded) != 0) {
        printf("problem: %s\n", dlerror());
        return;
    }
    printf("driver: %s\n", loaded->l_name);
    print_answers(driver);
    dl_iterate_phdr(print_tool, NULL);
    puts("step: exit");
}

static GPtrArray *values_of(char **lines, const char *key)
{
    GPtrArray *values = g_ptr_array_new_with_free_func(g_free);

    for (; *lines; lines++)
        if (g_str_has_prefix(*lines, key))
            g_ptr_array_add(values, g_strdup(*lines + strlen(key)));
    return values;
}

static char *last_value_of(char **lines, const char *key)
{
    g_autoptr(GPtrArray) values = values_of(lines, key);

    return values->len ? g_ptr_array_steal_index(values, values->len - 1) : NULL;
}

static struct probe *probe_with(char **environment, unsigned seconds)
{
    static const char *const arguments[] = {"/proc/self/exe", "doctor", "--probe", NULL};
    g_autofree char *failure = NULL;
    g_auto(GStrv) lines = run_subprocess(arguments, environment, seconds, &failure);
    g_autofree char *version = last_value_of(lines, "version: "), *step = last_value_of(lines, "step: ");
    struct probe *probe = g_new(struct probe, 1);

    *probe = (struct probe){
        .driver = last_value_of(lines, "driver: "),
        .cupti = last_value_of(lines, "cupti: "),
        .sanitizer = last_value_of(lines, "sanitizer: "),
        .version = version ? strtoul(version, NULL, 10) : 0,
        .gpus = values_of(lines, "gpu: "),
        .problem = failure ? g_strdup_printf("a test process %s in %s", failure, step ? step : "start-up")
                           : last_value_of(lines, "problem: "),
    };
    return probe;
}

static void learn_from_trace(struct probe *probe, const char *path)
{
    struct trace *trace = trace_open(path, NULL);

    if (!trace)
        return;
    probe->measured = trace_facts(trace)->header.flags & TRACE_FILE_MEASURING;
    for (const struct call *call; (call = trace_next(trace));) {
        probe->recorded = true;
        probe->had_callbacks |= !!(call->head.flags & TRACE_CALL_CALLBACKS);
    }
    trace_close(trace);
}

struct probe *probe_run(const char *recorder, bool exact, unsigned seconds)
{
    if (!recorder)
        return probe_with(NULL, seconds);

    g_autoptr(GError) error = NULL;
    g_autofree char *folder = g_dir_make_tmp("cudatrace.XXXXXX", &error);
    if (!folder)
        return g_memdup2(&(struct probe){.gpus = g_ptr_array_new(), .problem = g_strdup(error->message)},
                         sizeof(struct probe));

    g_auto(GStrv) environment = recorder_preload(g_get_environ(), recorder);
    environment = g_environ_setenv(environment, "CUDATRACE_DIR", folder, true);
    environment = g_environ_setenv(environment, "CUDATRACE_EXACT", exact ? "1" : "0", true);

    struct probe *probe = probe_with(environment, seconds);
    g_autoptr(GPtrArray) traces = g_ptr_array_new_with_free_func(g_free);
    find_traces(folder, traces);
    for (guint i = 0; i < traces->len; i++) {
        learn_from_trace(probe, traces->pdata[i]);
        unlink(traces->pdata[i]);
    }
    rmdir(folder);
    return probe;
}

void probe_free(struct probe *probe)
{
    g_free(probe->driver);
    g_free(probe->cupti);
    g_free(probe->sanitizer);
    g_free(probe->problem);
    g_ptr_array_unref(probe->gpus);
    g_free(probe);
}
