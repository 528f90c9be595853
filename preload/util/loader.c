#include "preload/util/loader.h"

#include "preload/util/routine.h"
#include "trace/nvidia.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct search {
    uintptr_t address;
    const char *prefix;
    size_t skip;
    struct module *found;
};

static uint32_t epoch;

static struct module describe(const struct dl_phdr_info *info)
{
    struct module module = {.start = UINTPTR_MAX,
                            .bias = info->dlpi_addr,
                            .name = info->dlpi_name,
                            .headers = info->dlpi_phdr,
                            .header_count = info->dlpi_phnum};

    for (size_t i = 0; i < module.header_count; i++) {
        uintptr_t start = module.bias + module.headers[i].p_vaddr;

        if (module.headers[i].p_type != PT_LOAD)
            continue;
        if (start < module.start)
            module.start = start;
        if (start + module.headers[i].p_memsz > module.end)
            module.end = start + module.headers[i].p_memsz;
    }
    return module;
}

bool has_prefix(const char *path, const char *prefix)
{
    return strncmp(basename(path), prefix, strlen(prefix)) == 0;
}

static int visit_module(struct dl_phdr_info *info, size_t size, void *data)
{
    struct search *search = data;

    (void)size;
    *search->found = describe(info);
    if (!search->prefix)
        return module_holds(search->found, search->address);
    return has_prefix(info->dlpi_name, search->prefix) && search->skip-- == 0;
}

bool module_at(uintptr_t address, struct module *module)
{
    return dl_iterate_phdr(visit_module, &(struct search){.address = address, .found = module});
}

static bool nth_module_named(const char *prefix, size_t skip, struct module *module)
{
    return dl_iterate_phdr(visit_module, &(struct search){.prefix = prefix, .skip = skip, .found = module});
}

bool module_named(const char *prefix, struct module *module)
{
    return nth_module_named(prefix, 0, module);
}

static int visit_each(struct dl_phdr_info *info, size_t size, void *visit)
{
    struct module module = describe(info);

    (void)size;
    ((void (*)(const struct module *))visit)(&module);
    return 0;
}

void for_each_module(void (*visit)(const struct module *module))
{
    dl_iterate_phdr(visit_each, (void *)visit);
}

const ElfW(Phdr) * module_segment(const struct module *module, ElfW(Word) type)
{
    for (size_t i = 0; i < module->header_count; i++)
        if (module->headers[i].p_type == type)
            return &module->headers[i];
    return NULL;
}

void module_path(const struct module *module, char *path)
{
    if (!realpath(*module->name ? module->name : "/proc/self/exe", path))
        snprintf(path, PATH_MAX, "%s", *module->name ? module->name : program_invocation_name);
}

/* Code lies between the ELF header and any variable. Naming __etext would export it. */
bool is_recorder_code(const void *address)
{
    extern const char __ehdr_start[] __attribute__((visibility("hidden")));

    return (uintptr_t)address >= (uintptr_t)__ehdr_start && (uintptr_t)address < (uintptr_t)&epoch;
}

bool is_nvidias_code(uintptr_t address)
{
    static const char *const prefixes[] = {NVIDIA_LIBRARIES};
    struct module module;

    if (!module_at(address, &module))
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
        if (has_prefix(module.name, prefixes[i]))
            return true;
    return false;
}

dlsym_function *real_dlsym(void)
{
    static dlsym_function *cached;
    dlsym_function *found = load_relaxed(&cached);

    if (unlikely(!found)) {
        found = (dlsym_function *)dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
        store_relaxed(&cached, found);
    }
    return found;
}

static int real_dlclose(void *handle)
{
    static int (*cached)(void *);
    int (*found)(void *) = load_relaxed(&cached);

    if (!found) {
        found = (int (*)(void *))real_dlsym()(RTLD_NEXT, "dlclose");
        store_relaxed(&cached, found);
    }
    return found(handle);
}

