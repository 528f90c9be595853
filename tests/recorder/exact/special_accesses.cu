// A kernel for each kind of access that the patches may not see, and one with none.
#include <cuda_runtime.h>

extern "C" __global__ void plain(float *values)
{
    atomicAdd(values, values[threadIdx.x] / values[1]);
}

extern "C" __global__ void texture_fetch(float *values, cudaTextureObject_t texture)
{
    *values = tex1Dfetch<float>(texture, threadIdx.x);
}

extern "C" __global__ void bulk_store(void *target, unsigned source)
{
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 64;" ::"l"(target), "r"(source));
}

extern "C" __global__ void tensor_store(const void *map, unsigned source)
{
    asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {0}], [%1];" ::"l"(map),
                 "r"(source));
}
