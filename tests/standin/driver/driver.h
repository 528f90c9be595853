// The driver's objects, and what its files ask of each other. Callers hold driver_lock.
#ifndef STANDIN_DRIVER_H
#define STANDIN_DRIVER_H

#include "../tools.h"
#include "cubin.h"
#include "entry.h"
#include "pool.h"

enum {
    MAX_DEVICES = 16,
    MAX_CONTEXTS = 64,
    MAX_THREADS_PER_BLOCK = 1024
};
#define MEMORY_SIZE ((size_t)16 << 30)

// Work takes effect when it is queued; only its completion is simulated. Each piece draws a ticket
// from one rising counter, and `queued` and `done` hold the newest ticket in that state.
typedef uint64_t ticket_t;

struct CUstream_st {
    struct slot slot; // owned by its context
    unsigned flags, polls;
    int priority;
    ticket_t queued, done;
    ticket_t blocker; // the newest hung kernel or host function that it is behind
    unsigned long long id;
    ticket_t awaited; // the newest work of another stream that this one waits for
    CUgraph capture;  // or NULL
    bool capture_is_invalidated;
};

struct CUctx_st {
    struct slot slot;
    CUdevice device;
    bool primary;
    unsigned retains;
    unsigned long long id;
    uint64_t peers; // a bit per context_index
    CUresult sticky_error;
    ticket_t done, blocking_queued, blocking_done, blocking_blocker;
    struct CUstream_st legacy_stream;
};

// A stream's work up to a ticket.
struct marker {
    CUstream stream;
    ticket_t ticket, blocker;
};

enum memory_kind {
    MEMORY_DEVICE,
    MEMORY_MANAGED,
    MEMORY_PINNED,
    MEMORY_REGISTERED
};

struct allocation {
    CUdeviceptr start;
    size_t size;
    enum memory_kind kind;
    CUcontext context; // NULL for a library's managed variable
    unsigned long long id;
};

// entry.c
extern struct tools driver_tools;
int setting(const char *variable, int fallback);

// device.c
extern atomic_int device_count; // 0 before cuInit
CUresult check_device(CUdevice device);

// context.c
CUcontext current_context(void);
CUresult check_context(CUcontext context);
size_t context_index(CUcontext context);
bool context_reaches(CUcontext context, const struct allocation *allocation);

// work.c; the waits let go of driver_lock while host functions run.
ticket_t newest_ticket(void);
struct marker queue_work(CUstream stream);
struct marker queue_blocker(CUstream stream);
struct marker stream_marker(CUstream stream);
void queue_wait(CUstream stream, struct marker marker);
bool work_is_done(struct marker marker);
CUresult poll_work(struct marker marker);
CUresult wait_for_work(struct marker marker);
CUresult wait_for_context(CUcontext context);

// graph.c
CUresult capture_kernel(CUgraph graph, const CUlaunchConfig *config, CUfunction function,
                        const struct cubin_symbol *kernel, void **arguments);

// mishap.c; the wait lets go of driver_lock.
void start_mishap(CUstream stream, const struct cubin_symbol *kernel, void **arguments);
bool kernel_hangs(void);
bool kernel_blocks(ticket_t blocker);
void wait_for_hung_kernel(void);

// host_function.c
bool host_function_is_due(void);
bool host_function_blocks(ticket_t blocker);
void wait_for_due_host_functions(void);

// write_value.c
void release_writes(void);

// stream.c
CUresult resolve_stream(CUstream *stream);
void release_streams(CUcontext context);

// event.c
CUresult create_event(CUevent *event, unsigned flags);
void release_events(CUcontext context);

// address_space.c
CUresult allocate(CUdeviceptr *start, size_t size, enum memory_kind kind, CUcontext context);
CUresult register_range(CUdeviceptr start, size_t size);
const struct allocation *find_allocation(CUdeviceptr address);
bool allocation_covers(const struct allocation *allocation, CUdeviceptr start, size_t size);
bool is_driver_address(CUdeviceptr address);
size_t allocated_size(void);
void release_allocation(CUdeviceptr start);
void release_allocations(CUcontext context);

// module.c
void release_modules(CUcontext context);

// binding.c
const struct cubin_symbol *find_launchable(CUfunction function_or_kernel, CUcontext context);

static inline CUcontext stream_context(CUstream stream)
{
    return stream->slot.owner;
}

static inline bool is_host_memory(const struct allocation *allocation)
{
    return allocation->kind == MEMORY_PINNED || allocation->kind == MEMORY_REGISTERED;
}

#endif
