/* Records the names of threads and streams. Naming one never starts a trace. */
#ifndef PRELOAD_NVTX_OBJECT_NAMES_H
#define PRELOAD_NVTX_OBJECT_NAMES_H

#include <stdint.h>

void name_thread(uint32_t id, const char *name);
void name_own_thread(const char *name);
void name_stream(uint64_t stream, const char *name);

/* Once the trace is open: writes the names that threads got before. */
void names_catch_up(void);

#endif
