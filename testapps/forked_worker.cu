// A parent that has initialized CUDA, if only by counting devices, leaves a forked child unable to use it.
//
// variant worker_counts_devices correct
// variant parent_counts_devices
//   expect error api-misuse/fork-after-init first=@set_device @count
// variant parent_has_a_context
//   expect error api-misuse/fork-after-init first=@allocate @set_device
// variant worker_leaves_cuda_alone correct
// variant worker_frees_what_it_inherited correct
#include "testapps/runtime_helpers.cuh"

#include <sys/wait.h>

static bool has_gpu()
{
    int count = 0;
    return CHECK(cudaGetDeviceCount(&count)) && count > 0; // @count
}

static bool choose_device()
{
    return CHECK(cudaSetDevice(0)); // @set_device
}

static bool compute()
{
    int *buffer = nullptr;
    if (!CHECK(cudaMalloc(&buffer, BYTES))) // @allocate
        return false;
    fill<<<1, COUNT>>>(buffer, VALUE);
    return device_holds(buffer, VALUE);
}

template <typename Work> static bool in_worker(Work work)
{
    const pid_t worker = fork();
    die_if_stuck();
    if (worker == 0)
        std::exit(work() ? 0 : 1);
    int status = 1;
    return waitpid(worker, &status, 0) == worker && status == 0;
}

static bool worker_counts_devices()
{
    return in_worker([] { return has_gpu() && choose_device() && compute(); });
}

static bool parent_counts_devices()
{
    return has_gpu() && in_worker([] { return choose_device() && compute(); });
}

static bool parent_has_a_context()
{
    return choose_device() && in_worker(compute);
}

static bool worker_leaves_cuda_alone()
{
    return compute() && in_worker([] { return true; }) && compute();
}

// As the destructor of a global object does when the worker exits.
static bool worker_frees_what_it_inherited()
{
    int *buffer = device_buffer();
    return in_worker([buffer] { return cudaFree(buffer), true; }) && compute();
}

int main(int argc, char **argv)
{
    return run_variant(argc, argv,
                       {{"worker_counts_devices", worker_counts_devices},
                        {"parent_counts_devices", parent_counts_devices},
                        {"parent_has_a_context", parent_has_a_context},
                        {"worker_leaves_cuda_alone", worker_leaves_cuda_alone},
                        {"worker_frees_what_it_inherited", worker_frees_what_it_inherited}});
}
