// Threads that wait for a kernel which spins on a flag that nobody sets, until SIGUSR1 does.
//
// environment STANDIN_WAITING_KERNEL=wait_for_flag
// variant synchronize hangs
//   open @synchronize "cudaStreamSynchronize"
//   awaits @stuck @behind
// variant through_event hangs
//   open @other_stream
//   awaits @stuck @behind @consumer
// variant copy hangs
//   open @copy "cudaMemcpy"
//   awaits @stuck @behind
// variant polling hangs
//   open @poll "poll"
//   awaits @stuck @behind
// variant flag_set
#include "testapps/flag_wait.cuh"

#include <csignal>

constexpr int MOST_SECONDS = 10;

static int *flag;
static int *input, *output, *unrelated;
static cudaStream_t producer, consumer, bystander;

static void set_flag(int)
{
    *static_cast<volatile int *>(flag) = 1;
}

static void start_work(unsigned producer_flags = cudaStreamNonBlocking)
{
    flag = new_flag();
    std::signal(SIGUSR1, set_flag);
    input = device_buffer();
    output = device_buffer();
    unrelated = device_buffer();
    producer = new_stream(producer_flags);
    consumer = new_stream();
    bystander = new_stream();
    fill<<<1, COUNT, 0, bystander>>>(unrelated, VALUE);
    wait_for_flag<<<1, 1, 0, producer>>>(flag, MOST_SECONDS); // @stuck
    fill<<<1, COUNT, 0, producer>>>(input, VALUE);            // @behind
}

static bool synchronize()
{
    start_work();
    CHECK(cudaStreamSynchronize(producer)); // @synchronize
    return device_holds(input, VALUE);
}

static bool through_event()
{
    start_work();
    order_streams(producer, consumer);
    increment<<<1, COUNT, 0, consumer>>>(output, input); // @consumer
    CHECK(cudaStreamSynchronize(consumer));              // @other_stream
    return device_holds(output, VALUE + 1);
}

static bool copy()
{
    int host[COUNT] = {};
    start_work(cudaStreamDefault);
    CHECK(cudaMemcpy(host, input, BYTES, cudaMemcpyDeviceToHost)); // @copy
    return all_equal(host, VALUE);
}

static bool polling()
{
    start_work();
    while (cudaStreamQuery(producer) == cudaErrorNotReady) // @poll
        usleep(100);
    return device_holds(input, VALUE);
}

static bool flag_set()
{
    start_work();
    set_flag(0);
    return device_holds(input, VALUE);
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"synchronize", synchronize}, {"through_event", through_event}, {"copy", copy},
        {"polling", polling},         {"flag_set", flag_set},
    };
    return run_variant(argc, argv, variants);
}
