// Kernel launches, and the glue behind <<<>>>.
#include "call.h"

#include <string.h>

enum {
    MAX_NESTED_LAUNCHES = 16
};

// CUPTI has callback ids for the glue but no structures, so it gets the layouts of the public calls.
typedef cudaGetKernel_v12000_params __cudaGetKernel_v13000_params;
typedef struct {
    cudaKernel_t kernel;
    dim3 grid, block;
    void **arguments;
    size_t shared_size;
    cudaStream_t stream;
} __cudaLaunchKernel_v13000_params;

// A stack, because the arguments of one <<<>>> may launch another.
static _Thread_local cudaLaunchConfig_t configurations[MAX_NESTED_LAUNCHES];
static _Thread_local size_t depth;

EXPORT unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_size, cudaStream_t stream)
{
    if (depth == MAX_NESTED_LAUNCHES)
        return cudaErrorInvalidConfiguration;
    configurations[depth++] = (cudaLaunchConfig_t){
        .gridDim = grid, .blockDim = block, .dynamicSmemBytes = shared_size, .stream = stream};
    return cudaSuccess;
}

EXPORT cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_size,
                                              cudaStream_t *stream)
{
    if (depth == 0)
        return cudaErrorMissingConfiguration;
    const cudaLaunchConfig_t *top = &configurations[--depth];
    *grid = top->gridDim;
    *block = top->blockDim;
    *shared_size = top->dynamicSmemBytes;
    *stream = top->stream;
    return cudaSuccess;
}

CALL(__cudaGetKernel, 13000, NEEDS_CONTEXT, (cudaKernel_t *, kernel), (const void *, function))
{
    return standin_find_kernel(kernel, function);
}

CALL(cudaGetKernel, 12000, NEEDS_CONTEXT, (cudaKernel_t *, kernel), (const void *, function))
{
    return kernel ? standin_find_kernel(kernel, function) : cudaErrorInvalidValue;
}

#define LAUNCH_PARAMETERS                                                                                    \
    (dim3, grid), (dim3, block), (void **, arguments), (size_t, shared_size), (cudaStream_t, stream)
#define LAUNCH_ARGUMENTS                                                                                     \
    (CUfunction) kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_size, stream, arguments

TWIN_CALLS(__cudaLaunchKernel, 13000, _ptsz, 13000, (cudaKernel_t, kernel), LAUNCH_PARAMETERS)
{
    return DRIVER(cuLaunchKernel, LAUNCH_ARGUMENTS, NULL);
}

TWIN_CALLS(cudaLaunchKernel, 7000, _ptsz, 7000, (const void *, function), LAUNCH_PARAMETERS)
{
    CUkernel kernel;
    TRY(standin_find_kernel(&kernel, function));
    return DRIVER(cuLaunchKernel, LAUNCH_ARGUMENTS, NULL);
}

TWIN_CALLS(cudaLaunchCooperativeKernel, 9000, _ptsz, 9000, (const void *, function), LAUNCH_PARAMETERS)
{
    CUkernel kernel;
    TRY(standin_find_kernel(&kernel, function));
    return DRIVER(cuLaunchCooperativeKernel, LAUNCH_ARGUMENTS);
}

TWIN_CALLS(cudaLaunchKernelExC, 11060, _ptsz, 11060, (const cudaLaunchConfig_t *, config),
           (const void *, function), (void **, arguments))
{
    if (!config)
        return cudaErrorInvalidValue;
    CUkernel kernel;
    TRY(standin_find_kernel(&kernel, function));
    dim3 grid = config->gridDim, block = config->blockDim;
    CUlaunchConfig translated = {grid.x,
                                 grid.y,
                                 grid.z,
                                 block.x,
                                 block.y,
                                 block.z,
                                 config->dynamicSmemBytes,
                                 config->stream,
                                 (CUlaunchAttribute *)config->attrs,
                                 config->numAttrs};
    return DRIVER(cuLaunchKernelEx, &translated, (CUfunction)kernel, arguments, NULL);
}

CALL(cudaFuncGetAttributes, 3020, NEEDS_CONTEXT, (struct cudaFuncAttributes *, answer),
     (const void *, host_function))
{
    if (!answer)
        return cudaErrorInvalidValue;
    CUkernel kernel;
    CUfunction function;
    TRY(standin_find_kernel(&kernel, host_function));
    TRY(DRIVER(cuKernelGetFunction, &function, kernel));
    memset(answer, 0, sizeof *answer);
    TRY(DRIVER(cuFuncGetAttribute, &answer->maxThreadsPerBlock, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
               function));
    TRY(DRIVER(cuFuncGetAttribute, &answer->numRegs, CU_FUNC_ATTRIBUTE_NUM_REGS, function));
    TRY(DRIVER(cuFuncGetAttribute, &answer->ptxVersion, CU_FUNC_ATTRIBUTE_PTX_VERSION, function));
    return DRIVER(cuFuncGetAttribute, &answer->binaryVersion, CU_FUNC_ATTRIBUTE_BINARY_VERSION, function);
}
