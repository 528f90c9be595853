/* Decodes a block of LZ4, which nvcc uses up to CUDA 12. */
#ifndef PRELOAD_COMPRESSION_LZ4_H
#define PRELOAD_COMPRESSION_LZ4_H

#include "preload/compression/bytes.h"

/* True if the input is sound and fills the output exactly. Padding may follow it. */
bool lz4_decode(struct input input, struct output output);

#endif
