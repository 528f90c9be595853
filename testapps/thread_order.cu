// One thread fills a buffer and waits for its stream; another then downloads it on a stream of its own.
// The correct variants sleep too, so that only their synchronization tells them from the wrong ones.
//
// environment CUDATRACE_EXACT=1
// flags -std=c++20 -cudart shared
// variant nanosleep
//   expect warning cross-thread/timing-only @produce @download @wait threads=2 "slept"
// variant usleep
//   expect warning cross-thread/timing-only @produce @download
// variant sleep
//   expect warning cross-thread/timing-only @produce @download
// variant clock_nanosleep
//   expect warning cross-thread/timing-only @produce @download
// variant sleep_for
//   expect warning cross-thread/timing-only @produce @download
// variant mutex_released_too_early
//   expect warning cross-thread/timing-only @produce @download
// variant join correct
// variant condition_variable correct
// variant rwlock correct
// variant semaphore correct
// variant barrier correct
// variant future correct
// variant event correct
// variant std_barrier correct
// variant latch correct
// variant atomic_wait correct
// variant flag_spun_on correct
// variant flag_polled correct
// variant openmp correct
//   flags -Xcompiler -fopenmp
#include "testapps/runtime_helpers.cuh"

#include <barrier>
#include <condition_variable>
#include <functional>
#include <future>
#include <latch>
#include <mutex>
#include <semaphore.h>
#include <shared_mutex>
#include <thread>

using namespace std::chrono_literals;
using Action = std::function<void()>;

constexpr timespec NAP = {1, 0};
constexpr auto HEAD_START = 100ms;

struct Work {
    int *buffer = (use_device(0), device_buffer());
    int *host = pinned_buffer();
    cudaStream_t producing = new_stream(), consuming = new_stream();

    void produce(const Action &before_wait = [] {}) const
    {
        CHECK(cudaSetDevice(0));
        std::this_thread::sleep_for(HEAD_START);
        fill<<<1, COUNT, 0, producing>>>(buffer, VALUE); // @produce
        before_wait();
        CHECK(cudaStreamSynchronize(producing)); // @wait
    }

    void consume() const
    {
        CHECK(cudaSetDevice(0));
        CHECK(cudaMemcpyAsync(host, buffer, BYTES, cudaMemcpyDeviceToHost, consuming)); // @download
        CHECK(cudaStreamSynchronize(consuming));
    }
};

static void nap()
{
    nanosleep(&NAP, nullptr);
}

static bool hand_over(
    const Action &await, const Action &signal = [] {}, const Action &before_wait = [] {})
{
    const Work work;
    std::thread consumer([&] {
        await();
        work.consume();
    });
    work.produce(before_wait);
    signal();
    consumer.join();
    return all_equal(work.host, VALUE);
}

static bool hand_over_after_nap(const Action &await, const Action &signal)
{
    return hand_over([&] { nap(), await(); }, signal);
}

static bool mutex_released_too_early()
{
    std::mutex lock;
    const Action pass = [&] { const std::lock_guard held(lock); };
    return hand_over([&] { nap(), pass(), pass(); }, [] {}, pass);
}

static bool join()
{
    const Work work;
    std::thread producer([&] { work.produce(); });
    nap();
    producer.join();
    work.consume();
    return all_equal(work.host, VALUE);
}

static bool condition_variable()
{
    std::mutex lock;
    std::condition_variable changed;
    bool done = false;
    return hand_over_after_nap(
        [&] {
            std::unique_lock held(lock);
            changed.wait(held, [&] { return done; });
        },
        [&] {
            const std::lock_guard held(lock);
            done = true;
            changed.notify_one();
        });
}

static bool rwlock()
{
    std::shared_mutex lock;
    lock.lock();
    return hand_over_after_nap([&] { const std::shared_lock held(lock); }, [&] { lock.unlock(); });
}

static bool semaphore()
{
    sem_t done;
    sem_init(&done, 0, 0);
    return hand_over_after_nap([&] { sem_wait(&done); }, [&] { sem_post(&done); });
}

static bool barrier()
{
    pthread_barrier_t both;
    pthread_barrier_init(&both, nullptr, 2);
    const Action meet = [&] { pthread_barrier_wait(&both); };
    return hand_over_after_nap(meet, meet);
}

static bool future()
{
    std::promise<void> done;
    const std::future<void> result = done.get_future();
    return hand_over_after_nap([&] { result.wait(); }, [&] { done.set_value(); });
}

static bool event()
{
    const Work work;
    std::thread consumer([&] { nap(), work.consume(); });
    work.produce([&] { order_streams(work.producing, work.consuming); });
    consumer.join();
    return all_equal(work.host, VALUE);
}

static bool std_barrier()
{
    std::barrier both(2);
    const Action meet = [&] { both.arrive_and_wait(); };
    return hand_over_after_nap(meet, meet);
}

static bool latch()
{
    std::latch done(1);
    return hand_over([&] { done.wait(); }, [&] { done.count_down(); });
}

static bool atomic_wait()
{
    std::atomic<int> done = 0;
    return hand_over([&] { done.wait(0); }, [&] { done = 1, done.notify_one(); });
}

static bool poll_flag(std::chrono::milliseconds pause)
{
    std::atomic<bool> done = false;
    return hand_over(
        [&] {
            while (!done)
                std::this_thread::sleep_for(pause);
        },
        [&] { std::this_thread::sleep_for(2 * pause), done = true; });
}

static bool openmp()
{
#ifdef _OPENMP
    const Work work;
#pragma omp parallel num_threads(2)
    {
#pragma omp sections
        {
#pragma omp section
            nap();
#pragma omp section
            work.produce();
        }
#pragma omp single
        work.consume();
    }
    return all_equal(work.host, VALUE);
#else
    skip("built without OpenMP");
#endif
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"nanosleep", [] { return hand_over(nap); }},
        {"usleep", [] { return hand_over([] { usleep(999999); }); }},
        {"sleep", [] { return hand_over([] { sleep(1); }); }},
        {"clock_nanosleep",
         [] { return hand_over([] { clock_nanosleep(CLOCK_MONOTONIC, 0, &NAP, nullptr); }); }},
        {"sleep_for", [] { return hand_over([] { std::this_thread::sleep_for(1s); }); }},
        {"mutex_released_too_early", mutex_released_too_early},
        {"join", join},
        {"condition_variable", condition_variable},
        {"rwlock", rwlock},
        {"semaphore", semaphore},
        {"barrier", barrier},
        {"future", future},
        {"event", event},
        {"std_barrier", std_barrier},
        {"latch", latch},
        {"atomic_wait", atomic_wait},
        {"flag_spun_on", [] { return poll_flag(0ms); }},
        {"flag_polled", [] { return poll_flag(30ms); }},
        {"openmp", openmp},
    };
    die_if_stuck();
    return run_variant(argc, argv, variants);
}
