/* The interface between thunks.S and C. */
#ifndef PRELOAD_INTERPOSE_THUNKS_H
#define PRELOAD_INTERPOSE_THUNKS_H

#define BOUND_THUNK_COUNT 2048
#define BOUND_THUNK_SIZE  16

#ifndef __ASSEMBLER__

#include "preload/arch/x86_64/frame.h"

extern const char bound_thunks[BOUND_THUNK_COUNT][BOUND_THUNK_SIZE];

struct thunk_outcome enter_exported(const struct thunk_frame *frame, unsigned hook_index);
struct thunk_outcome enter_bound(const struct thunk_frame *frame, unsigned binding_index);
struct thunk_outcome enter_dlsym(const struct thunk_frame *frame);

#endif
#endif
