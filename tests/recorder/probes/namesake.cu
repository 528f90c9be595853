// Built twice, so that two modules hold different code under one name.
extern "C" __global__ void assign(int *target, const int *source, int *counter, int *spare, int count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;

    if (i < count) {
        target[i] = source[i] + VARIANT;
        atomicAdd(counter, source[i]);
    }
}

// The recorder copies a small module when it loads, but reads a large one later.
__device__ char ballast[VARIANT == 2 ? 3 << 20 : 1] = {1};
