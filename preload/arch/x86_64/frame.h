/* The calling convention: where a function finds its caller and its arguments. */
#ifndef PRELOAD_ARCH_X86_64_FRAME_H
#define PRELOAD_ARCH_X86_64_FRAME_H

#include <stdint.h>

/* The registers of a caller, as they will be when its call returns. */
struct caller {
    uintptr_t pc, sp, bp;
};

/* Above a frame pointer lie the caller's own, the return address, and then the caller's stack. */
static inline struct caller caller_above(const uintptr_t *frame)
{
    return (struct caller){.pc = frame[1], .sp = (uintptr_t)(frame + 2), .bp = frame[0]};
}

/* Of the function that they stand in, which must not be inlined. */
#define OWN_CALLER()           caller_above(__builtin_frame_address(0))
#define FIRST_STACK_ARGUMENT() (((const long *)__builtin_frame_address(0))[2])

enum {
    REGISTER_ARGUMENTS = 6
};

/* The stack as a thunk leaves it. */
struct thunk_frame {
    uint64_t registers[REGISTER_ARGUMENTS];
    uintptr_t caller_bp;
    uintptr_t return_address;
    uint64_t stack_arguments[];
};

static inline uint64_t frame_argument(const struct thunk_frame *frame, unsigned index)
{
    return index < REGISTER_ARGUMENTS ? frame->registers[index]
                                      : frame->stack_arguments[index - REGISTER_ARGUMENTS];
}

static inline struct caller frame_caller(const struct thunk_frame *frame)
{
    return (struct caller){frame->return_address, (uintptr_t)frame->stack_arguments, frame->caller_bp};
}

/* With `jump_to` and no result, the thunk restores every argument register and goes there, leaving no frame.
 */
struct thunk_outcome {
    uintptr_t result;
    void *jump_to;
};

#endif
