// What the driver tells about an address.
#include "driver.h"

// With no allocation, every attribute has CUDA's default for an unknown pointer.
static CUresult describe(void *value, CUpointer_attribute attribute, CUdeviceptr address,
                         const struct allocation *found)
{
    const struct allocation known = found ? *found : (struct allocation){0};
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        return ANSWER((CUcontext *)value, known.context);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return ANSWER((unsigned *)value, !found                  ? 0
                                         : is_host_memory(found) ? CU_MEMORYTYPE_HOST
                                                                 : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        return ANSWER((CUdeviceptr *)value, found ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        return ANSWER((void **)value, known.kind == MEMORY_DEVICE ? NULL : (void *)address);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
        return ANSWER((unsigned long long *)value, known.id);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        return ANSWER((unsigned *)value, known.kind == MEMORY_MANAGED);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        return ANSWER((int *)value, known.context ? known.context->device : found ? 0 : CU_DEVICE_INVALID);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        return ANSWER((CUdeviceptr *)value, known.start);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        return ANSWER((size_t *)value, known.size);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
        return ANSWER((CUmemoryPool *)value, NULL);
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
}

ENTRY(cuPointerGetAttribute, , 4000, NEEDS_INIT, (void *, value), (CUpointer_attribute, attribute),
      (CUdeviceptr, address))
{
    const struct allocation *allocation = find_allocation(address);
    return allocation ? describe(value, attribute, address, allocation) : CUDA_ERROR_INVALID_VALUE;
}

ENTRY(cuPointerGetAttributes, , 7000, NEEDS_INIT, (unsigned, count), (CUpointer_attribute *, attributes),
      (void **, values), (CUdeviceptr, address))
{
    if (!attributes || !values)
        return CUDA_ERROR_INVALID_VALUE;
    const struct allocation *allocation = find_allocation(address);
    for (unsigned i = 0; i < count; i++)
        TRY(describe(values[i], attributes[i], address, allocation));
    return CUDA_SUCCESS;
}

ENTRY(cuMemGetAddressRange, _v2, 3020, NEEDS_CONTEXT, (CUdeviceptr *, start), (size_t *, size),
      (CUdeviceptr, address))
{
    const struct allocation *allocation = find_allocation(address);
    if (!allocation)
        return CUDA_ERROR_NOT_FOUND;
    if (start)
        *start = allocation->start;
    if (size)
        *size = allocation->size;
    return CUDA_SUCCESS;
}

ENTRY(cuMemHostGetDevicePointer, _v2, 3020, NEEDS_CONTEXT, (CUdeviceptr *, address), (void *, pointer),
      (unsigned, flags))
{
    const struct allocation *allocation = find_allocation((CUdeviceptr)pointer);
    if (!allocation || !is_host_memory(allocation))
        return CUDA_ERROR_INVALID_VALUE;
    return ANSWER(address, (CUdeviceptr)pointer);
}
