/*
 * Two threads keep writing to the trace: one that the process lives, the other where its streams stand.
 * Only the second calls the driver, which may block it just when the program hangs.
 */
#ifndef PRELOAD_MARKERS_HEARTBEAT_H
#define PRELOAD_MARKERS_HEARTBEAT_H

/* Keeps them going for as long as the calling thread lives. After a thread's first call, this is one test. */
void heartbeat_keep(void);

/* What else to do at each beat. It must not call CUDA. */
void heartbeat_set_chore(void (*chore)(void));

#endif
