/*
 * AddressSanitizer's shared runtime refuses to start unless it is the first library, in case an
 * earlier one takes its calls away. The recorder passes every call on, so it stays out of that list.
 * An option would do too, but not in a program that has default options of its own.
 */
#include "preload/util/loader.h"

#include <dlfcn.h>

typedef int module_visitor(struct dl_phdr_info *info, size_t size, void *data);

struct visit {
    module_visitor *visitor;
    void *data;
};

static bool has_started;

static __typeof__(dl_iterate_phdr) *real_iterate(void)
{
    static __typeof__(dl_iterate_phdr) *cached;
    __typeof__(dl_iterate_phdr) *found = load_relaxed(&cached);

    if (unlikely(!found)) {
        found = (__typeof__(found))real_dlsym()(RTLD_NEXT, "dl_iterate_phdr");
        store_relaxed(&cached, found);
    }
    return found;
}

/* The sanitizer starts before this runs. A first use may come in a signal handler, where dlsym is not safe.
 */
__attribute__((constructor)) static void note_start(void)
{
    real_iterate();
    store_relaxed(&has_started, true);
}

static bool is_in_asan(const void *address)
{
    Dl_info library;

    return dladdr(address, &library) && library.dli_fname &&
           (has_prefix(library.dli_fname, "libasan.so") || has_prefix(library.dli_fname, "libclang_rt.asan"));
}

static int visit_others(struct dl_phdr_info *info, size_t size, void *data)
{
    const struct visit *visit = data;

    return is_recorder_code(info->dlpi_phdr) ? 0 : visit->visitor(info, size, visit->data);
}

__attribute__((visibility("default"))) int dl_iterate_phdr(module_visitor *visitor, void *data)
{
    if (unlikely(!load_relaxed(&has_started)) && is_in_asan(visitor))
        return real_iterate()(visit_others, &(struct visit){visitor, data});
    return real_iterate()(visitor, data);
}
