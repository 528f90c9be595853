// The parameters leave padding at bytes 1 to 7 and 22 to 23.
struct Triple {
    short values[3];
};

extern "C" __global__ void mixed(char, int *, Triple, int) {}

extern "C" __global__ void bare() {}

extern "C" __global__ void waits(int *) {}

extern "C" __global__ void triggers()
{
    cudaTriggerProgrammaticLaunchCompletion();
}

struct Wide {
    unsigned words[601];
};

extern "C" __global__ void wide(Wide) {}

__device__ int table[8];
