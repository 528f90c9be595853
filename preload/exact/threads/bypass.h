/*
 * Outside exact mode the watched libc functions only pass calls on, but a framework makes over a hundred of
 * them for each launch. So the slots of other modules' procedure linkage tables are pointed past the
 * recorder.
 */
#ifndef PRELOAD_EXACT_THREADS_BYPASS_H
#define PRELOAD_EXACT_THREADS_BYPASS_H

/* Once it is certain that exact mode stays off. Modules come and are bound later, so call it often: it acts
 * seldom. */
void bypass_entries(void);

#endif
