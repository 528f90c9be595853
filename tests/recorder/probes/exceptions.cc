// Frees device memory from destructors while an exception unwinds the stack.
#include <cstdio>
#include <cuda_runtime_api.h>
#include <stdexcept>
#include <string>

class Buffer
{
    void *memory = nullptr;

  public:
    Buffer()
    {
        cudaMalloc(&memory, 1);
    }
    ~Buffer()
    {
        cudaFree(memory);
    }
};

static void descend(int depth)
{
    Buffer buffer;

    if (depth == 3)
        throw std::runtime_error("depth " + std::to_string(depth));
    descend(depth + 1);
}

int main()
{
    try {
        descend(1);
    } catch (const std::runtime_error &error) {
        std::printf("caught at %s\n", error.what());
    }
}
