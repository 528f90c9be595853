/* docs/rules.md as a string. */
    .section .rodata
    .globl rules_page
rules_page:
    .incbin "docs/rules.md"
    .byte 0

#include <cet.h>
    .section .note.GNU-stack, "", @progbits
