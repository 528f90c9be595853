/* The interface between thunks.S and C. */
#ifndef PRELOAD_INTERPOSE_THUNKS_H
#define PRELOAD_INTERPOSE_THUNKS_H

#define BOUND_THUNK_COUNT    2048
#define BOUND_THUNK_SIZE     16
#define QUESTION_THUNK_COUNT 8
#define QUESTION_THUNK_SIZE  32
#define BINDING_SIZE         24
#define BINDING_TARGET       8
#define PASSAGE_SIZE         96
#define PASSAGE_AFTER        40

/* The `result` with which a handler asks the gate to call `jump_to`. */
#define THROUGH_PASSAGE 1

#ifndef __ASSEMBLER__

#include "preload/arch/x86_64/frame.h"

#include <stddef.h>

/* Where a bound thunk leads. */
struct binding {
    const char *gate; /* NULL in one that stands for an exported symbol */
    void *target;
    struct hook *hook;
};

_Static_assert(sizeof(struct binding) == BINDING_SIZE && offsetof(struct binding, target) == BINDING_TARGET,
               "as thunks.S reads it");

/* A real call that the gate makes. It lies at the top of the stack. */
struct passage {
    uint64_t stack_arguments[5]; /* enough for cuLaunchKernel */
    int (*after)(const struct thunk_frame *frame, const struct passage *passage, int result);
    struct binding binding;
    struct trace_call *record; /* of a launch */
};

_Static_assert(sizeof(struct passage) <= PASSAGE_SIZE && offsetof(struct passage, after) == PASSAGE_AFTER,
               "as thunks.S reads it");

extern struct binding bindings[BOUND_THUNK_COUNT];
extern const char bound_thunks[BOUND_THUNK_COUNT][BOUND_THUNK_SIZE];
/* For the first bindings, which are kept for the question which device is current. */
extern const char question_thunks[QUESTION_THUNK_COUNT][QUESTION_THUNK_SIZE];

/* For calls with integer arguments, for the driver's launches, and for calls that may have any arguments. */
extern const char bound_gate[], launch_gate[], wide_gate[];

struct thunk_outcome enter_exported(const struct thunk_frame *frame, unsigned hook_index,
                                    struct passage *passage);
struct thunk_outcome enter_bound(const struct thunk_frame *frame, const struct binding *binding,
                                 struct passage *passage);
struct thunk_outcome enter_launch(const struct thunk_frame *frame, const struct binding *binding,
                                  struct passage *passage);
struct thunk_outcome enter_wide(const struct thunk_frame *frame, const struct binding *binding);
struct thunk_outcome enter_dlsym(const struct thunk_frame *frame);
struct thunk_outcome enter_dlopen(const struct thunk_frame *frame);

#endif
#endif
