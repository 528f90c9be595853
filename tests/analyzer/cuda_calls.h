/* The calls of a synthetic program. Copies, memsets and allocations are BUFFER_SIZE long. */
#ifndef TESTS_ANALYZER_CUDA_CALLS_H
#define TESTS_ANALYZER_CUDA_CALLS_H

#include "analyzer/base/footprint.h"
#include "tests/analyzer/builder.h"

struct call *with_handles(const char *name, enum trace_op op, struct trace_handles handles);
struct call *on_stream(const char *name, enum trace_op op, uint64_t stream, uint64_t event);
struct call *with_memory(const char *name, enum trace_op op, uint64_t address, uint64_t size,
                         enum trace_memory_kind kind);

struct call *retain_primary(enum test_context context);
struct call *reset_primary(enum test_context context);
struct call *create_context(void);
struct call *destroy_context(void);
struct call *enable_peer(enum test_context peer);
struct call *sync_context(void);

struct call *create_stream(uint64_t stream, unsigned flags);
struct call *destroy_stream(uint64_t stream);
struct call *sync_stream(uint64_t stream);
struct call *query_stream(uint64_t stream);

struct call *create_event(uint64_t event, unsigned flags);
struct call *destroy_event(uint64_t event);
struct call *record_on(uint64_t event, uint64_t stream);
struct call *wait_event(uint64_t stream, uint64_t event);
struct call *sync_event(uint64_t event);
struct call *query_event(uint64_t event);
struct call *elapsed_time(uint64_t start, uint64_t end);

struct call *allocate_at(uint64_t address);
struct call *register_host(uint64_t address, uint64_t size);
struct call *release(uint64_t address);

struct call *copy_sync(uint64_t target, uint64_t source);
struct call *copy_async(uint64_t target, uint64_t source, uint64_t stream);
struct call *fill_sync(uint64_t target);
struct call *fill(uint64_t target, uint64_t stream);
struct call *launch(enum test_kernel kernel, uint64_t pointer, uint64_t number, uint64_t stream);
struct call *unmodelled_call(void);

/* Its code is known to have these flags, and to make `access` if that is not NULL. */
struct call *launch_inferred_on(uint64_t pointer, uint64_t stream, unsigned flags,
                                const struct access *access);
/* The same on OTHER_BUFFER. */
struct call *launch_inferred(uint64_t stream, unsigned flags, const struct access *access);
struct access certain(enum access_mode mode, uint64_t start, uint64_t width);

struct call *cpu(enum trace_host_access what, uint64_t address);

struct call *queue_function(uint64_t number, uint64_t stream);
struct call *start_function(uint64_t number);
struct call *end_function(uint64_t number);

/* These change a copy or memset. */
struct call *sized(struct call *call, uint64_t width);
struct call *stated(struct call *call, enum trace_side target, enum trace_side source);
/* The driver does not know its target, as after a free. */
struct call *with_stale_target(struct call *call);

#endif
