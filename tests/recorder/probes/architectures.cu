// The kernel's name says what it was compiled for, such as for_900a.
#define JOINED(architecture, suffix) for_##architecture##suffix
#define NAME(architecture, suffix)   JOINED(architecture, suffix)

#ifdef __CUDA_ARCH_SPECIFIC__
#define SUFFIX a
#else
#define SUFFIX
#endif

extern "C" __global__ void NAME(__CUDA_ARCH__, SUFFIX)(int *target)
{
    target[threadIdx.x] = 1;
}
