/* Assembler macros for the thunks, which save a call's arguments and pass them to C; see frame.h. */
#ifndef __x86_64__
#error "the recorder's thunks and unwinder are written for x86-64"
#endif

#include <cet.h>

#define VECTOR_AREA   128
#define REGISTER_AREA 48

.macro function name
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
.endm

.macro end_function name
    .cfi_endproc
    .size \name, . - \name
.endm

/*
 * Calls `handler` with a struct thunk_frame, r11 and a struct passage. Only a `wide` gate keeps floating-point
 * arguments. If the handler asks for it, the gate itself calls the target, and then the passage's `after`: each
 * frame that is open during the real call slows the program a little.
 */
.macro gate name, handler, wide=0
    .hidden \name
    function \name
    _CET_ENDBR
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    .irp register, r9, r8, rcx, rdx, rsi, rdi
    push %\register
    .endr
    mov %rsp, %rdi
    sub $PASSAGE_SIZE + \wide * VECTOR_AREA, %rsp
    .if \wide
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups %xmm\n, 16 * \n - VECTOR_AREA - REGISTER_AREA(%rbp)
    .endr
    .endif
    and $-16, %rsp
    mov %r11, %rsi
    mov %rsp, %rdx
    call \handler
    mov %rdx, %r11
    test %rdx, %rdx
    jz 1f
    .if \wide
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups 16 * \n - VECTOR_AREA - REGISTER_AREA(%rbp), %xmm\n
    .endr
    .endif
    .set place, -REGISTER_AREA
    .irp register, rdi, rsi, rdx, rcx, r8, r9
    mov place(%rbp), %\register
    .set place, place + 8
    .endr
    cmp $THROUGH_PASSAGE, %eax
    jne 2f
    call *%r11
    lea -REGISTER_AREA(%rbp), %rdi
    mov %rsp, %rsi
    mov %eax, %edx
    call *PASSAGE_AFTER(%rsp)
1:  .cfi_remember_state
    leave
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_restore_state
2:  leave
    .cfi_def_cfa %rsp, 8
    jmp *%r11
    end_function \name
.endm

/* Goes straight to a binding's target once the thread-local byte `flag` is set, and until then to its bound thunk. */
.macro bypass_thunk flag
    _CET_ENDBR
    mov \flag@gottpoff(%rip), %r11
    cmpb $0, %fs:(%r11)
    je bound_thunks + index * BOUND_THUNK_SIZE
    jmp *bindings + index * BINDING_SIZE + BINDING_TARGET(%rip)
    .set index, index + 1
.endm

/* Goes through the gate that the binding starts with. */
.macro bound_thunk
    _CET_ENDBR
    lea bindings + index * BINDING_SIZE(%rip), %r11
    jmp *(%r11)
    .set index, index + 1
.endm

.macro export name, gate
    function \name
    _CET_ENDBR
    mov $index, %r11d
    jmp \gate
    .set index, index + 1
    end_function \name
.endm
