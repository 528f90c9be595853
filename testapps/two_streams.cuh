// The scene of most ordering tests: one stream produces a buffer and another consumes it.
#ifndef TESTAPPS_TWO_STREAMS_CUH
#define TESTAPPS_TWO_STREAMS_CUH

#include "testapps/runtime_helpers.cuh"

enum Ordering {
    UNORDERED,
    ORDERED
};

inline int *zeroed_buffer()
{
    int *buffer = device_buffer();
    CHECK(cudaMemset(buffer, 0, BYTES));
    CHECK(cudaDeviceSynchronize());
    return buffer;
}

struct TwoStreams {
    cudaStream_t producing = new_stream();
    cudaStream_t consuming = new_stream();
    int *input = zeroed_buffer();
    int *output = zeroed_buffer();

    TwoStreams()
    {
        load_kernels();
    }

    void produce() const
    {
        spin<<<1, 1, 0, producing>>>();
        fill<<<1, COUNT, 0, producing>>>(input, VALUE);
    }

    void hand_over(Ordering ordering) const
    {
        if (ordering == ORDERED)
            order_streams(producing, consuming);
    }

    void consume() const
    {
        increment<<<1, COUNT, 0, consuming>>>(output, input);
    }

    bool consumed(int value = VALUE) const
    {
        return device_holds(output, value + 1);
    }
};

#endif
