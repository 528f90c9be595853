#include "preload/nvtx/nvtx.h"

#include "preload/nvtx/nvtx_abi.h"
#include "preload/nvtx/object_names.h"
#include "preload/nvtx/open_ranges.h"
#include "preload/nvtx/text.h"

#include <pthread.h>

static const char *narrowed(const wchar_t *name, char *room)
{
    name_from_wide(room, name);
    return room;
}

/* These last until the end of the block. */
#define NARROWED(name)    narrowed(name, (char[NAME_SIZE]){0})
#define TEXT_OF(message)  text_of(message, (char[NAME_SIZE]){0})
#define MESSAGE_IN(whole) ((whole) && (whole)->size >= sizeof *(whole) ? &(whole)->message : NULL)

static const char *text_of(const struct nvtx_message *message, char *room)
{
    switch (message ? message->type : 0) {
    case MESSAGE_ASCII:
        return message->value;
    case MESSAGE_WIDE:
        return narrowed(message->value, room);
    case MESSAGE_REGISTERED:
        return name_registered(message->value);
    default:
        return NULL;
    }
}

static uint64_t start_wide(const wchar_t *name)
{
    return ranges_start(NARROWED(name));
}

static uint64_t start_event(const struct nvtx_event *event)
{
    return ranges_start(TEXT_OF(MESSAGE_IN(event)));
}

static uint64_t start_in_domain(const void *domain, const struct nvtx_event *event)
{
    (void)domain;
    return start_event(event);
}

static void end_in_domain(const void *domain, uint64_t id)
{
    (void)domain;
    ranges_end(id);
}

static int push(const char *name)
{
    return ranges_push(NULL, name);
}

static int push_wide(const wchar_t *name)
{
    return push(NARROWED(name));
}

static int push_in_domain(const void *domain, const struct nvtx_event *event)
{
    return ranges_push(domain, TEXT_OF(MESSAGE_IN(event)));
}

static int push_event(const struct nvtx_event *event)
{
    return push_in_domain(NULL, event);
}

static int pop(void)
{
    return ranges_pop(NULL);
}

/* Many programs pass pthread_self() instead of the kernel's id. */
static void name_os_thread(uint32_t id, const char *name)
{
    if (id == (uint32_t)pthread_self())
        name_own_thread(name);
    else
        name_thread(id, name);
}

static void name_os_thread_wide(uint32_t id, const wchar_t *name)
{
    name_os_thread(id, NARROWED(name));
}

static void name_stream_wide(uint64_t stream, const wchar_t *name)
{
    name_stream(stream, NARROWED(name));
}

/* Another thread's pthread_t is not looked into: that thread may be gone. */
static const void *name_resource(const void *domain, const struct nvtx_resource *resource)
{
    static const char handle;
    const char *name = TEXT_OF(MESSAGE_IN(resource));

    (void)domain;
    if (!name)
        return &handle;
    if (resource->type == RESOURCE_DRIVER_STREAM || resource->type == RESOURCE_RUNTIME_STREAM)
        name_stream(resource->identifier, name);
    else if (resource->type == RESOURCE_THREAD ||
             (resource->type == RESOURCE_PTHREAD && resource->identifier == pthread_self()))
        name_os_thread(resource->identifier, name);
    return &handle;
}

static const void *register_wide(const wchar_t *name)
{
    return name_register(NARROWED(name));
}

static const void *register_string(const void *domain, const char *name)
{
    (void)domain;
    return name_register(name);
}

static const void *register_string_wide(const void *domain, const wchar_t *name)
{
    (void)domain;
    return register_wide(name);
}

static void install(const struct nvtx_callbacks *callbacks, enum nvtx_module module, unsigned index,
                    nvtx_function function)
{
    nvtx_function **places = NULL;
    unsigned count = 0;

    if (callbacks->get_places(module, &places, &count) && index < count && places[index])
        *places[index] = function;
}

int nvtx_attach(const void *(*get_table)(uint32_t id))
{
    const struct nvtx_callbacks *callbacks = get_table(CALLBACKS_TABLE);

    if (!callbacks || callbacks->size < sizeof *callbacks)
        return 0;
#define INSTALL(module, index, name, function)                                                               \
    install(callbacks, MODULE_##module, index, (nvtx_function)(function));
    NVTX_CALLBACKS(INSTALL)
    return 1;
}
