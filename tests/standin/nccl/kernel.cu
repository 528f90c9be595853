// Like NCCL's own kernels, it polls, and its arguments differ with its calls but do not name their buffers.
extern "C" __global__ void ncclDevKernel_StandIn(const volatile int *peers_have_come, size_t hash_of_calls)
{
    while (!*peers_have_come)
        continue;
}
