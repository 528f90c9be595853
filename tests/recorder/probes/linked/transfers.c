/* The driver's copies and memsets. */
#include "tests/recorder/probes/linked/fixture.h"

CUresult cuMemcpyHtoD_v2_ptds(CUdeviceptr target, const void *source, size_t size);

SCENARIO(linear_copies)
{
    set_up();
    TRACED(cuMemcpy(managed, first + 8, 1),
           "cuMemcpy copy managed unstated/managed <- first+8 unstated/device 1");
    TRACED(cuMemcpyHtoD(first, pageable, 2),
           "cuMemcpyHtoD_v2 copy first device/device <- pageable host/pageable 2");
    TRACED(cuMemcpyDtoH(pinned, first, 3),
           "cuMemcpyDtoH_v2 copy pinned host/pinned <- first device/device 3");
    TRACED(cuMemcpyDtoD(second, first, 4),
           "cuMemcpyDtoD_v2 copy second device/device <- first device/device 4");
    TRACED(cuMemcpyPeer(second, context, first, context, 5),
           "cuMemcpyPeer copy second device/device <- first device/device 5 flags=1");
    TRACED(cuMemcpyHtoD_v2_ptds(first, pinned, 6),
           "cuMemcpyHtoD_v2_ptds per-thread copy first device/device <- pinned host/pinned 6");
    TRACED(cuMemcpyAsync(second, first, 7, stream),
           "cuMemcpyAsync async copy second unstated/device <- first unstated/device 7 stream=stream");
    TRACED(cuMemcpyHtoDAsync(first, pinned, 8, stream),
           "cuMemcpyHtoDAsync_v2 async copy first device/device <- pinned host/pinned 8 stream=stream");
    TRACED(cuMemcpyDtoHAsync(pageable, first, 9, NULL),
           "cuMemcpyDtoHAsync_v2 async copy pageable host/pageable <- first device/device 9");
    TRACED(cuMemcpyDtoDAsync(second, first, 10, CU_STREAM_PER_THREAD),
           "cuMemcpyDtoDAsync_v2 async copy second device/device <- first device/device 10 stream=2");
    TRACED(
        cuMemcpyPeerAsync(second, context, first, context, 11, stream),
        "cuMemcpyPeerAsync async copy second device/device <- first device/device 11 stream=stream flags=1");
    REFUSED(cuMemcpyDtoD((CUdeviceptr)pageable, first, 12), CUDA_ERROR_INVALID_VALUE,
            "cuMemcpyDtoD_v2 copy pageable device/pageable <- first device/device 12");
}

static void upload(const char *kind)
{
    for (int i = 0; i < 2; i++)
        TRACED(cuMemcpyHtoD(first, pageable, 1),
               "cuMemcpyHtoD_v2 copy first device/device <- pageable host/%s 1", kind);
}

SCENARIO(memory_changes_its_kind)
{
    set_up();
    upload("pageable");
    TRACED(cuMemHostRegister(pageable, BUFFER_SIZE, 0),
           "cuMemHostRegister_v2 allocate registered pageable 4096");
    upload("pinned");
    TRACED(cuMemHostUnregister(pageable), "cuMemHostUnregister free registered pageable 0");
    upload("pageable");
}

#define PLANE_FIELDS                                                                                         \
    .dstMemoryType = CU_MEMORYTYPE_DEVICE, .dstDevice = first, .dstXInBytes = 3, .dstY = 2, .dstPitch = 100, \
    .srcMemoryType = CU_MEMORYTYPE_HOST, .srcHost = pinned, .srcXInBytes = 1, .srcY = 1, .srcPitch = 50,     \
    .WidthInBytes = 16, .Height = 4
#define VOLUME_FIELDS PLANE_FIELDS, .dstZ = 1, .dstHeight = 10, .srcZ = 2, .srcHeight = 6, .Depth = 2

