// Like NCCL's own kernels, it polls, and its arguments do not name its buffers.
extern "C" __global__ void ncclDevKernel_StandIn(const volatile int *peers_have_come)
{
    while (!*peers_have_come)
        continue;
}
