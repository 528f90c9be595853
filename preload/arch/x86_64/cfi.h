/* Reads from a module's .eh_frame how to step from one x86-64 frame to its caller's. */
#ifndef PRELOAD_ARCH_X86_64_CFI_H
#define PRELOAD_ARCH_X86_64_CFI_H

#include "preload/util/loader.h"

/* How to find the canonical frame address, which is the caller's stack pointer. */
enum frame_base {
    FRAME_OUTERMOST, /* or described in a way that this unwinder does not follow */
    FRAME_FROM_SP,
    FRAME_FROM_BP,
    FRAME_REALIGNED, /* stored at bp + offset, with the caller's bp at bp */
};

struct frame_rule {
    int32_t offset : 28;
    uint32_t base : 4;
    int16_t saved_bp; /* from the frame address; 0 if the function leaves bp alone */
};

struct frame_rule cfi_rule(const struct module *module, uintptr_t pc);

#endif
