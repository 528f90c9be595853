// Every copy and memset form, each against a memset of the same buffer on a rival stream.
//
// variant sync_race
//   expect error unsynchronized-kernel/stream-race @rival @upload
//   expect error unsynchronized-kernel/stream-race @rival @download
//   expect error unsynchronized-kernel/stream-race @rival @on_device
//   expect error unsynchronized-kernel/stream-race @rival @copy_2d
//   expect error unsynchronized-kernel/stream-race @rival @copy_3d
//   expect error unsynchronized-kernel/stream-race @rival @set
//   expect error unsynchronized-kernel/stream-race @rival @set_2d
//   expect error unsynchronized-kernel/stream-race @rival @set_3d
//   expect error unsynchronized-kernel/stream-race @rival @to_symbol
//   expect error unsynchronized-kernel/stream-race @rival @from_symbol
// variant sync_ordered correct
// variant async_race
//   expect error unsynchronized-kernel/stream-race @rival @upload_async
//   expect error unsynchronized-kernel/stream-race @rival @download_async
//   expect error unsynchronized-kernel/stream-race @rival @on_device_async
//   expect error unsynchronized-kernel/stream-race @rival @copy_2d_async
//   expect error unsynchronized-kernel/stream-race @rival @copy_3d_async
//   expect error unsynchronized-kernel/stream-race @rival @set_async
//   expect error unsynchronized-kernel/stream-race @rival @set_2d_async
//   expect error unsynchronized-kernel/stream-race @rival @set_3d_async
//   expect error unsynchronized-kernel/stream-race @rival @to_symbol_async
//   expect error unsynchronized-kernel/stream-race @rival @from_symbol_async
// variant async_ordered correct
// variant peer_race
//   expect error unsynchronized-kernel/stream-race @rival @peer_async
//   expect error unsynchronized-kernel/stream-race @rival @peer_3d_async
// variant peer_ordered correct
#include "testapps/runtime_helpers.cuh"

#include <vector>

// Rows are half a pitch wide, so that the runtime cannot reduce a pitched form to a flat one.
constexpr size_t PITCH = 512, WIDTH = PITCH / 2, HEIGHT = 2, DEPTH = 2, ROWS = HEIGHT * DEPTH;
constexpr size_t BUFFER_BYTES = PITCH * ROWS;
constexpr size_t MOVED = WIDTH * ROWS;
constexpr int FORM_BYTE = 1, FORM_WORD = 0x01010101, RIVAL_BYTE = 2;
constexpr cudaMemcpyKind UP = cudaMemcpyHostToDevice, DOWN = cudaMemcpyDeviceToHost;
constexpr cudaMemcpyKind ACROSS = cudaMemcpyDeviceToDevice;
static const cudaExtent EXTENT = {WIDTH, HEIGHT, DEPTH};

__device__ char written_symbol[BUFFER_BYTES];
__device__ char read_symbol[BUFFER_BYTES];

// Hands out buffers that it has just begun to overwrite on a stream of its own.
class Rival
{
  public:
    explicit Rival(bool waits) : waits(waits) {}

    void *source(void *buffer = device_buffer(BUFFER_BYTES))
    {
        CHECK(cudaMemsetAsync(buffer, RIVAL_BYTE, BUFFER_BYTES, stream)); // @rival
        if (waits)
            CHECK(cudaStreamSynchronize(stream));
        return buffer;
    }

    void *target(void *buffer = device_buffer(BUFFER_BYTES))
    {
        targets.push_back(buffer);
        return source(buffer);
    }

    bool targets_were_overwritten() const
    {
        CHECK(cudaDeviceSynchronize());
        return std::all_of(targets.begin(), targets.end(), [](const void *buffer) {
            char host[BUFFER_BYTES] = {};
            CHECK(cudaMemcpy(host, buffer, BUFFER_BYTES, DOWN));
            return std::count(host, host + BUFFER_BYTES, FORM_BYTE) == MOVED;
        });
    }

  private:
    const bool waits;
    const cudaStream_t stream = new_stream();
    std::vector<void *> targets;
};

static void *address_of(const void *symbol)
{
    void *address = nullptr;
    CHECK(cudaGetSymbolAddress(&address, symbol));
    return address;
}

static cudaPitchedPtr pitched(void *buffer)
{
    return make_cudaPitchedPtr(buffer, PITCH, WIDTH, HEIGHT);
}

template <class Parameters> static Parameters volume_copy(void *target, void *source)
{
    Parameters copy = {};
    copy.dstPtr = pitched(target);
    copy.srcPtr = pitched(source);
    copy.extent = EXTENT;
    return copy;
}

static int *filled_device_buffer()
{
    int *buffer = device_buffer(BUFFER_BYTES);
    CHECK(cudaMemset(buffer, FORM_BYTE, BUFFER_BYTES));
    CHECK(cudaDeviceSynchronize());
    return buffer;
}

// Made before the first form runs, since pinning memory or loading a symbol's module can synchronize.
struct Operands {
    int *host = pinned_buffer(FORM_WORD, BUFFER_BYTES);
    int *landing = pinned_buffer(0, BUFFER_BYTES);
    int *device = filled_device_buffer();
    void *written_address = address_of(written_symbol);
    void *read_address = address_of(read_symbol);
};

