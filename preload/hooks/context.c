/* Initialization, devices, contexts and peer access. */
#include "preload/cuda/callbacks/callbacks.h"
#include "preload/cuda/driver.h"
#include "preload/cuda/libraries.h"
#include "preload/hooks/handles.h"
#include "preload/ring/ring.h"
#include "preload/state/thread.h"
#include "preload/util/loader.h"
#include "preload/writer/current_context.h"
#include "preload/writer/fork.h"

static void describe_libraries(struct call *call)
{
    libraries_describe();
    record_payload(call, 0);
}

static void finish_init(struct call *call)
{
    int count;

    fork_note_init(call->record);
    if (driver_answers(cuDeviceGetCount, &count))
        store_relaxed(&ring_header()->device_count, count);
}

/* Only callbacks see into a static runtime. */
static bool is_from_unseen_runtime(const struct call *call)
{
    struct module caller;

    return !self.runtime.hook && !callbacks_are_on() && module_at(call->caller.pc, &caller) &&
           !has_prefix(caller.name, "libcudart");
}

/* The runtime binds a thread that has not chosen to device 0; that is no choice. Unseen, it may be either. */
static void note_choice(struct call *call)
{
    if (!self.chose_device && !made_by_runtime(call))
        thread_set_flag(&self.chose_device);
    if (!self.chose_device && !asked_for_device && is_from_unseen_runtime(call))
        thread_set_flag(&asked_for_device);
    self.knows_context = false;
}

static void write_new_context(struct call *call)
{
    write_new_object(call);
    current_context_note_candidate((const void *)returned(call, OUT));
}

static void finish_retain(struct call *call)
{
    write_new_context(call);
    self.runtime_is_starting = made_by_runtime(call);
}

/* Behind cudaGetDevice, and far cheaper to watch. The runtime also asks once for itself. */
static void note_question(struct call *call)
{
    (void)call;
    if (!self.runtime_is_starting)
        thread_set_flag(&asked_for_device);
    self.runtime_is_starting = false;
}

static void finish_create(struct call *call)
{
    write_new_context(call);
    note_choice(call);
}

/* Not every reference is taken through a hook, so counting them here would not do. */
static void finish_release(struct call *call)
{
    unsigned flags;
    int active;

    if (driver_answers(cuDevicePrimaryCtxGetState, handles_of(call)->device, &flags, &active) && !active) {
        handles_of(call)->flags = 1;
        handle_epoch_advance();
    }
}

const struct encoder encode_init = {TRACE_OP_INIT, .enter = describe_libraries, .leave = finish_init};
const struct encoder encode_get_device = {TRACE_OP_OTHER, RECORD_NOTHING, .enter = note_question};
const struct encoder encode_set_device = {TRACE_OP_SET_DEVICE, .enter = write_handles};
const struct encoder encode_primary_retain = {TRACE_OP_PRIMARY_RETAIN, .enter = write_handles,
                                              .leave = finish_retain};
const struct encoder encode_primary_release = {TRACE_OP_PRIMARY_RELEASE, .enter = write_handles,
                                               .leave = finish_release};
const struct encoder encode_primary_reset = {TRACE_OP_PRIMARY_RESET, .enter = write_handles_and_forget,
                                             .leave = forget_handles};
const struct encoder encode_primary_flags = {TRACE_OP_PRIMARY_FLAGS, .enter = write_handles};
const struct encoder encode_context_create = {TRACE_OP_CONTEXT_CREATE, .enter = write_handles,
                                              .leave = finish_create};
const struct encoder encode_context_destroy = {TRACE_OP_CONTEXT_DESTROY, .enter = write_handles_and_forget,
                                               .leave = forget_handles};
const struct encoder encode_context_select = {TRACE_OP_CONTEXT_SELECT, .enter = write_handles,
                                              .leave = note_choice};
const struct encoder encode_context_flags = {TRACE_OP_CONTEXT_FLAGS, .enter = write_handles};
const struct encoder encode_context_sync = {TRACE_OP_CONTEXT_SYNC, .enter = write_handles};
const struct encoder encode_context_record = {TRACE_OP_CONTEXT_RECORD, .enter = write_handles};
const struct encoder encode_context_wait = {TRACE_OP_CONTEXT_WAIT, .enter = write_handles};
const struct encoder encode_peer_enable = {TRACE_OP_PEER_ENABLE, .enter = write_handles};
const struct encoder encode_peer_disable = {TRACE_OP_PEER_DISABLE, .enter = write_handles};
const struct encoder encode_green_create = {TRACE_OP_GREEN_CREATE, .enter = write_handles,
                                            .leave = write_new_object};
const struct encoder encode_green_context = {TRACE_OP_GREEN_CONTEXT, .enter = write_handles,
                                             .leave = write_new_context};
