/* Assembler macros for the thunks, which save a call's arguments and pass them to C; see frame.h. */
#ifndef __x86_64__
#error "the recorder's thunks and unwinder are written for x86-64"
#endif

#include <cet.h>

#define VECTOR_AREA   128
#define REGISTER_AREA 48

.macro function name
    .type \name, @function
\name:
    .cfi_startproc
.endm

.macro end_function name
    .cfi_endproc
    .size \name, . - \name
.endm

/* Calls `handler` with a struct thunk_frame and the index in r11. */
.macro gate name, handler
    function \name
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    .irp register, r9, r8, rcx, rdx, rsi, rdi
    push %\register
    .endr
    sub $VECTOR_AREA, %rsp
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups %xmm\n, 16 * \n(%rsp)
    .endr
    and $-16, %rsp
    lea -REGISTER_AREA(%rbp), %rdi
    mov %r11d, %esi
    call \handler
    test %rdx, %rdx
    jnz 1f
    .cfi_remember_state
    leave
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_restore_state
1:  mov %rdx, %r11
    lea -(REGISTER_AREA + VECTOR_AREA)(%rbp), %rsp
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups 16 * \n(%rsp), %xmm\n
    .endr
    add $VECTOR_AREA, %rsp
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rbp
    pop %\register
    .endr
    .cfi_def_cfa %rsp, 8
    jmp *%r11
    end_function \name
.endm

.macro thunk gate
    _CET_ENDBR
    mov $index, %r11d
    jmp \gate
    .set index, index + 1
.endm

.macro export name, gate
    .globl \name
    function \name
    thunk \gate
    end_function \name
.endm
