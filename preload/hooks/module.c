/* Modules and libraries of device code. */
#include "preload/hooks/handles.h"

const struct encoder encode_module_load = {TRACE_OP_MODULE_LOAD, .enter = write_handles,
                                           .leave = write_new_object};
const struct encoder encode_module_unload = {TRACE_OP_MODULE_UNLOAD, .enter = write_handles_and_forget,
                                             .leave = forget_handles};
