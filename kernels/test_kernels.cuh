// The kernels that test programs share. Each runs as one block with a thread per element.
#ifndef KERNELS_TEST_KERNELS_CUH
#define KERNELS_TEST_KERNELS_CUH

// Keeps a stream busy for about 20 ms, so that the work behind it is really still in flight.
__global__ void spin()
{
    const long long cycles = 40000000;
    const long long start = clock64();
    while (clock64() - start < cycles) {
    }
}

__global__ void fill(int *output, int value)
{
    output[threadIdx.x] = value;
}

__global__ void increment(int *output, const int *input)
{
    output[threadIdx.x] = input[threadIdx.x] + 1;
}

#endif
