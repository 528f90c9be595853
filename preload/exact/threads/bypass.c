#include "preload/exact/threads/bypass.h"

#include "preload/exact/threads/real.h"
#include "preload/ring/ring.h"
#include "preload/util/loader.h"

enum {
    FIRST_STAMP = 64, /* a shorter program would gain nothing */
    LOADERS_SLOTS = 3 /* they come first in each table */
};

#define WATCH(symbol, effect) extern const char entry_##symbol[] __attribute__((visibility("hidden")));
#include "preload/exact/threads/functions.def"

static const struct {
    const void *entry;
    libc_function **next;
} detours[] = {
#define WATCH(symbol, effect) {entry_##symbol, &next_##symbol},
#include "preload/exact/threads/functions.def"
};

struct slots {
    const void **first, **end;
};

static struct slots slots_of(const struct module *module)
{
    const ElfW(Phdr) *segment = module_segment(module, PT_DYNAMIC);
    const void **table = NULL;
    size_t count = 0;

    for (const ElfW(Dyn) *tag = segment ? (const void *)(module->bias + segment->p_vaddr) : NULL;
         tag && tag->d_tag != DT_NULL; tag++) {
        if (tag->d_tag == DT_PLTGOT)
            table = (const void **)tag->d_un.d_ptr;
        if (tag->d_tag == DT_PLTRELSZ)
            count = tag->d_un.d_val / sizeof(ElfW(Rela));
    }
    return table ? (struct slots){table + LOADERS_SLOTS, table + LOADERS_SLOTS + count} : (struct slots){0};
}

/* As they are in a module that allows lazy binding. Any other has them made read-only, and is left alone. */
static bool stay_writable(const struct module *module, struct slots slots)
{
    uintptr_t first = (uintptr_t)slots.first - module->bias, end = (uintptr_t)slots.end - module->bias;
    bool are_writable = false;

    for (const ElfW(Phdr) *at = module->headers; at < module->headers + module->header_count; at++) {
        if (at->p_type == PT_GNU_RELRO && at->p_vaddr < end && first < at->p_vaddr + at->p_memsz)
            return false;
        if (at->p_type == PT_LOAD && at->p_vaddr <= first && end <= at->p_vaddr + at->p_memsz)
            are_writable = at->p_flags & PF_W;
    }
    return are_writable;
}

/* Going by the slot's value keeps the loader's choice of version, and the turn of any other preloaded
 * library. */
static void redirect(const void **slot)
{
    const void *bound = load_relaxed(slot);

    for (size_t i = 0; is_recorder_code(bound) && i < ARRAY_SIZE(detours); i++) {
        const void *next = (const void *)load_relaxed(detours[i].next);

        /* Another library's constructor may use CUDA before the recorder's has found the real functions. */
        if (bound == detours[i].entry && !is_recorder_code(next))
            __atomic_compare_exchange_n(slot, &bound, next, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    }
}

static void redirect_module(const struct module *module)
{
    struct slots slots = slots_of(module);

    if (stay_writable(module, slots))
        for (const void **slot = slots.first; slot < slots.end; slot++)
            redirect(slot);
}

void bypass_entries(void)
{
    static uint64_t due = FIRST_STAMP;
    uint64_t stamp = ring_last_stamp();

    if (likely(stamp < load_relaxed(&due)))
        return;
    store_relaxed(&due, 2 * stamp);
    for_each_module(redirect_module);
}
