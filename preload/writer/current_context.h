/* The id of a thread's current context in the trace; 0 if it has none. */
#ifndef PRELOAD_WRITER_CURRENT_CONTEXT_H
#define PRELOAD_WRITER_CURRENT_CONTEXT_H

#include <stdint.h>

/* Asks the driver. */
uint16_t current_context_id(void);

/* These spare the question while the hooks have seen no other choice. */
uint16_t current_context_id_on(int device);
uint16_t current_context_id_for_repeat(void);

/* Some code may choose contexts unseen. From now on, repeated launches ask too. */
void current_context_doubt(void);

#endif
