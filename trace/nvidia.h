/* How the file names of NVIDIA's own libraries begin. */
#ifndef TRACE_NVIDIA_H
#define TRACE_NVIDIA_H

#define NVIDIA_LIBRARIES                                                                                     \
    "libcuda.so", "libcudart", "libcupti", "libsanitizer-public", "libcublas", "libcudnn", "libcufft",       \
        "libcufile", "libcurand", "libcusolver", "libcusparse", "libcutensor", "libnccl", "libnpp",          \
        "libnvJitLink", "libnvcuvid", "libnvidia-", "libnvinfer", "libnvjpeg", "libnvrtc", "libnvshmem"

#endif
