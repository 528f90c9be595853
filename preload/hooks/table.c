#include "preload/hooks/table.h"

#include "preload/hooks/encoders.h"
#include "preload/writer/record.h"

#include <stdlib.h>
#include <string.h>

enum {
    ADDRESS_BITS = 48
};

const struct encoder encode_other = {.op = TRACE_OP_OTHER, .recording = RECORD_FAILURES};
const struct encoder encode_unmodelled = {.op = TRACE_OP_UNMODELLED};

/* Some may be streams. Registers beyond the real arguments hold leftovers, so only likely handles are kept.
 */
static void write_registers(struct call *call)
{
    uint64_t *words = record_payload(call, REGISTER_ARGUMENTS * sizeof *words);

    for (size_t i = 0; i < REGISTER_ARGUMENTS; i++)
        if (call->words[i] % sizeof(void *) == 0 && call->words[i] >> ADDRESS_BITS == 0)
            words[i] = call->words[i];
}

static const struct encoder encode_unknown = {TRACE_OP_UNMODELLED, .enter = write_registers};

struct hook hooks[HOOK_COUNT] = {
#define HOOK(symbol, layer, since, watch, per_thread, family, ...)                                           \
    {#symbol, &encode_##family, layer, watch, since, per_thread, .roles = {__VA_ARGS__}},
#include "preload/hooks/calls.def"
#undef HOOK
};

struct hook *hook_named(const char *symbol)
{
    for (struct hook *hook = hooks; hook < hooks + HOOK_COUNT; hook++)
        if (strcmp(hook->name, symbol) == 0)
            return hook;
    return NULL;
}

bool hook_has_base_name(const struct hook *hook, const char *base)
{
    size_t length = strcspn(hook->name, "_");

    return length && strncmp(hook->name, base, length) == 0 && !base[length];
}

struct hook *hook_for_unknown(const char *name)
{
    size_t size = strlen(name) + 1;
    struct hook *hook = malloc(sizeof *hook + size);

    if (hook)
        *hook = (struct hook){memcpy(hook + 1, name, size), &encode_unknown, .layer = LAYER_UNKNOWN};
    return hook;
}
