#include "preload/stack/stacks.h"

#include "preload/stack/python.h"
#include "preload/state/define.h"
#include "preload/util/loader.h"

#include <limits.h>
#include <stdlib.h>

static void find_build_id(const struct module *module, const ElfW(Phdr) * segment,
                          struct trace_module *record)
{
    const char *at = (const char *)(module->bias + segment->p_vaddr), *end = at + segment->p_memsz;
    size_t mask = segment->p_align == 8 ? 7 : 3;

    while (at + sizeof(ElfW(Nhdr)) <= end) {
        const ElfW(Nhdr) *note = (const void *)at;
        const char *content = at + ((sizeof *note + note->n_namesz + mask) & ~mask);

        at = content + ((note->n_descsz + mask) & ~mask);
        if (at <= end && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
            memcmp(note + 1, "GNU", sizeof "GNU") == 0 && note->n_descsz <= sizeof record->build_id) {
            record->build_id_size = note->n_descsz;
            memcpy(record->build_id, content, note->n_descsz);
        }
    }
}

static uint16_t define_module(const struct module *module)
{
    struct trace_module record = {0};
    char *path = malloc(PATH_MAX);

    if (!path)
        return 0;
    for (size_t i = 0; i < module->header_count; i++)
        if (module->headers[i].p_type == PT_NOTE)
            find_build_id(module, &module->headers[i], &record);
    module_path(module, path);

    uint16_t id = define(TRACE_MODULE, &record, sizeof record, path, strlen(path) + 1);
    free(path);
    return id;
}

/* A module's id is cached under the frame of its first byte, which is no return address. */
static uint64_t frame_of(struct cache *frames, uintptr_t address)
{
    const struct cache_slot *slot = cache_find(frames, address);
    struct module module;

    if (slot->key)
        return slot->value;
    if (!module_at(address - 1, &module))
        return trace_frame_address(address);
    slot = cache_find(frames, module.start);
    if (!slot->key)
        slot = cache_add(frames, module.start, define_module(&module));
    return cache_add(frames, address, trace_frame(slot->value, address - module.bias))->value;
}

__attribute__((noinline)) static uint32_t define_stack(struct stack_state *caches, struct caller from)
{
    uintptr_t addresses[MOST_FRAMES];
    size_t count = unwind(&caches->rules, from, addresses, ARRAY_SIZE(addresses), NULL);
    struct trace_stack record = {0};
    uint64_t list[MOST_PYTHON_FRAMES + MOST_FRAMES];
    size_t kept = 0;

    cache_expect_epoch(&caches->frames, loader_epoch());
    if (caches->python.layout)
        kept = python_stack_define(&caches->python, &caches->frames, list);
    for (size_t i = 0; i < count; i++)
        if (!is_recorder_code((const void *)addresses[i]))
            list[kept++] = frame_of(&caches->frames, addresses[i]);
    return define(TRACE_STACK, &record, sizeof record, list, kept * sizeof *list);
}

static uint64_t python_hash(const struct stack_state *caches)
{
    return caches->python.layout ? python_stack_hash(&caches->python) : 0;
}

static uint64_t stack_key(struct native_stack native, struct known_stack stack)
{
    return hash_word(native.hash, stack.python_hash) | 1;
}

struct known_stack stack_find(struct stack_state *caches, struct caller from)
{
    struct native_stack native = stack_cache_find(&caches->cache, &caches->rules, &caches->python, from);
    uint32_t epoch = loader_epoch();

    if (unlikely(caches->ids.epoch != epoch))
        caches->python = (struct interpreter){0};
    cache_expect_epoch(&caches->ids, epoch);

    struct known_stack stack = {.walk = native.walk, .python_hash = python_hash(caches)};
    const struct cache_slot *slot = cache_find(&caches->ids, stack_key(native, stack));
    if (unlikely(!slot->key)) {
        /* An interpreter that has just been loaded shows as a new stack, so only those look for one. */
        if (interpreter_find(&caches->python))
            stack.python_hash = python_hash(caches);
        slot = cache_add(&caches->ids, stack_key(native, stack), define_stack(caches, from));
    }
    stack.id = slot->value;
    return stack;
}

bool stack_is_own(const struct known_stack *stack)
{
    return stack->walk && cached_walk_is_readable(stack->walk);
}

bool stack_is(const struct stack_state *caches, const struct known_stack *stack, struct caller from)
{
    return likely(stack->walk) && likely(cached_walk_fits(stack->walk, from, stack->python_hash)) &&
           likely(python_hash(caches) == stack->python_hash);
}
