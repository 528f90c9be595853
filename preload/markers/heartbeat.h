/* A thread that keeps writing to the trace that the process lives, and where its streams stand. */
#ifndef PRELOAD_MARKERS_HEARTBEAT_H
#define PRELOAD_MARKERS_HEARTBEAT_H

/* Keeps it beating for as long as the calling thread lives. After a thread's first call, this is one test. */
void heartbeat_keep(void);

#endif
