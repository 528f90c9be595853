/*
 * Every way into the recorder. CUDA's entry points take integers and pointers only, so one piece
 * of code can save their arguments, whatever the signature.
 */
#include "preload/interpose/thunks.h"

#include "preload/arch/x86_64/thunks.inc"

    .section .text.hot, "ax", @progbits
    bypass question_gate, asked_for_device, bound_gate
    gate exported_gate, enter_exported
    gate bound_gate, enter_bound
    gate wide_gate, enter_wide, wide=1
    gate dlsym_gate, enter_dlsym

    .text
    .set index, 0
#define HOOK(symbol, ...) export symbol, exported_gate;
#include "preload/hooks/calls.def"

    export dlsym, dlsym_gate

    .set index, 0
    .balign BOUND_THUNK_SIZE
    .hidden bound_thunks
    function bound_thunks
    .rept BOUND_THUNK_COUNT
    bound_thunk bindings, BINDING_SIZE
    .balign BOUND_THUNK_SIZE
    .endr
    end_function bound_thunks

    .section .note.GNU-stack, "", @progbits
