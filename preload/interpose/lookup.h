/* The two doors that hand out pointers: cuGetProcAddress here, and dlsym through its thunk. */
#ifndef PRELOAD_INTERPOSE_LOOKUP_H
#define PRELOAD_INTERPOSE_LOOKUP_H

#include "preload/cuda/call.h"

/* Replaces the pointer that a successful `call` of `resolver` returned with a thunk, if it needs one. */
void wrap_resolved(const struct call *call, void *resolver);

#endif
