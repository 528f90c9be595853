// Every memset form, as one strided fill that happens at once.
#include "driver.h"

#include <string.h>

struct fill {
    CUdeviceptr start;
    size_t pitch;
    uint32_t value;
    size_t element_size, width, height;
};

static void fill_row(char *row, const struct fill *fill)
{
    if (fill->element_size == 1) {
        memset(row, (int)fill->value, fill->width);
        return;
    }
    for (size_t i = 0; i < fill->width; i++)
        memcpy(row + i * fill->element_size, &fill->value, fill->element_size);
}

static CUresult run_fill(struct fill fill, CUstream stream, bool asynchronous)
{
    TRY(resolve_stream(&stream));
    if (fill.width == 0 || fill.height == 0)
        return CUDA_SUCCESS;
    size_t row_size = fill.width * fill.element_size;
    if (fill.start % fill.element_size != 0 || (fill.height > 1 && fill.pitch < row_size))
        return CUDA_ERROR_INVALID_VALUE;
    const struct allocation *allocation = find_allocation(fill.start);
    if (!allocation_covers(allocation, fill.start, (fill.height - 1) * fill.pitch + row_size) ||
        !context_reaches(stream_context(stream), allocation))
        return CUDA_ERROR_INVALID_VALUE;
    for (size_t row = 0; row < fill.height; row++)
        fill_row((char *)(fill.start + row * fill.pitch), &fill);
    struct marker marker = queue_work(stream);
    return asynchronous || allocation->kind == MEMORY_DEVICE ? CUDA_SUCCESS : wait_for_work(marker);
}

#define FILL(pitch, height) ((struct fill){start, pitch, value, sizeof value, width, height})

#define FILL_ENTRIES(form, fill, ...)                                                                        \
    TWIN_ENTRIES(cuMemset##form, _v2, _ptds, 3020, __VA_ARGS__)                                              \
    {                                                                                                        \
        return run_fill(fill, NULL, false);                                                                  \
    }                                                                                                        \
    TWIN_ENTRIES(cuMemset##form##Async, , _ptsz, 3020, __VA_ARGS__, (CUstream, stream))                      \
    {                                                                                                        \
        return run_fill(fill, stream, true);                                                                 \
    }

#define MEMSET_ENTRIES(bits)                                                                                 \
    FILL_ENTRIES(D##bits, FILL(0, 1), (CUdeviceptr, start), (uint##bits##_t, value), (size_t, width))        \
    FILL_ENTRIES(D2D##bits, FILL(pitch, height), (CUdeviceptr, start), (size_t, pitch),                      \
                 (uint##bits##_t, value), (size_t, width), (size_t, height))

MEMSET_ENTRIES(8)
MEMSET_ENTRIES(16)
MEMSET_ENTRIES(32)
