/* Modules and libraries of device code. */
#include "preload/cuda/code/images.h"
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

const struct encoder encode_module_load = {TRACE_OP_MODULE_LOAD, .enter = begin_load, .leave = end_load};
const struct encoder encode_module_unload = {TRACE_OP_MODULE_UNLOAD, .enter = write_handles_and_forget,
                                             .leave = forget_handles};
