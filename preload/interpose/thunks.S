/*
 * Every way into the recorder. CUDA's entry points take integers and pointers only, so one piece
 * of code can save their arguments, whatever the signature.
 */
#include "preload/interpose/thunks.h"

#include "preload/arch/x86_64/thunks.inc"

    .section .text.hot, "ax", @progbits
    .set index, 0
    .balign QUESTION_THUNK_SIZE
    .hidden question_thunks
    function question_thunks
    .rept QUESTION_THUNK_COUNT
    bypass_thunk asked_for_device
    .balign QUESTION_THUNK_SIZE
    .endr
    end_function question_thunks

    gate exported_gate, enter_exported
    gate bound_gate, enter_bound
    gate launch_gate, enter_launch
    gate wide_gate, enter_wide, wide=1

    .text
    gate dlsym_gate, enter_dlsym
    gate dlopen_gate, enter_dlopen

    .set index, 0
#define HOOK(symbol, ...) export symbol, exported_gate;
#include "preload/hooks/calls.def"

    export dlsym, dlsym_gate
    export dlopen, dlopen_gate

    .set index, 0
    .balign BOUND_THUNK_SIZE
    .hidden bound_thunks
    function bound_thunks
    .rept BOUND_THUNK_COUNT
    bound_thunk
    .balign BOUND_THUNK_SIZE
    .endr
    end_function bound_thunks

    .section .note.GNU-stack, "", @progbits
