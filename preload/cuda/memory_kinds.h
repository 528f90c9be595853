/* What kind of memory an address has. Inside a framework, asking the driver takes over 1 µs. */
#ifndef PRELOAD_CUDA_MEMORY_KINDS_H
#define PRELOAD_CUDA_MEMORY_KINDS_H

#include "trace/calls.h"

/* Device and pinned memory stay what they are until something is freed, so those answers are remembered. */
enum trace_memory_kind memory_kind_at(uint64_t address);

/* Both before and after a call that frees or unmaps memory: other threads may ask meanwhile. */
void memory_kinds_forget(void);

/* Before there is memory that can go without such a call: a graph frees it, or a graphics API takes it back.
 */
void memory_kinds_stop_remembering(void);

#endif