/* A miss must not leave an error for the program's next dlerror. */
static void *quiet_symbol(void *handle, const char *name)
{
    void *symbol = real_dlsym()(handle, name);

    if (!symbol)
        dlerror();
    return is_recorder_code(symbol) ? NULL : symbol;
}

void *module_symbol(const struct module *module, const char *name)
{
    void *handle = dlopen(*module->name ? module->name : NULL, RTLD_LAZY | RTLD_NOLOAD);

    if (!handle) {
        dlerror();
        return NULL;
    }

    void *symbol = quiet_symbol(handle, name);
    real_dlclose(handle);
    return symbol;
}

static bool is_one_of_several_versions(const void *symbol)
{
    static const char *const versioned[] = {"libcudart", "libcupti", "libcublas", "libcudnn", "libnccl"};
    struct module module;

    if (!module_at((uintptr_t)symbol, &module))
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(versioned); i++)
        if (has_prefix(module.name, versioned[i]))
            return nth_module_named(versioned[i], 1, &module);
    return false;
}

static bool was_loaded_before(uintptr_t address, const void *other)
{
    struct module module;

    for (size_t i = 0; nth_module_named("", i, &module) && !module_holds(&module, (uintptr_t)other); i++)
        if (module_holds(&module, address))
            return true;
    return false;
}

/*
 * A wheel may bring a renamed copy of a library, such as libcublas-1a2b3c.so.12.4.5, whose symbols keep the
 * version libcublas.so.12. If the global scope has that version, the caller's other symbols are bound there.
 */
static void *global_twin(const char *name, const void *own, void *global)
{
    struct module module;

    /* Its symbols have no versions. */
    if (module_at((uintptr_t)global, &module) && has_prefix(module.name, "libnccl"))
        return global;

    const char *file = module_at((uintptr_t)own, &module) ? basename(module.name) : "";
    const char *suffix = strstr(file, ".so.");
    char version[NAME_MAX + 1];

    if (!suffix)
        return NULL;
    snprintf(version, sizeof version, "%.*s%s", (int)strcspn(file, "-."), file, suffix);
    for (; strstr(version, ".so."); *strrchr(version, '.') = '\0') {
        void *twin = dlvsym(RTLD_NEXT, name, version);

        if (twin)
            return twin;
        dlerror();
    }
    return NULL;
}

/*
 * The global scope comes first, so that other preloaded libraries keep their turn. NVIDIA's
 * versioned libraries are the exception: a caller built for CUDA 12 must not land in CUDA 13.
 * Opening the caller is the last resort, since during its destructors that reruns its constructors.
 */
void *symbol_for_caller(const char *name, uintptr_t caller)
{
    void *global = quiet_symbol(RTLD_NEXT, name);
    struct module module;

    if (global && !is_one_of_several_versions(global))
        return global;

    void *own = module_at(caller, &module) && *module.name ? module_symbol(&module, name) : NULL;
    if (!own || !global || own == global)
        return own ? own : global;
    /* Python binds an extension as it loads it, so a library that comes later has no say. */
    if (was_loaded_before(caller, global) && was_loaded_before((uintptr_t)own, global))
        return own;

    void *twin = global_twin(name, own, global);
    return twin ? twin : own;
}

void *symbol_anywhere(const char *name)
{
    struct module module;

    for (size_t i = 0; nth_module_named("", i, &module); i++) {
        void *symbol = module_symbol(&module, name);

        if (symbol)
            return symbol;
    }
    return NULL;
}

uint32_t loader_epoch(void)
{
    return load_acquire(&epoch);
}

static int read_unload_count(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)size;
    *(uint32_t *)count = info->dlpi_subs;
    return 1;
}

__attribute__((visibility("default"))) int dlclose(void *handle)
{
    int result = real_dlclose(handle);
    uint32_t unloads = 0;

    dl_iterate_phdr(read_unload_count, &unloads);
    if (__atomic_exchange_n(&epoch, unloads, __ATOMIC_RELEASE) != unloads)
        routine_interrupt();
    return result;
}
