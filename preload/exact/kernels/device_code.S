/* The fatbins built from kernels/; the assembler finds them on its include path. */
.macro embed name
    .balign 16
    .globl \name
    .hidden \name
\name:
    .incbin "\name\().fatbin"
.endm

    .section .rodata
    embed footprint_patches
    embed footprint_collect

#include <cet.h>
    .section .note.GNU-stack, "", @progbits
