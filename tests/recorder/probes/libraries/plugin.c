#include "tests/recorder/probes/libraries/plugin.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>

int plugin_set_device(int device)
{
    return cudaSetDevice(device);
}

int plugin_synchronize(void)
{
    return cudaDeviceSynchronize();
}

void *plugin_dlsym(void *handle, const char *name)
{
    return dlsym(handle, name);
}