static void sync_forms(Rival &rival, const Operands &with)
{
    CHECK(cudaMemcpy(rival.target(), with.host, MOVED, UP));                       // @upload
    CHECK(cudaMemcpy(with.landing, rival.source(), MOVED, DOWN));                  // @download
    CHECK(cudaMemcpy(rival.target(), with.device, MOVED, ACROSS));                 // @on_device
    CHECK(cudaMemcpy2D(rival.target(), PITCH, with.host, PITCH, WIDTH, ROWS, UP)); // @copy_2d
    auto volume = volume_copy<cudaMemcpy3DParms>(rival.target(), with.host);
    volume.kind = UP;
    CHECK(cudaMemcpy3D(&volume));                                       // @copy_3d
    CHECK(cudaMemset(rival.target(), FORM_BYTE, MOVED));                // @set
    CHECK(cudaMemset2D(rival.target(), PITCH, FORM_BYTE, WIDTH, ROWS)); // @set_2d
    CHECK(cudaMemset3D(pitched(rival.target()), FORM_BYTE, EXTENT));    // @set_3d
    rival.target(with.written_address);
    CHECK(cudaMemcpyToSymbol(written_symbol, with.host, MOVED)); // @to_symbol
    rival.source(with.read_address);
    CHECK(cudaMemcpyFromSymbol(with.landing, read_symbol, MOVED)); // @from_symbol
}

static void async_forms(Rival &rival, const Operands &with)
{
    cudaStream_t stream = new_stream();
    int *host = with.host;
    CHECK(cudaMemcpyAsync(rival.target(), host, MOVED, UP, stream));                       // @upload_async
    CHECK(cudaMemcpyAsync(with.landing, rival.source(), MOVED, DOWN, stream));             // @download_async
    CHECK(cudaMemcpyAsync(rival.target(), with.device, MOVED, ACROSS, stream));            // @on_device_async
    CHECK(cudaMemcpy2DAsync(rival.target(), PITCH, host, PITCH, WIDTH, ROWS, UP, stream)); // @copy_2d_async
    auto volume = volume_copy<cudaMemcpy3DParms>(rival.target(), host);
    volume.kind = UP;
    CHECK(cudaMemcpy3DAsync(&volume, stream));                                       // @copy_3d_async
    CHECK(cudaMemsetAsync(rival.target(), FORM_BYTE, MOVED, stream));                // @set_async
    CHECK(cudaMemset2DAsync(rival.target(), PITCH, FORM_BYTE, WIDTH, ROWS, stream)); // @set_2d_async
    CHECK(cudaMemset3DAsync(pitched(rival.target()), FORM_BYTE, EXTENT, stream));    // @set_3d_async
    rival.target(with.written_address);
    CHECK(cudaMemcpyToSymbolAsync(written_symbol, host, MOVED, 0, UP, stream)); // @to_symbol_async
    rival.source(with.read_address);
    CHECK(cudaMemcpyFromSymbolAsync(with.landing, read_symbol, MOVED, 0, DOWN, stream)); // @from_symbol_async
}

static bool run_forms(void (*forms)(Rival &, const Operands &), bool rival_waits)
{
    use_device(0);
    const Operands operands;
    Rival rival(rival_waits);
    forms(rival, operands);
    const char *landed = reinterpret_cast<const char *>(operands.landing);
    return rival.targets_were_overwritten() && std::count(landed, landed + BUFFER_BYTES, RIVAL_BYTE) == MOVED;
}

// With one GPU the peer is the device itself.
static bool peer_forms(bool rival_waits)
{
    const int peer = last_device();
    use_device(peer);
    int *remote = filled_device_buffer();
    use_device(0);
    Rival rival(rival_waits);
    cudaStream_t stream = new_stream();
    CHECK(cudaMemcpyPeerAsync(rival.target(), 0, remote, peer, MOVED, stream)); // @peer_async
    auto volume = volume_copy<cudaMemcpy3DPeerParms>(rival.target(), remote);
    volume.srcDevice = peer;
    CHECK(cudaMemcpy3DPeerAsync(&volume, stream)); // @peer_3d_async

    // The synchronous forms are serialized with all work on both devices, so they have no race to show.
    if (rival_waits) {
        CHECK(cudaMemcpyPeer(rival.target(), 0, remote, peer, MOVED));
        volume.dstPtr = pitched(rival.target());
        CHECK(cudaMemcpy3DPeer(&volume));
    }
    return rival.targets_were_overwritten();
}

int main(int argc, char **argv)
{
    const std::initializer_list<Variant> variants = {
        {"sync_race", [] { return run_forms(sync_forms, false); }},
        {"sync_ordered", [] { return run_forms(sync_forms, true); }},
        {"async_race", [] { return run_forms(async_forms, false); }},
        {"async_ordered", [] { return run_forms(async_forms, true); }},
        {"peer_race", [] { return peer_forms(false); }},
        {"peer_ordered", [] { return peer_forms(true); }},
    };
    return run_variant(argc, argv, variants);
}
