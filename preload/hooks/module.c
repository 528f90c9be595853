/* Modules and libraries of device code. */
#include "preload/cuda/code/binaries.h"
#include "preload/cuda/code/images.h"
#include "preload/cuda/function_contexts.h"
#include "preload/hooks/handles.h"
#include "preload/writer/current_context.h"

#include <cuda.h>

static bool is_preserved(const struct call *call)
{
    const CUlibraryOption *options = pointer_argument(call, DESCRIPTION);
    void *const *values = pointer_argument(call, PARAMETERS);

    for (unsigned i = 0; options && values && i < argument(call, COUNT_32); i++)
        if (options[i] == CU_LIBRARY_BINARY_IS_PRESERVED)
            return values[i];
    return false;
}

static bool steers_choice_of_code(const struct call *call)
{
    const CUjit_option *options = pointer_argument(call, INDEXES);

    for (unsigned i = 0; options && i < argument(call, VALUE_32); i++)
        if (options[i] == CU_JIT_TARGET || options[i] == CU_JIT_FALLBACK_STRATEGY)
            return true;
    return false;
}

static bool offer(const struct call *call)
{
    if (steers_choice_of_code(call))
        return false;
    return has(call, NAME) ? binaries_offer_file(pointer_argument(call, NAME))
                           : binaries_offer(pointer_argument(call, ADDRESS), is_preserved(call));
}

static void begin_load(struct call *call)
{
    write_handles(call);
    binaries_withdraw_offer();
    images_begin_load(callbacks_are_on() || !offer(call));
}

static void end_load(struct call *call)
{
    write_new_object(call);
    binaries_loaded((const void *)returned(call, OUT));
    images_expect((const void *)returned(call, OUT));
    images_end_load((const void *)returned(call, OUT));
}

static void begin_unload(struct call *call)
{
    write_handles_and_forget(call);
    binaries_forget(pointer_argument(call, OBJECT));
}

static void note_module(struct call *call)
{
    binaries_note_module((const void *)returned(call, OUT), pointer_argument(call, OBJECT));
}

static void note_kernel(struct call *call)
{
    binaries_note_name(pointer_argument(call, NAME), pointer_argument(call, OBJECT));
}

static void note_function(struct call *call)
{
    function_note_context(returned(call, OUT), current_context_id());
    if (!has(call, OBJECT))
        return;
    binaries_note_kernel(pointer_argument(call, OBJECT));
    function_note_lookup(argument(call, OBJECT));
}

const struct encoder encode_find_function = {TRACE_OP_OTHER, RECORD_FAILURES, .may_load_kernels = true,
                                             .follow = note_function};
const struct encoder encode_find_kernel = {TRACE_OP_OTHER, RECORD_FAILURES, .follow = note_kernel};
const struct encoder encode_find_module = {TRACE_OP_OTHER, RECORD_FAILURES, .may_load_kernels = true,
                                           .follow = note_module};
const struct encoder encode_module_load = {TRACE_OP_MODULE_LOAD, .enter = begin_load, .leave = end_load};
const struct encoder encode_module_unload = {TRACE_OP_MODULE_UNLOAD, .enter = begin_unload,
                                             .leave = forget_handles};
