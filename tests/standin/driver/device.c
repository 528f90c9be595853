// Initialization and the devices, which all claim to be a small sm_90.
#include "driver.h"

#include <stdio.h>

atomic_int device_count;

CUresult check_device(CUdevice device)
{
    return device >= 0 && device < device_count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

static bool is_forked;

// As with NVIDIA's driver, a child of an initialized process can neither use CUDA nor start it again.
static void spoil_in_child(void)
{
    is_forked = true;
    device_count = 0;
    pthread_mutex_init(&driver_lock, NULL);
}

ENTRY(cuInit, , 2000, NEEDS_NOTHING, (unsigned, flags))
{
    int wanted = setting("STANDIN_DEVICES", 1);
    if (flags != 0 || wanted > MAX_DEVICES)
        return CUDA_ERROR_INVALID_VALUE;
    if (wanted <= 0)
        return CUDA_ERROR_NO_DEVICE;
    if (is_forked)
        return CUDA_ERROR_NOT_INITIALIZED;
    if (atomic_exchange(&device_count, wanted) == 0)
        pthread_atfork(NULL, NULL, spoil_in_child);
    return CUDA_SUCCESS;
}

ENTRY(cuDeviceGetCount, , 2000, NEEDS_INIT, (int *, count))
{
    return ANSWER(count, device_count);
}

ENTRY(cuDeviceGet, , 2000, NEEDS_INIT, (CUdevice *, device), (int, ordinal))
{
    TRY(check_device(ordinal));
    return ANSWER(device, ordinal);
}

ENTRY(cuDeviceGetName, , 2000, NEEDS_INIT, (char *, name), (int, capacity), (CUdevice, device))
{
    TRY(check_device(device));
    if (!name || capacity <= 0)
        return CUDA_ERROR_INVALID_VALUE;
    snprintf(name, capacity, "Stand-in GPU");
    return CUDA_SUCCESS;
}

ENTRY(cuDeviceTotalMem, _v2, 3020, NEEDS_INIT, (size_t *, size), (CUdevice, device))
{
    TRY(check_device(device));
    return ANSWER(size, MEMORY_SIZE);
}

ENTRY(cuDeviceGetAttribute, , 2000, NEEDS_INIT, (int *, value), (CUdevice_attribute, attribute),
      (CUdevice, device))
{
    static const int values[CU_DEVICE_ATTRIBUTE_MAX] = {
        [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = MAX_THREADS_PER_BLOCK,
        [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK] = 48 << 10,
        [CU_DEVICE_ATTRIBUTE_WARP_SIZE] = 32,
        [CU_DEVICE_ATTRIBUTE_CLOCK_RATE] = 1000000,
        [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = 4,
        [CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY] = 1,
        [CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS] = 1,
        [CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT] = 2,
        [CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING] = 1,
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = 9,
        [CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY] = 1,
        [CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS] = 1,
        [CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH] = 1,
        [CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED] = 1,
    };
    TRY(check_device(device));
    if (attribute == 0 || attribute >= CU_DEVICE_ATTRIBUTE_MAX)
        return CUDA_ERROR_INVALID_VALUE;
    return ANSWER(value, values[attribute]);
}

ENTRY(cuDeviceCanAccessPeer, , 4000, NEEDS_INIT, (int *, can_access), (CUdevice, device), (CUdevice, peer))
{
    TRY(check_device(device));
    TRY(check_device(peer));
    return ANSWER(can_access, device != peer);
}
