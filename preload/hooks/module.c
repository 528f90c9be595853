/* Modules and libraries of device code. */
#include "preload/cuda/code/images.h"
#include "preload/cuda/function_contexts.h"
#include "preload/hooks/handles.h"

static void begin_load(struct call *call)
{
    write_handles(call);
    images_begin_load();
}

static void end_load(struct call *call)
{
    write_new_object(call);
    images_end_load((const void *)returned(call, OUT));
}

static void note_function(struct call *call)
{
    function_note_context(returned(call, OUT), record_context_id());
}

const struct encoder encode_find_function = {TRACE_OP_OTHER, RECORD_FAILURES, .may_load_kernels = true,
                                             .follow = note_function};
const struct encoder encode_find_module = {TRACE_OP_OTHER, RECORD_FAILURES, .may_load_kernels = true};
const struct encoder encode_module_load = {TRACE_OP_MODULE_LOAD, .enter = begin_load, .leave = end_load};
const struct encoder encode_module_unload = {TRACE_OP_MODULE_UNLOAD, .enter = write_handles_and_forget,
                                             .leave = forget_handles};
