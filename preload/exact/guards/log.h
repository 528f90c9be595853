/* Writes CPU accesses to the trace. Accesses that CUDA makes itself are left out. */
#ifndef PRELOAD_EXACT_GUARDS_LOG_H
#define PRELOAD_EXACT_GUARDS_LOG_H

#include "preload/arch/x86_64/unwind.h"
#include "preload/exact/guards/pages.h"
#include "trace/exact.h"

/* Call once the driver is loaded. */
void log_find_driver(void);

void log_access(struct caller from, struct range bytes, bool is_write);

/* From here on, accesses to the buffer at `address` go unseen. Not while a record is open. */
void log_unguarded(uintptr_t address);

#endif
