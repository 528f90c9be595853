/* A library that calls CUDA from its constructor, which may run before the recorder's. */
#include <cuda_runtime_api.h>
#include <stdio.h>

__attribute__((constructor)) static void construct(void)
{
    void *memory;

    printf("allocated with %d\n", cudaMalloc(&memory, 1));
}
