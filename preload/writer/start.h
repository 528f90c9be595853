/* Opens the process's trace at its first CUDA call, and gives each thread its workspace. */
#ifndef PRELOAD_WRITER_START_H
#define PRELOAD_WRITER_START_H

#include "preload/util/base.h"

/* Whether the thread can now record. `at_thread_exit` runs when it ends. */
SELDOM bool start_recording(void (*at_thread_exit)(void));

/* It is running its destructors. */
bool process_is_exiting(void);

#endif
