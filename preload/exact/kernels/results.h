/* Writes what the GPU sent for a launch to the trace. */
#ifndef PRELOAD_EXACT_KERNELS_RESULTS_H
#define PRELOAD_EXACT_KERNELS_RESULTS_H

#include "preload/exact/kernels/stream_buffer.h"

stream_buffer_reader record_results;

#endif
