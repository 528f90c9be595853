// Two processes take turns on one buffer, ordered by an event that they share.
//
// tags gpu-only
// variant shared_event correct
#include "testapps/two_streams.cuh"

#include <sys/socket.h>
#include <sys/wait.h>

struct Handles {
    cudaIpcMemHandle_t buffer;
    cudaIpcEventHandle_t turn_over;
};

static bool increment_as_importer(int exporter)
{
    Handles handles;
    if (recv(exporter, &handles, sizeof handles, MSG_WAITALL) != sizeof handles)
        return false;
    cudaStream_t stream = new_stream();
    void *buffer = nullptr;
    cudaEvent_t turn_over = nullptr;
    if (!CHECK(cudaIpcOpenMemHandle(&buffer, handles.buffer, cudaIpcMemLazyEnablePeerAccess)) ||
        !CHECK(cudaIpcOpenEventHandle(&turn_over, handles.turn_over)))
        return false;
    CHECK(cudaStreamWaitEvent(stream, turn_over));
    increment<<<1, COUNT, 0, stream>>>(static_cast<int *>(buffer), static_cast<int *>(buffer));
    CHECK(cudaEventRecord(turn_over, stream));
    char reply = 0;
    // The second exchange keeps the event alive here until the exporter has waited for it.
    const bool answered = send(exporter, &reply, 1, MSG_NOSIGNAL) == 1 && recv(exporter, &reply, 1, 0) == 1;
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaIpcCloseMemHandle(buffer));
    return answered && !any_check_failed;
}

static bool produce_and_consume_as_exporter(int importer)
{
    const TwoStreams scene;
    Handles handles;
    cudaEvent_t turn_over = nullptr;
    if (!CHECK(cudaEventCreateWithFlags(&turn_over, cudaEventDisableTiming | cudaEventInterprocess)) ||
        !CHECK(cudaIpcGetMemHandle(&handles.buffer, scene.input)) ||
        !CHECK(cudaIpcGetEventHandle(&handles.turn_over, turn_over)))
        return false;
    scene.produce();
    CHECK(cudaEventRecord(turn_over, scene.producing));
    char reply = 0;
    if (send(importer, &handles, sizeof handles, MSG_NOSIGNAL) < 0 || recv(importer, &reply, 1, 0) != 1)
        return false;
    CHECK(cudaStreamWaitEvent(scene.consuming, turn_over));
    scene.consume();
    return scene.consumed(VALUE + 1) && send(importer, &reply, 1, MSG_NOSIGNAL) == 1;
}

// A child cannot use CUDA if its parent did before the fork.
static bool shared_event()
{
    int ends[2];
    if (!CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends)))
        return false;
    const pid_t child = fork();
    die_if_stuck();
    close(ends[child == 0 ? 0 : 1]);
    if (child == 0)
        std::exit(increment_as_importer(ends[1]) ? 0 : 1);
    const bool right = produce_and_consume_as_exporter(ends[0]);
    close(ends[0]);
    int status = 1;
    return waitpid(child, &status, 0) == child && status == 0 && right;
}

int main(int argc, char **argv)
{
    return run_variant(argc, argv, {{"shared_event", shared_event}});
}
