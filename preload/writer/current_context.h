/* The id of a thread's current context in the trace; 0 if it has none. */
#ifndef PRELOAD_WRITER_CURRENT_CONTEXT_H
#define PRELOAD_WRITER_CURRENT_CONTEXT_H

#include <stdint.h>

/* Asks the driver. */
uint16_t current_context_id(void);

/* Reuses the driver's last answer if that is a context of `device`, and no hook has seen a change since. */
uint16_t current_context_id_on(int device);

/* Reuses it if no hook has seen a change, and the process has no other context that it could be. */
uint16_t current_context_id_for_repeat(void);

/* The process has made or retained this context. */
void current_context_note_candidate(const void *context);

/* The process may have contexts that no hook sees. From now on, repeated launches always ask. */
void current_context_doubt(void);

#endif
