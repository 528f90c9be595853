// Kernel launches. Nothing executes: a launch is checked and queued, and may fault on what it is given.
#include "driver.h"

#include <string.h>

enum {
    MAX_GRID_WIDTH = INT32_MAX,
    MAX_GRID_HEIGHT = 65535,
    MAX_BLOCK_DEPTH = 64,
    MAX_SHARED_SIZE = 227 << 10
};

static bool within(uint64_t value, uint64_t limit)
{
    return value >= 1 && value <= limit;
}

static bool has_valid_shape(const CUlaunchConfig *config)
{
    uint64_t plane = (uint64_t)config->blockDimX * config->blockDimY;
    return within(config->gridDimX, MAX_GRID_WIDTH) && within(config->gridDimY, MAX_GRID_HEIGHT) &&
           within(config->gridDimZ, MAX_GRID_HEIGHT) && within(config->blockDimZ, MAX_BLOCK_DEPTH) &&
           within(plane, MAX_THREADS_PER_BLOCK / config->blockDimZ) &&
           config->sharedMemBytes <= MAX_SHARED_SIZE;
}

static CUresult find_argument_buffer(const char **buffer, void **extra, size_t needed)
{
    const size_t *size = NULL;
    for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            *buffer = extra[1];
        else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE)
            size = extra[1];
        else
            return CUDA_ERROR_INVALID_VALUE;
    }
    return needed == 0 || (*buffer && size && *size >= needed) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static bool points_out_of_reach(CUcontext context, const struct cubin_parameter *parameter, const char *value)
{
    CUdeviceptr word;
    for (size_t at = -parameter->offset % sizeof word; at + sizeof word <= parameter->size;
         at += sizeof word) {
        memcpy(&word, value + at, sizeof word);
        const struct allocation *allocation = find_allocation(word);
        if (allocation && !context_reaches(context, allocation))
            return true;
    }
    return false;
}

static CUresult launch(const CUlaunchConfig *config, CUfunction function, void **arguments, void **extra)
{
    if (!config || !has_valid_shape(config) || (arguments && extra))
        return CUDA_ERROR_INVALID_VALUE;
    CUstream stream = config->hStream;
    TRY(resolve_stream(&stream));
    CUcontext context = stream_context(stream);
    const struct cubin_symbol *kernel = find_launchable(function, context);
    if (!kernel || context->device != current_context()->device)
        return CUDA_ERROR_INVALID_HANDLE;
    const char *buffer = NULL;
    if (extra)
        TRY(find_argument_buffer(&buffer, extra, kernel->size));
    if (kernel->parameter_count > 0 && !arguments && !buffer)
        return CUDA_ERROR_INVALID_VALUE;
    if (stream->capture)
        return capture_kernel(stream->capture, config, function, kernel, arguments);
    for (size_t i = 0; device_count > 1 && i < kernel->parameter_count; i++) {
        const struct cubin_parameter *parameter = &kernel->parameters[i];
        if (points_out_of_reach(context, parameter, arguments ? arguments[i] : buffer + parameter->offset))
            context->sticky_error = CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    start_mishap(stream, kernel, arguments);
    queue_work(stream);
    return CUDA_SUCCESS;
}

#define LAUNCH_PARAMETERS                                                                                    \
    (CUfunction, function), (unsigned, grid_x), (unsigned, grid_y), (unsigned, grid_z), (unsigned, block_x), \
        (unsigned, block_y), (unsigned, block_z), (unsigned, shared_size), (CUstream, stream),               \
        (void **, arguments)
#define LAUNCH_CONFIG                                                                                        \
    (&(CUlaunchConfig){grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_size, stream, NULL, 0})

TWIN_ENTRIES(cuLaunchKernel, , _ptsz, 4000, LAUNCH_PARAMETERS, (void **, extra))
{
    return launch(LAUNCH_CONFIG, function, arguments, extra);
}

TWIN_ENTRIES(cuLaunchCooperativeKernel, , _ptsz, 9000, LAUNCH_PARAMETERS)
{
    return launch(LAUNCH_CONFIG, function, arguments, NULL);
}

TWIN_ENTRIES(cuLaunchKernelEx, , _ptsz, 11060, (const CUlaunchConfig *, config), (CUfunction, function),
             (void **, arguments), (void **, extra))
{
    return launch(config, function, arguments, extra);
}
