#include "preload/stack/unwind.h"

#include "preload/stack/cfi.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    KERNEL_SIGSET_SIZE = 8
};

struct span {
    uintptr_t start, size;
};

union cached_rule {
    struct frame_rule rule;
    uint64_t word;
};

static THREAD_LOCAL struct span own_stack;

static void find_own_stack(void)
{
    pthread_attr_t attributes;
    void *start;
    size_t size;

    own_stack.start = 1;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    if (pthread_attr_getstack(&attributes, &start, &size) == 0)
        own_stack = (struct span){(uintptr_t)start, size};
    pthread_attr_destroy(&attributes);
}

/* The kernel reads the mask before it rejects `how`, which tests a page without side effects. */
static bool page_is_readable(uintptr_t page)
{
    return page && syscall(SYS_rt_sigprocmask, -1, page, NULL, KERNEL_SIGSET_SIZE) < 0 && errno == EINVAL;
}

/* A coroutine's stack has unknown bounds, so there each new page is tested first. */
static inline bool read_word(struct span *readable, uintptr_t address, uintptr_t *word)
{
    if (unlikely(address % sizeof *word))
        return false;
    if (unlikely(address - readable->start >= readable->size)) {
        *readable = (struct span){address & -(uintptr_t)PAGE, PAGE};
        if (!page_is_readable(readable->start))
            return false;
    }
    *word = *(const uintptr_t *)address;
    return true;
}

static uint64_t learn_rule(struct cache *rules, uintptr_t pc)
{
    union cached_rule found = {.word = 0};
    struct module module;

    /* The return address of a call that never returns may belong to the next function. */
    if (module_at(pc - 1, &module))
        found.rule = cfi_rule(&module, pc - 1);
    return cache_add(rules, pc, found.word)->value;
}

static inline bool step_out(struct frame_rule rule, struct span *readable, struct caller *frame)
{
    uintptr_t top = (rule.base == FRAME_FROM_SP ? frame->sp : frame->bp) + rule.offset;
    uintptr_t saved_bp = rule.saved_bp ? top + rule.saved_bp : 0;

    if (rule.base == FRAME_OUTERMOST)
        return false;
    if (unlikely(rule.base == FRAME_REALIGNED)) {
        saved_bp = frame->bp;
        if (!read_word(readable, top, &top))
            return false;
    }
    if (top <= frame->sp || (saved_bp && !read_word(readable, saved_bp, &frame->bp)))
        return false;
    frame->sp = top;
    return read_word(readable, top - sizeof frame->pc, &frame->pc) && frame->pc;
}

size_t unwind(struct cache *rules, struct caller from, uintptr_t *addresses, size_t capacity)
{
    struct span readable = {0};
    size_t count = 0;

    if (unlikely(!own_stack.start))
        find_own_stack();
    if (from.sp - own_stack.start < own_stack.size)
        readable = (struct span){from.sp, own_stack.start + own_stack.size - from.sp};
    cache_expect_epoch(rules, loader_epoch());

    while (count < capacity) {
        const struct cache_slot *slot = cache_find(rules, from.pc);
        union cached_rule found = {.word = likely(slot->key) ? slot->value : learn_rule(rules, from.pc)};

        addresses[count++] = from.pc;
        if (!step_out(found.rule, &readable, &from))
            break;
    }
    return count;
}
