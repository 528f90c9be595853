/* Finds the cubin that the driver will pick from what a program loads. Trusts nothing in it. */
#ifndef PRELOAD_CUDA_CODE_FATBIN_H
#define PRELOAD_CUDA_CODE_FATBIN_H

#include "preload/util/base.h"

enum compression {
    UNCOMPRESSED,
    COMPRESSED_BY_LZ4,
    COMPRESSED_BY_ZSTD
};

struct packed_cubin {
    const unsigned char *bytes;
    size_t size, unpacked_size;
    enum compression compression;
};

enum fatbin_choice {
    FATBIN_HAS_CUBIN,
    FATBIN_HAS_NOTHING, /* that could touch memory on this GPU */
    FATBIN_IN_DOUBT     /* the driver may compile PTX, or the format is unknown */
};

/* `image` is PTX, a cubin, a fatbin or nvcc's wrapper of one. `architecture` is 90 for sm_90. */
enum fatbin_choice fatbin_choose(const void *image, unsigned architecture, struct packed_cubin *cubin);

/* `unpacked_size` bytes to free, or NULL. */
unsigned char *fatbin_unpack(const struct packed_cubin *cubin);

#endif
