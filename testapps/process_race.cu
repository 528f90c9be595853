// One process fills a buffer and records an interprocess event. Another, told of that, adds to the buffer.
//
// flags -lcuda
// variant stream_waits correct
//   forbid unsynchronized-kernel
// variant host_waits correct
//   forbid unsynchronized-kernel
// variant other_stream_waits
//   expect warning unsynchronized-kernel/process-race first=@add @fill
// variant nothing_waits
//   expect warning unsynchronized-kernel/process-race first=@add @fill
#include "testapps/runtime_helpers.cuh"

#include <cuda.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum Waiter {
    STREAM,
    HOST,
    OTHER_STREAM,
    NOBODY
};

struct Handles {
    CUipcMemHandle buffer;
    CUipcEventHandle filled;
};

static bool tell(int peer)
{
    return send(peer, "", 1, MSG_NOSIGNAL) == 1;
}

static bool hear(int peer)
{
    char word = 0;
    return recv(peer, &word, 1, 0) == 1;
}

static bool add_as_importer(int owner, Waiter waiter)
{
    cudaStream_t stream = new_stream(), other_stream = new_stream();
    Handles handles;
    CUdeviceptr address = 0;
    CUevent filled = nullptr;
    load_kernels();
    if (recv(owner, &handles, sizeof handles, MSG_WAITALL) != sizeof handles ||
        !CHECK(cuIpcOpenMemHandle(&address, handles.buffer, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS)) ||
        !CHECK(cuIpcOpenEventHandle(&filled, handles.filled)) || !tell(owner) || !hear(owner))
        return false;
    if (waiter == HOST)
        CHECK(cudaEventSynchronize(filled));
    else if (waiter != NOBODY)
        CHECK(cudaStreamWaitEvent(waiter == STREAM ? stream : other_stream, filled));
    int *buffer = reinterpret_cast<int *>(address);
    increment<<<1, COUNT, 0, stream>>>(buffer, buffer); // @add
    return CHECK(cudaDeviceSynchronize()) && tell(owner) && !any_check_failed;
}

static bool fill_as_owner(int importer)
{
    cudaStream_t stream = new_stream();
    int *buffer = device_buffer();
    cudaEvent_t filled = nullptr;
    Handles handles;
    load_kernels();
    if (!CHECK(cudaEventCreateWithFlags(&filled, cudaEventDisableTiming | cudaEventInterprocess)) ||
        !CHECK(cuIpcGetMemHandle(&handles.buffer, reinterpret_cast<CUdeviceptr>(buffer))) ||
        !CHECK(cuIpcGetEventHandle(&handles.filled, filled)) ||
        send(importer, &handles, sizeof handles, MSG_NOSIGNAL) < 0 || !hear(importer))
        return false;
    spin<<<1, 1, 0, stream>>>();
    fill<<<1, COUNT, 0, stream>>>(buffer, VALUE); // @fill
    CHECK(cudaEventRecord(filled, stream));
    return tell(importer) && hear(importer) && device_holds(buffer, VALUE + 1);
}

// The fork comes before any use of CUDA.
static bool share(Waiter waiter)
{
    int ends[2], status = 1;
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    const bool is_importer = fork() == 0;
    die_if_stuck();
    close(ends[!is_importer]);
    if (is_importer)
        std::exit(!add_as_importer(ends[1], waiter));
    const bool is_right = fill_as_owner(ends[0]);
    close(ends[0]);
    return wait(&status) > 0 && status == 0 && is_right;
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"stream_waits", [] { return share(STREAM); }},
        {"host_waits", [] { return share(HOST); }},
        {"other_stream_waits", [] { return share(OTHER_STREAM); }},
        {"nothing_waits", [] { return share(NOBODY); }},
    };
    return run_variant(argc, argv, variants);
}
