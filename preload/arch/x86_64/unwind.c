#include "preload/arch/x86_64/unwind.h"

#include "preload/arch/x86_64/cfi.h"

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

struct walk {
    uintptr_t pc, sp;
    struct stack_word bp;
    struct span readable;
    struct unwind_log *log;
};

static THREAD_LOCAL struct span own_stack;

SELDOM static void find_own_stack(void)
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

size_t own_stack_above(uintptr_t sp)
{
    if (unlikely(!own_stack.start))
        find_own_stack();
    return sp - own_stack.start < own_stack.size ? own_stack.start + own_stack.size - sp : 0;
}

bool may_be_own_stack(uintptr_t start, uintptr_t end)
{
    if (!own_stack.start)
        find_own_stack();
    return !own_stack.size || (start < own_stack.start + own_stack.size && own_stack.start < end);
}

static void log_word(struct walk *walk, struct stack_word word)
{
    if (walk->log)
        walk->log->reads[walk->log->count++] = word;
}

/* A coroutine's stack has unknown bounds, so there each new page is tested first. */
static bool read_word(struct walk *walk, uintptr_t address, struct stack_word *word)
{
    if (unlikely(address % sizeof address))
        return false;
    if (unlikely(address - walk->readable.start >= walk->readable.size)) {
        if (walk->log)
            walk->log->is_whole = false;
        walk->readable = (struct span){address & -(uintptr_t)PAGE, PAGE};
        if (!page_is_readable(walk->readable.start))
            return false;
    }
    *word = (struct stack_word){address, *(const uintptr_t *)address};
    return true;
}

static bool read_and_log(struct walk *walk, uintptr_t address, uintptr_t *value)
{
    struct stack_word word;

    if (!read_word(walk, address, &word))
        return false;
    log_word(walk, word);
    *value = word.value;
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

/* Most functions use bp for data, so a saved bp is logged only once a frame is found through it. */
static bool step_out(struct frame_rule rule, struct walk *walk)
{
    uintptr_t top = (rule.base == FRAME_FROM_SP ? walk->sp : walk->bp.value) + rule.offset;
    uintptr_t saved_bp = rule.saved_bp ? top + rule.saved_bp : 0;

    if (rule.base == FRAME_OUTERMOST)
        return false;
    if (rule.base != FRAME_FROM_SP)
        log_word(walk, walk->bp);
    if (unlikely(rule.base == FRAME_REALIGNED)) {
        saved_bp = walk->bp.value;
        if (!read_and_log(walk, top, &top))
            return false;
    }
    if (top <= walk->sp || (saved_bp && !read_word(walk, saved_bp, &walk->bp)))
        return false;
    walk->sp = top;
    return read_and_log(walk, top - sizeof walk->pc, &walk->pc) && walk->pc;
}

size_t unwind(struct cache *rules, struct caller from, uintptr_t *addresses, size_t capacity,
              struct unwind_log *log)
{
    struct walk walk = {from.pc, from.sp, {.value = from.bp}, {from.sp, own_stack_above(from.sp)}, log};
    size_t count = 0;

    if (log) {
        log->is_whole = walk.readable.size;
        log->count = 0;
    }
    cache_expect_epoch(rules, loader_epoch());
    while (count < capacity) {
        const struct cache_slot *slot = cache_find(rules, walk.pc);
        union cached_rule found = {.word = likely(slot->key) ? slot->value : learn_rule(rules, walk.pc)};

        addresses[count++] = walk.pc;
        if (!step_out(found.rule, &walk))
            break;
    }
    return count;
}
