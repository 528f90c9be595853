/* The interface between thunks.S and C. */
#ifndef PRELOAD_INTERPOSE_THUNKS_H
#define PRELOAD_INTERPOSE_THUNKS_H

#define BOUND_THUNK_COUNT 2048
#define BOUND_THUNK_SIZE  16

#ifndef __ASSEMBLER__

#include <stdint.h>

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

/* With `jump_to`, the thunk restores every argument register and goes there, leaving no frame. */
struct thunk_outcome {
    uintptr_t result;
    void *jump_to;
};

extern const char bound_thunks[BOUND_THUNK_COUNT][BOUND_THUNK_SIZE];

struct thunk_outcome enter_exported(const struct thunk_frame *frame, unsigned hook_index);
struct thunk_outcome enter_bound(const struct thunk_frame *frame, unsigned binding_index);
struct thunk_outcome enter_dlsym(const struct thunk_frame *frame);

#endif
#endif
