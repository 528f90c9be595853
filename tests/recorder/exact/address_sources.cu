// Kernels for address_flow.c. Those whose names begin with "plain" take all addresses from their arguments.
#include <assert.h>

#define KERNEL extern "C" __global__ void

__constant__ int constant;
__device__ int variable;

KERNEL plain_pass(float4 *out, const float4 *in, long count)
{
    for (long i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        out[i] = in[i];
}

KERNEL plain_divisions(float *out, const float *in, long width, int pitch)
{
    const long i = blockIdx.x * 977L + threadIdx.x;
    out[i / width * pitch + i % pitch] = in[i] / in[0];
}

KERNEL plain_guarded(short *out, const short *in, int count)
{
    short values[4] = {};
    for (int i = 0; i < 4; i++)
        if (threadIdx.x + i * 128 < count)
            values[i] = in[threadIdx.x + i * 128];
    for (int i = 0; i < 4; i++)
        if (threadIdx.x + i * 128 < count)
            out[threadIdx.x + i * 128] = values[3 - i];
}

KERNEL plain_assertion(int *out, const int *in)
{
    assert(in[threadIdx.x]);
    out[threadIdx.x] = 1;
}

KERNEL index_from_memory(int *out, const int *index)
{
    out[index[threadIdx.x]] = 1;
}

KERNEL pointer_from_memory(int *const *table)
{
    table[0][threadIdx.x] = 1;
}

KERNEL index_from_a_float(int *out, const double *in)
{
    out[(long)(in[0] * 3)] = 1;
}

KERNEL index_through_a_division(int *out, const long *in, long divisor)
{
    out[in[0] / divisor] = 1;
}

KERNEL index_through_shared_memory(int *out, const int *in)
{
    __shared__ int index[32];
    index[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    out[index[31 - threadIdx.x]] = 1;
}

KERNEL index_through_a_shuffle(int *out, const int *in)
{
    out[__shfl_xor_sync(~0u, in[threadIdx.x], 1)] = 1;
}

KERNEL index_of_the_round_before(int *out, const int *next, int rounds)
{
    int at = 0;
#pragma unroll 1
    for (int i = 0; i < rounds; i++) {
        out[at] = i;
        at = next[i];
    }
}

KERNEL index_under_a_condition(int *out, const int *in, int chooses)
{
    out[chooses ? in[0] : 3] = 1;
}

KERNEL pointer_chosen_by_data(int *one, int *other, const int *in)
{
    (in[0] ? one : other)[threadIdx.x] = 1;
}

KERNEL reads_a_constant(int *out)
{
    *out = constant;
}

KERNEL reads_a_variable(int *out)
{
    *out = variable;
}

KERNEL gives_away_an_address(int **out)
{
    *out = &variable;
}

KERNEL counts_atomically(int *out)
{
    atomicAdd(out, 1);
}
