/* An exported libc function: jumps to watch_NAME if host_order_is_watched, and else through next_NAME. */
#include <cet.h>
#include <sys/syscall.h>

/* The linker sends the recorder's own calls to the __wrap_ name. No other module can take the entry_ name. */
.macro entry name
    .globl \name, entry_\name, __wrap_\name
    .hidden entry_\name, __wrap_\name
    .type \name, @function
\name:
entry_\name:
    .cfi_startproc
    _CET_ENDBR
    .ifc \name, syscall
    cmp $SYS_futex, %edi
    jne __wrap_\name
    .endif
    cmpb $0, host_order_is_watched(%rip)
    jne watch_\name
__wrap_\name:
    _CET_ENDBR
    jmp *next_\name(%rip)
    .cfi_endproc
    .size \name, . - \name
.endm
