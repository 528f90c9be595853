/* A library whose first CUDA call comes from its destructor. */
#include <cuda_runtime_api.h>
#include <stdio.h>

__attribute__((constructor)) static void construct(void)
{
    puts("constructed");
}

__attribute__((destructor)) static void destruct(void)
{
    printf("destructed with %d\n", cudaFree(NULL));
}
