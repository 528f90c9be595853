/* The state of a CUDA process as its trace unfolds. Checks watch it through an observer. */
#ifndef ANALYZER_MODEL_OBJECTS_STATE_H
#define ANALYZER_MODEL_OBJECTS_STATE_H

#include "analyzer/base/freelist.h"
#include "analyzer/base/table.h"
#include "analyzer/kernel/reader.h"
#include "analyzer/model/objects/operation.h"
#include "analyzer/read/measurements.h"

#include <cuda.h>

/* Past either, the oldest unfinished operations are forgotten, and the report says so if it matters. */
#define MOST_PENDING_BYTES       ((size_t)96 << 20)
#define MOST_ABANDONED_TIMELINES 4096

/* A call with its handles looked up, as things stood when it began. Any pointer may be NULL. */
struct step {
    const struct call *call;
    struct site site;
    struct thread *thread;
    struct context *context; /* current */
    struct stream *stream;
    struct event *event;
    struct moment replay; /* for a graph node: the launch of its graph */
    const struct trace_measurement *measurement;
};

/* A stream capture that has begun and not ended. */
struct capture {
    struct site site;
    const struct stream *stream;
};

/* Every callback may be NULL. */
struct observer {
    void *data;
    /* Before the call has any effect. Up to the horizon, only for calls that never returned. */
    void (*call)(void *data, const struct step *step);
    void (*operation)(void *data, const struct step *step, struct operation *operation);
    /* Everything that one new operation conflicts with. */
    void (*conflicts)(void *data, const struct conflict *conflicts, size_t count);
    /* The CPU has touched bytes that these accesses of unfinished operations conflict with, newest first. */
    void (*cpu_access)(void *data, const struct step *step, const GPtrArray *rivals);
    /* `wait` has returned; the work at `clock` is about to be forgotten. */
    void (*completion)(void *data, const struct call *wait, const struct clock *clock);
    /* The same for work that CUDA does not promise to have waited for. It is not forgotten. */
    void (*usual_completion)(void *data, const struct call *wait, const struct clock *clock);
    /* For every call, once its entry has had its effect. The step's thread may have ended by then. */
    void (*entered)(void *data, const struct step *step);
    /* A call that makes an object has returned, or a graph's node has allocated. */
    void (*made)(void *data, const struct step *step);
    /* It is let go: complete if its timeline is done that far, else forgotten or left at the end. */
    void (*retirement)(void *data, const struct operation *operation);
    /* More work may now be known to be done. */
    void (*progress)(void *data);
};

/* What could not be checked. */
struct model_gaps {
    uint64_t launches, described_launches;
    uint64_t measured_launches, partly_measured_launches;
    uint64_t launches_without_arguments;
    uint64_t contested_launches;  /* a possible conflict depended on what they touch */
    uint64_t unread_launches;     /* of those: whose code is not available */
    uint64_t guessed_launches;    /* whose extents are not all known */
    uint64_t device_map_launches; /* which copy through a tensor map that is not among their arguments */
    uint64_t indirect_launches;   /* not measured or described by a library, and not shown to keep to their
                                     arguments */
    bool has_concurrent_work, uses_host_memory, uses_pools;
    uint64_t forgotten_conflicts;
    uint64_t programmatic_launches;
    uint64_t array_copies;
    uint64_t unguarded_buffers;
    uint64_t unknown_graph_launches, unknown_nodes;
    uint64_t repeated_launches;
    uint64_t device_graphs, updatable_nodes, aliased_mappings;
    bool missed_runtime_calls;
    GHashTable *unmodelled; /* api id to count */
};

struct adhoc_state {
    tick last_candidate, examined; /* the newest operation that may write a flag, and the newest looked at */
    unsigned open_queries, polling_queries;
};

struct model {
    const struct trace *trace;
    struct symbols *symbols;
    struct kernel_reader *kernels;
    const struct measurements *measurements; /* set before the first step; may be NULL */
    const GArray *sleeps;                    /* likewise; see sleepers.h */
    struct observer observer;
    uint64_t horizon;

    tick now;
    struct moment unmodelled;      /* the last call that might have ordered work unseen */
    struct site failed_allocation; /* the last one */

    struct regions regions;
    struct regions mappings; /* inside reserved ranges */
    struct tensors tensors;
    GHashTable *mapped_at; /* the address of each physical allocation's last mapping, by its handle */
    struct table contexts, streams, events, threads; /* by handle or id */
    GQueue ended_streams, ended_events;              /* struct tombstone, oldest first */
    GPtrArray *all_contexts, *primary_contexts;      /* the latter are alive */
    GPtrArray *timelines, *idle_timelines;
    GQueue abandoned_timelines; /* closed but unfinished, oldest first */
    unsigned stream_count;
    uint64_t sync_memops_devices; /* by device_bit: their primary contexts have that flag, or will */
    size_t pending_bytes;
    struct freelist freelist; /* for operations and their accesses */
    GPtrArray *exits;         /* see pending_returns.h */

    GHashTable *variables; /* lists of regions, by module handle */
    GArray *captures;      /* struct capture */
    struct graphs *graphs;
    GHashTable *batches;        /* by thread; see copy_batches.h */
    GHashTable *host_functions; /* struct host_function, by number */
    GHashTable *values;         /* the stream writes to each address */
    unsigned unsettled_values, open_gates;
    GHashTable *signatures; /* by kernel id */
    struct adhoc_state adhoc;
    struct progress *progress; /* NULL if the trace has no markers */
    GArray *scratch_conflicts;
    GPtrArray *scratch_pointers, *scratch_tensors;
    struct operation_mark last_operation;
    struct model_gaps gaps;
};

static inline void note_made(const struct model *model, const struct step *step)
{
    if (model->observer.made)
        model->observer.made(model->observer.data, step);
}

static inline void tell_of_progress(const struct model *model)
{
    if (model->observer.progress)
        model->observer.progress(model->observer.data);
}

static inline enum trace_op step_op(const struct step *step)
{
    return step->call->head.record.op;
}

static inline bool step_has(const struct step *step, enum trace_call_flag flag)
{
    return step->call->head.flags & flag;
}

/* Otherwise only a later wait, or the start of the next in its stream, shows that one has returned. */
static inline bool host_function_ends_are_recorded(const struct model *model)
{
    return trace_facts(model->trace)->header.flags & TRACE_FILE_HOST_FUNCTIONS;
}

/*
 * Where the recorder did not see the runtime's own result, it presumes that a missing context gets set up.
 * The runtime revives a primary context, but not one that the program made and destroyed.
 */
static inline bool runtime_recovered(const struct step *step)
{
    bool is_beyond_repair = step->call->head.result == CUDA_ERROR_CONTEXT_IS_DESTROYED && step->context &&
                            !step->context->is_primary && step->context->lifetime.state != ALIVE;

    return step_has(step, TRACE_CALL_HANDLED) && (step->site.runtime_api || !is_beyond_repair);
}

/* With a result that the program got to see. "Not ready" is an answer. */
static inline bool step_has_failed(const struct step *step)
{
    int result = step->call->head.result;

    return result && result != CUDA_ERROR_NOT_READY && !runtime_recovered(step);
}

static inline uint64_t device_bit(int device)
{
    return UINT64_C(1) << (unsigned)device % 64;
}

static inline unsigned device_count(const struct model *model)
{
    return trace_facts(model->trace)->header.device_count;
}

#endif
