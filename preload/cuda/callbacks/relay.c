#include "preload/cuda/callbacks/relay.h"

#include "preload/cuda/callbacks/back_end.h"
#include "preload/util/loader.h"

#include <cupti_callbacks.h>
#include <stdlib.h>

static const CUpti_CallbackId module_ids[] = {CUPTI_CBID_RESOURCE_MODULE_LOADED,
                                              CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING};

/* Never freed once it has been in use: a callback may still be running. */
struct relay {
    const struct callback_handlers *handlers;
    __typeof__(cuptiEnableCallback) *enable;
    CUpti_SubscriberHandle subscriber;
    CUpti_CallbackFunc callback;
    void *data;
    bool program_wants[ARRAY_SIZE(module_ids)];
};

static struct relay *current;

static void on_callback(void *data, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *details)
{
    const struct relay *relay = data;
    bool is_wanted = true;

    for (size_t i = 0; domain == CUPTI_CB_DOMAIN_RESOURCE && i < ARRAY_SIZE(module_ids); i++) {
        if (id == module_ids[i]) {
            deliver_cupti_module(relay->handlers, id, details);
            is_wanted = load_relaxed(&relay->program_wants[i]);
        }
    }
    if (is_wanted && relay->callback)
        relay->callback(relay->data, domain, id, details);
}

void relay_interpose(struct call *call, const struct callback_handlers *handlers, const void *entry)
{
    struct module cupti;
    void *enable = module_at((uintptr_t)entry, &cupti) ? module_symbol(&cupti, "cuptiEnableCallback") : NULL;
    struct relay *relay = enable ? malloc(sizeof *relay) : NULL;

    if (!relay)
        return;
    *relay = (struct relay){handlers, enable, .callback = pointer_argument(call, FUNCTION),
                            .data = pointer_argument(call, USER_DATA)};
    replace_argument(call, FUNCTION, on_callback);
    replace_argument(call, USER_DATA, relay);
}

static void watch_modules(const struct relay *relay)
{
    for (size_t i = 0; i < ARRAY_SIZE(module_ids); i++)
        relay->enable(true, relay->subscriber, CUPTI_CB_DOMAIN_RESOURCE, module_ids[i]);
}

void relay_subscribed(const struct call *call, int result)
{
    struct relay *relay = pointer_argument(call, USER_DATA);

    if (pointer_argument(call, FUNCTION) != on_callback)
        return;
    if (result) {
        free(relay);
        return;
    }
    relay->subscriber = (CUpti_SubscriberHandle)returned(call, OUT);
    store_release(&current, relay);
    watch_modules(relay);
}

void relay_enabled(const struct call *call)
{
    struct relay *relay = load_acquire(&current);

    if (!relay || relay->subscriber != pointer_argument(call, OBJECT) ||
        (has(call, ATTRIBUTE) && argument(call, ATTRIBUTE) != CUPTI_CB_DOMAIN_RESOURCE))
        return;
    for (size_t i = 0; i < ARRAY_SIZE(module_ids); i++)
        if (!has(call, VALUE_32) || argument(call, VALUE_32) == module_ids[i])
            store_relaxed(&relay->program_wants[i], argument(call, FLAGS) != 0);
    watch_modules(relay);
}

void relay_ended(void)
{
    store_release(&current, NULL);
}

bool relay_is_active(void)
{
    return load_acquire(&current);
}
