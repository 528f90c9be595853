// A per-frame function that uploads on one stream, computes on the default stream and downloads on
// another, and takes a query, a destroy and a free for waits. Only blocking streams make that safe.
// The spin keeps the query from succeeding, which would order the upload.
//
// variant blocking correct
//   expect note lifetime/free-while-in-use @free_output
// variant non_blocking
//   expect error unsynchronized-kernel/stream-race @upload @launch
//   expect error unsynchronized-kernel/stream-race @launch @download "increment"
// variant non_blocking_with_waits correct
//   forbid lifetime
// variant second_frame_uses_freed_pointer
//   expect error lifetime/use-after-free @upload
// variant second_frame_allocates_again correct
// variant plain_copy_between_async
//   expect note lost-overlap/legacy-stream-barrier @plain_copy
// variant all_copies_async correct
//   forbid lost-overlap
#include "testapps/runtime_helpers.cuh"

struct Pipeline {
    unsigned stream_flags;
    bool waits;
    int *frame = pinned_buffer(VALUE);
    int *result = pinned_buffer();
    int *input = nullptr;
    int *output = nullptr;
};

static void process_frame(Pipeline &pipeline)
{
    if (!pipeline.input) {
        pipeline.input = device_buffer();
        pipeline.output = device_buffer();
    }
    int *input = pipeline.input, *output = pipeline.output;
    cudaStream_t up = new_stream(pipeline.stream_flags);
    cudaStream_t down = new_stream(pipeline.stream_flags);

    spin<<<1, 1, 0, up>>>();
    if (!CHECK(cudaMemcpyAsync(input, pipeline.frame, BYTES, cudaMemcpyHostToDevice, up))) // @upload
        return;
    cudaStreamQuery(up);
    if (pipeline.waits)
        order_streams(up, nullptr);
    increment<<<1, COUNT>>>(output, input); // @launch
    CHECK(cudaStreamDestroy(up));

    if (pipeline.waits)
        order_streams(nullptr, down);
    CHECK(cudaMemcpyAsync(pipeline.result, output, BYTES, cudaMemcpyDeviceToHost, down)); // @download
    if (pipeline.waits)
        CHECK(cudaStreamSynchronize(down));
    CHECK(cudaStreamDestroy(down));
    CHECK(cudaFree(output)); // @free_output
    CHECK(cudaFree(input));
}

static bool result_is_right(const Pipeline &pipeline)
{
    CHECK(cudaDeviceSynchronize());
    return all_equal(pipeline.result, VALUE + 1);
}

static bool one_frame(unsigned stream_flags, bool waits)
{
    use_device(0);
    Pipeline pipeline{stream_flags, waits};
    process_frame(pipeline);
    return result_is_right(pipeline);
}

static bool two_frames(bool forget_freed_pointers)
{
    use_device(0);
    Pipeline pipeline{cudaStreamDefault, false};
    process_frame(pipeline);
    if (forget_freed_pointers)
        pipeline.input = pipeline.output = nullptr;
    process_frame(pipeline);
    return result_is_right(pipeline);
}

static bool three_uploads(bool middle_is_async)
{
    use_device(0);
    const int *host = pinned_buffer(VALUE);
    int *first = device_buffer(), *middle = device_buffer(), *last = device_buffer();
    cudaStream_t one = new_stream(cudaStreamDefault), other = new_stream(cudaStreamDefault);
    CHECK(cudaMemcpyAsync(first, host, BYTES, cudaMemcpyHostToDevice, one));
    if (middle_is_async)
        CHECK(cudaMemcpyAsync(middle, host, BYTES, cudaMemcpyHostToDevice, one));
    else
        CHECK(cudaMemcpy(middle, host, BYTES, cudaMemcpyHostToDevice)); // @plain_copy
    CHECK(cudaMemcpyAsync(last, host, BYTES, cudaMemcpyHostToDevice, other));
    return device_holds(first, VALUE) && device_holds(middle, VALUE) && device_holds(last, VALUE);
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"blocking", [] { return one_frame(cudaStreamDefault, false); }},
        {"non_blocking", [] { return one_frame(cudaStreamNonBlocking, false); }},
        {"non_blocking_with_waits", [] { return one_frame(cudaStreamNonBlocking, true); }},
        {"second_frame_uses_freed_pointer", [] { return two_frames(false); }},
        {"second_frame_allocates_again", [] { return two_frames(true); }},
        {"plain_copy_between_async", [] { return three_uploads(false); }},
        {"all_copies_async", [] { return three_uploads(true); }},
    };
    return run_variant(argc, argv, variants);
}
