/* Turns what the GPU has sent into measurements in the trace. For one thread at a time. */
#ifndef PRELOAD_EXACT_KERNELS_RESULTS_H
#define PRELOAD_EXACT_KERNELS_RESULTS_H

#include "preload/exact/kernels/stream_buffer.h"

/* On any thread. */
stream_buffer_reader results_define;

/* On one of the program's: the calls that tie those definitions to their launches. */
void results_record(void);

#endif
