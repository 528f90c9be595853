// A memory-bound kernel over 256 MiB arrays: prints milliseconds per launch.
#include <chrono>
#include <cstdio>
__global__ void saxpy(float *y, const float *x, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] += 2 * x[i];
}
int main()
{
    int n = 64 << 20;
    float *x, *y;
    cudaMalloc(&x, n * 4ul);
    cudaMalloc(&y, n * 4ul);
    cudaMemset(x, 1, n * 4ul);
    cudaMemset(y, 1, n * 4ul);
    saxpy<<<n / 256, 256>>>(y, x, n);
    cudaDeviceSynchronize();
    auto t0 = std::chrono::steady_clock::now();
    for (int i = 0; i < 10; i++)
        saxpy<<<n / 256, 256>>>(y, x, n);
    int r = cudaDeviceSynchronize();
    printf("%.3f ms/launch rc=%d\n",
           std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - t0).count() / 10, r);
}
