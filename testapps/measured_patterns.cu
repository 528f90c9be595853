// Large and irregular footprints, measured to the byte. A kernel finds its array through a table and leaves
// out some bytes; another stream sets one byte that it touches, or the one beside it that it does not.
//
// tags gpu-only
// environment CUDATRACE_EXACT=1
// variant gibibyte_apart correct
// variant gibibyte_touching
//   expect error unsynchronized-kernel/stream-race @fill_pattern @set_byte
// variant permutation_apart correct
// variant permutation_touching
//   expect error unsynchronized-kernel/stream-race @fill_pattern @set_byte
// variant odd_rows_apart correct
// variant odd_rows_touching
//   expect error unsynchronized-kernel/stream-race @fill_pattern @set_byte
// variant scattered_rows_apart correct
// variant scattered_rows_touching
//   expect error unsynchronized-kernel/stream-race @fill_pattern @set_byte
#include "testapps/two_streams.cuh"

// A pattern sends each of `count` threads to an element. The last byte that it touches is below `size`.
struct Gibibyte {
    using Element = char;
    static constexpr size_t count = size_t(1) << 30, size = count + 3;
    __device__ static size_t place(size_t i)
    {
        return i + 3;
    }
};

// Multiplying by an odd number, and mixing high bits into low ones, both permute.
__device__ size_t shuffled(size_t i, unsigned bits)
{
    const size_t mask = (size_t(1) << bits) - 1;
    i = i * 0x9e3779b1 & mask;
    i ^= i >> bits / 2;
    return i * 0x85ebca6b & mask;
}

struct Permutation {
    using Element = short;
    static constexpr size_t count = size_t(1) << 26, size = count * sizeof(Element);
    __device__ static size_t place(size_t i)
    {
        return shuffled(i, 26);
    }
};

struct OddRows {
    using Element = short;
    static constexpr size_t rows = 8192, width = 1001, pitch = 1027;
    static constexpr size_t count = rows * width, size = ((rows - 1) * pitch + width) * sizeof(Element);
    __device__ static size_t place(size_t i)
    {
        return i / width * pitch + i % width;
    }
};

// A quarter of a table's rows, as an embedding reads them, and then the row after the table.
struct ScatteredRows {
    using Element = int;
    static constexpr size_t rows = 1 << 15, width = 96;
    static constexpr size_t count = (rows / 4 + 1) * width, size = (rows + 1) * width * sizeof(Element);
    __device__ static size_t place(size_t i)
    {
        return (i / width < rows / 4 ? shuffled(i / width, 15) : rows) * width + i % width;
    }
};

template <typename Pattern> __global__ void fill_pattern(char *const *table)
{
    auto *array = reinterpret_cast<typename Pattern::Element *>(*table);
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < Pattern::count; i += gridDim.x * blockDim.x)
        array[Pattern::place(i)] = -1;
}

template <typename Pattern, bool touching> static bool beside_one_byte()
{
    die_if_stuck();
    TwoStreams scene;
    cudaFuncAttributes attributes;
    CHECK(cudaFuncGetAttributes(&attributes, fill_pattern<Pattern>));
    char *array = reinterpret_cast<char *>(device_buffer(Pattern::size + 1));
    char **table = reinterpret_cast<char **>(device_buffer());
    char *byte = array + Pattern::size - touching, found = 0;
    CHECK(cudaMemcpy(table, &array, sizeof array, cudaMemcpyHostToDevice));
    CHECK(cudaDeviceSynchronize());

    spin<<<1, 1, 0, scene.producing>>>();
    fill_pattern<Pattern><<<1024, 256, 0, scene.producing>>>(table); // @fill_pattern
    CHECK(cudaMemsetAsync(byte, VALUE, 1, scene.consuming));         // @set_byte
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(&found, byte, 1, cudaMemcpyDeviceToHost));
    return found == VALUE;
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"gibibyte_apart", beside_one_byte<Gibibyte, false>},
        {"gibibyte_touching", beside_one_byte<Gibibyte, true>},
        {"permutation_apart", beside_one_byte<Permutation, false>},
        {"permutation_touching", beside_one_byte<Permutation, true>},
        {"odd_rows_apart", beside_one_byte<OddRows, false>},
        {"odd_rows_touching", beside_one_byte<OddRows, true>},
        {"scattered_rows_apart", beside_one_byte<ScatteredRows, false>},
        {"scattered_rows_touching", beside_one_byte<ScatteredRows, true>},
    };
    return run_variant(argc, argv, variants);
}
