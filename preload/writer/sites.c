#include "preload/writer/sites.h"

#include "preload/cuda/handle_epoch.h"
#include "preload/state/thread.h"
#include "preload/util/loader.h"

/* Changes when a site's code, kernel or cached walk may be gone. */
static uint64_t current_epoch(const struct sites *sites)
{
    return (uint64_t)loader_epoch() << 32 | (uint32_t)(handle_epoch() + sites->stacks.cache.generation);
}

/* Two calls on one Python line have the same id. */
static uint64_t identity_of(const struct known_stack *stack, const void *function)
{
    return hash_word(hash_word(hash_word(0, stack->id), stack->python_hash), (uintptr_t)function);
}

__attribute__((noinline)) static struct site *look_up(struct sites *sites, struct caller from,
                                                      const void *function)
{
    struct known_stack stack = stack_find(&sites->stacks, from);
    /* With the loader's epoch as the stack saw it, in case a library has just been unloaded. */
    uint64_t epoch = (uint64_t)sites->stacks.cache.starts.epoch << 32 | (uint32_t)current_epoch(sites);

    if (unlikely(sites->epoch != epoch || cache_is_full(&sites->index))) {
        cache_clear(&sites->index);
        sites->last = NULL;
        sites->epoch = epoch;
    }

    /* Without the shift, all sites that follow themselves would have one key. */
    uint64_t identity = identity_of(&stack, function);
    uint64_t key =
        hash_word(identity, sites->last ? identity_of(&sites->last->stack, sites->last->function) >> 1 : 0) |
        1;
    struct site *site = (struct site *)cache_find(&sites->index, key)->value;
    if (!site) {
        site = &sites->all[sites->index.count];
        cache_add(&sites->index, key, (uintptr_t)site);
        *site = (struct site){.next = site, .next_before = site, .function = function};
    }
    site->stack = stack;
    if (sites->last && sites->last->next != site) {
        sites->last->next_before = sites->last->next;
        sites->last->next = site;
    }
    return site;
}

/* It has that function, but its stack is still to be compared. */
static struct site *guess(const struct sites *sites, const void *function)
{
    const struct site *last = sites->last;

    if (unlikely(!last))
        return NULL;
    if (likely(last->next->function == function))
        return last->next;
    return last->next_before->function == function ? last->next_before : NULL;
}

__attribute__((noinline)) struct site *site_at(struct sites *sites, struct caller from, const void *function)
{
    struct site *site = guess(sites, function);

    if (unlikely(!site || sites->epoch != current_epoch(sites) || !stack_is_own(&site->stack) ||
                 !stack_is(&sites->stacks, &site->stack, from)))
        site = look_up(sites, from, function);
    return sites->last = site;
}

static void prefetch_lines(const void *start, size_t count)
{
#pragma GCC unroll 4
    for (size_t line = 0; line < count; line++)
        prefetch_for_reading((uintptr_t)start + line * CACHE_LINE_BYTES);
}

struct site *site_expected(struct sites *sites, struct caller from, const void *function)
{
    struct site *site = guess(sites, function);

    if (unlikely(!site) || unlikely(site->routine_epoch != self.routine_epoch))
        return NULL;
    /* These arrive while the stack is compared. The processor fetches the rest of a pattern unasked. */
    prefetch_lines(site->kernel, 2);
    prefetch_lines(site->choice.expected, 4);
    if (unlikely(!stack_is(&sites->stacks, &site->stack, from)))
        return NULL;
    return sites->last = site;
}
