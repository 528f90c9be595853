// Two streams write two parts of one pitched allocation. The parts' address ranges always overlap;
// their rows do only in the buggy variants.
//
// variant interleaved_columns correct
// variant overlapping_columns
//   expect error unsynchronized-kernel/stream-race @left @right
// variant interleaved_slabs correct
// variant overlapping_slabs
//   expect error unsynchronized-kernel/stream-race @slab
#include "testapps/runtime_helpers.cuh"

constexpr size_t HEIGHT = 4, DEPTH = 2, ROWS = HEIGHT * DEPTH;

struct Image {
    char *pixels = nullptr;
    size_t pitch = 0;
    int *zeros = pinned_buffer(0, BYTES *ROWS);
    cudaStream_t one = new_stream(), other = new_stream();

    Image()
    {
        CHECK(cudaMallocPitch(&pixels, &pitch, BYTES, ROWS));
        CHECK(cudaMemset2D(pixels, pitch, 0xff, BYTES, ROWS));
        CHECK(cudaDeviceSynchronize());
    }

    bool is_cleared() const
    {
        bool cleared = true;
        for (size_t row = 0; row < ROWS; row++)
            cleared &= device_holds(reinterpret_cast<int *>(pixels + row * pitch), 0);
        return cleared;
    }
};

static bool clear_by_columns(size_t shared_bytes)
{
    use_device(0);
    const Image image;
    auto [pixels, pitch, zeros, one, other] = image;
    const size_t half = BYTES / 2;
    CHECK(cudaMemset2DAsync(pixels, pitch, 0, half + shared_bytes, ROWS, one)); // @left

    const cudaMemcpyKind up = cudaMemcpyHostToDevice;
    CHECK(cudaMemcpy2DAsync(pixels + half, pitch, zeros, BYTES, half, ROWS, up, other)); // @right
    return image.is_cleared();
}

// Clears the same rows of every slice.
static void clear_slab(const Image &image, size_t first_row, size_t rows, cudaStream_t stream)
{
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = make_cudaPitchedPtr(image.zeros, BYTES, BYTES, HEIGHT);
    copy.dstPtr = make_cudaPitchedPtr(image.pixels, image.pitch, BYTES, HEIGHT);
    copy.dstPos = make_cudaPos(0, first_row, 0);
    copy.extent = make_cudaExtent(BYTES, rows, DEPTH);
    copy.kind = cudaMemcpyHostToDevice;
    CHECK(cudaMemcpy3DAsync(&copy, stream)); // @slab
}

static bool clear_by_slabs(size_t shared_rows)
{
    use_device(0);
    const Image image;
    clear_slab(image, 0, HEIGHT / 2 + shared_rows, image.one);
    clear_slab(image, HEIGHT / 2, HEIGHT / 2, image.other);
    return image.is_cleared();
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"interleaved_columns", [] { return clear_by_columns(0); }},
        {"overlapping_columns", [] { return clear_by_columns(1); }},
        {"interleaved_slabs", [] { return clear_by_slabs(0); }},
        {"overlapping_slabs", [] { return clear_by_slabs(1); }},
    };
    return run_variant(argc, argv, variants);
}
