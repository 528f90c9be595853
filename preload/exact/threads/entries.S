/*
 * The exported libc functions. Outside exact mode each is a test and a jump, which leaves no frame
 * for cancellation, sanitizers or a clone through syscall() to trip over.
 */
#include "preload/arch/x86_64/libc_entry.inc"

    .section .text.hot, "ax", @progbits
#define WATCH(symbol, effect) entry symbol;
#include "preload/exact/threads/functions.def"

    .section .note.GNU-stack, "", @progbits
