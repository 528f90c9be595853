/* Decodes a frame of Zstandard (RFC 8878), which nvcc uses from CUDA 13 on. It knows no dictionaries. */
#ifndef PRELOAD_COMPRESSION_ZSTD_H
#define PRELOAD_COMPRESSION_ZSTD_H

#include "preload/compression/bytes.h"

/* True if the input is sound and fills the output exactly. Padding or a checksum may follow it. */
bool zstd_decode(struct input input, struct output output);

#endif