SCENARIO(strided_copies)
{
    const char *rows = "copy first+203 device/device <- pinned+51 host/pinned 16x4x1 pitch=100,50 slice=0,0";
    const char *slices =
        "copy first+1203 device/device <- pinned+651 host/pinned 16x4x2 pitch=100,50 slice=1000,300";

    set_up();

    CUDA_MEMCPY2D plane = {PLANE_FIELDS};
    CUDA_MEMCPY3D volume = {VOLUME_FIELDS};
    CUDA_MEMCPY3D_PEER peer = {VOLUME_FIELDS, .dstContext = context, .srcContext = context};
    TRACED(cuMemcpy2D(&plane), "cuMemcpy2D_v2 %s", rows);
    TRACED(cuMemcpy2DUnaligned(&plane), "cuMemcpy2DUnaligned_v2 %s", rows);
    TRACED(cuMemcpy2DAsync(&plane, stream), "cuMemcpy2DAsync_v2 async %s stream=stream", rows);
    TRACED(cuMemcpy3D(&volume), "cuMemcpy3D_v2 %s", slices);
    TRACED(cuMemcpy3DAsync(&volume, stream), "cuMemcpy3DAsync_v2 async %s stream=stream", slices);
    TRACED(cuMemcpy3DPeer(&peer), "cuMemcpy3DPeer %s flags=1", slices);
    TRACED(cuMemcpy3DPeerAsync(&peer, stream), "cuMemcpy3DPeerAsync async %s stream=stream flags=1", slices);

    plane.Height = 0;
    TRACED(cuMemcpy2D(&plane), "cuMemcpy2D_v2 copy first+203 device/device <- pinned+51 host/pinned 0");
    plane.Height = 1;
    plane.dstMemoryType = CU_MEMORYTYPE_ARRAY;
    plane.dstArray = (CUarray)77;
    REFUSED(cuMemcpy2D(&plane), CUDA_ERROR_INVALID_VALUE,
            "cuMemcpy2D_v2 copy 77 array/unknown <- pinned+51 host/pinned 16");
    REFUSED(cuMemcpy3D(NULL), CUDA_ERROR_INVALID_VALUE,
            "cuMemcpy3D_v2 copy 0 unstated/pageable <- 0 unstated/pageable 0");
}

SCENARIO(memsets)
{
    const char *target = "memset first device/device", *pitch = "pitch=64,0 slice=0,0";

    set_up();
    TRACED(cuMemsetD8(first, 1, 10), "cuMemsetD8_v2 %s 10", target);
    TRACED(cuMemsetD16(first, 1, 10), "cuMemsetD16_v2 %s 20", target);
    TRACED(cuMemsetD32(first, 1, 10), "cuMemsetD32_v2 %s 40", target);
    TRACED(cuMemsetD8Async(first, 1, 10, stream), "cuMemsetD8Async async %s 10 stream=stream", target);
    TRACED(cuMemsetD16Async(first, 1, 10, stream), "cuMemsetD16Async async %s 20 stream=stream", target);
    TRACED(cuMemsetD32Async(first, 1, 10, stream), "cuMemsetD32Async async %s 40 stream=stream", target);
    TRACED(cuMemsetD2D8(first, 64, 1, 10, 3), "cuMemsetD2D8_v2 %s 10x3x1 %s", target, pitch);
    TRACED(cuMemsetD2D16(first, 64, 1, 10, 3), "cuMemsetD2D16_v2 %s 20x3x1 %s", target, pitch);
    TRACED(cuMemsetD2D32(first, 64, 1, 10, 3), "cuMemsetD2D32_v2 %s 40x3x1 %s", target, pitch);
    TRACED(cuMemsetD2D8Async(first, 64, 1, 10, 3, stream),
           "cuMemsetD2D8Async async %s 10x3x1 %s stream=stream", target, pitch);
    TRACED(cuMemsetD2D16Async(first, 64, 1, 10, 3, stream),
           "cuMemsetD2D16Async async %s 20x3x1 %s stream=stream", target, pitch);
    TRACED(cuMemsetD2D32Async(first, 64, 1, 10, 3, stream),
           "cuMemsetD2D32Async async %s 40x3x1 %s stream=stream", target, pitch);
}
