#include "preload/exact/guards/log.h"

#include "preload/util/loader.h"
#include "preload/writer/record.h"
#include "preload/writer/workspace.h"

enum {
    SEARCHED_FRAMES = 64
};

static struct module driver_module;

void log_find_driver(void)
{
    module_named("libcuda.so", &driver_module);
}

/* This takes in host functions, which run in their stream's order. */
static bool is_called_by_driver(struct caller from)
{
    uintptr_t addresses[SEARCHED_FRAMES];
    size_t count = unwind(&self.workspace->sites.stacks.rules, from, addresses, ARRAY_SIZE(addresses), NULL);

    for (size_t i = 0; i < count; i++)
        if (module_holds(&driver_module, addresses[i]))
            return true;
    return false;
}

static void write_access(struct call *call)
{
    *(struct trace_memory *)record_payload(call, sizeof(struct trace_memory)) = (struct trace_memory){
        .address = argument(call, ADDRESS), .size = argument(call, BYTES), .flags = argument(call, FLAGS)};
}

static void log_event(struct caller from, struct range bytes, enum trace_host_access what)
{
    static const struct encoder encoder = {TRACE_OP_HOST_ACCESS, .enter = write_access};
    static struct hook hooks[] = {[TRACE_HOST_READ] = {.name = "CPU read"},
                                  [TRACE_HOST_WRITE] = {.name = "CPU write"},
                                  [TRACE_HOST_UNGUARDED] = {.name = "guard given up"}};
    struct call call = {.hook = &hooks[what], .encoder = &encoder, .caller = from};
    bool was_busy = self.busy;

    set_argument(&call, ADDRESS, bytes.start);
    set_argument(&call, BYTES, bytes.end - bytes.start);
    set_argument(&call, FLAGS, what);
    self.busy = true;
    if (record_is_on() && !(from.pc && is_called_by_driver(from)))
        record_own(&call);
    self.busy = was_busy;
}

void log_access(struct caller from, struct range bytes, bool is_write)
{
    if (!self.busy && !self.runtime.caller.pc)
        log_event(from, bytes, is_write ? TRACE_HOST_WRITE : TRACE_HOST_READ);
}

void log_unguarded(uintptr_t address)
{
    log_event((struct caller){0}, (struct range){address, address + 1}, TRACE_HOST_UNGUARDED);
}
