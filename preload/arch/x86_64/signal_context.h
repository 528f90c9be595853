/* The registers of an interrupted thread, as a signal handler is given them. */
#ifndef PRELOAD_ARCH_X86_64_SIGNAL_CONTEXT_H
#define PRELOAD_ARCH_X86_64_SIGNAL_CONTEXT_H

#include "preload/arch/x86_64/frame.h"

#include <stdbool.h>
#include <ucontext.h>

enum {
    TRAP_FLAG = 1 << 8,
    FAULT_WAS_WRITE = 1 << 1,
};

static inline uintptr_t context_pc(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RIP];
}

/* Stacks hold return addresses, which are looked up one byte earlier. */
static inline struct caller context_as_caller(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;

    return (struct caller){context_pc(context) + 1, registers[REG_RSP], registers[REG_RBP]};
}

static inline bool context_fault_was_write(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_ERR] & FAULT_WAS_WRITE;
}

/* While it is set, each instruction ends with SIGTRAP. */
static inline void context_set_single_step(ucontext_t *context, bool is_on)
{
    greg_t *flags = &context->uc_mcontext.gregs[REG_EFL];

    *flags = is_on ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
}

#endif
