#include "analyzer/findings/coverage.h"

#define RAISE_LIMIT "raise CUDATRACE_MAX_SIZE (--max-size), or record where more disk space is free"

static struct gap *new_gap(const char *topic, uint64_t count, const char *subject, bool states_count)
{
    return g_memdup2(&(struct gap){topic, count, g_strdup(subject), states_count, NULL}, sizeof(struct gap));
}

/* These give the gap, or NULL if there is none. */
static struct gap *add_gap(GPtrArray *gaps, uint64_t count, const char *topic, const char *subject,
                           bool states_count)
{
    if (!count)
        return NULL;
    g_ptr_array_add(gaps, new_gap(topic, count, subject, states_count));
    return gaps->pdata[gaps->len - 1];
}

static struct gap *add_if(GPtrArray *gaps, bool applies, const char *topic, const char *subject)
{
    return add_gap(gaps, applies, topic, subject, false);
}

static struct gap *add_counted(GPtrArray *gaps, uint64_t count, const char *topic, const char *subject)
{
    return add_gap(gaps, count, topic, subject, true);
}

static void incomplete(struct gap *gap, const char *advice)
{
    if (gap)
        gap->advice = advice;
}

static void add_unmodelled(GPtrArray *gaps, const struct model *model)
{
    GHashTableIter at;
    void *api, *count;

    g_hash_table_iter_init(&at, model->gaps.unmodelled);
    while (g_hash_table_iter_next(&at, &api, &count)) {
        const char *name = trace_api_name(model->trace, GPOINTER_TO_UINT(api));
        g_autofree char *what =
            g_strdup_printf("calls of %s, which is not modelled", name ? name : "an entry point");

        add_counted(gaps, GPOINTER_TO_SIZE(count), "unmodelled-calls", what);
    }
}

static void add_unmeasured(GPtrArray *gaps, const struct checker *checker)
{
    const struct model_gaps *model = &checker->model->gaps;
    uint32_t flags = trace_facts(checker->model->trace)->header.flags;
    bool measuring = flags & TRACE_FILE_MEASURING;
    uint64_t unmeasured =
        model->launches - model->measured_launches - model->described_launches - model->repeated_launches;

    incomplete(
        add_if(
            gaps, flags & TRACE_FILE_EXACT && !measuring, "no-sanitizer",
            "kernels' exact bytes: exact mode could not use NVIDIA's Sanitizer API (libsanitizer-public.so)"),
        "'cudatrace doctor' says how to get it");
    incomplete(
        add_if(gaps, flags & TRACE_FILE_MEASURING_FAILED, "measuring-failed",
               "some kernels' exact bytes: exact mode's device code did not load on this GPU and driver"),
        "build cudatrace with a CUDA toolkit that matches them, and leave 20 MB of the GPU's memory free");
    add_counted(gaps, measuring ? unmeasured : 0, "unmeasured-launches",
                "launches that exact mode did not measure");
    add_counted(
        gaps, model->repeated_launches, "repeated-launches",
        "exact bytes of launches from lines that had been measured often (--exact-kernels . measures all)");
    add_counted(gaps, model->partly_measured_launches, "partial-measurements",
                "launches that exact mode measured only in part");
    /* Only work that runs beside other work can race. */
    add_if(gaps, model->has_concurrent_work && model->indirect_launches, "indirect-accesses",
           measuring ? "what unmeasured kernels reach through pointers in memory or device variables"
                     : "what kernels reach through pointers in memory or device variables");
    add_if(gaps, model->has_concurrent_work && model->launches && flags & TRACE_FILE_TEXTURES, "textures",
           "what kernels reach through textures and surfaces");
}

/* With its stream-ordered allocator, every tensor is an allocation of its own. */
static bool lacks_tensors(const struct model *model)
{
    const GPtrArray *modules = trace_definitions(model->trace, TRACE_MODULE);

    for (unsigned i = 0; !model->tensors.highest && !model->gaps.uses_pools && i < modules->len; i++)
        if (g_str_has_suffix(((const struct trace_module *)modules->pdata[i])->path, "libc10_cuda.so"))
            return true;
    return false;
}

GPtrArray *list_gaps(const struct checker *checker)
{
    const struct trace_facts *facts = trace_facts(checker->model->trace);
    const struct model_gaps *model = &checker->model->gaps;
    GPtrArray *gaps = g_ptr_array_new_with_free_func(gap_free);

    add_if(gaps, !checker->model->all_contexts->len, "no-context",
           "anything on a GPU: the trace shows no CUDA context");
    incomplete(add_counted(gaps, facts->header.lost_calls, "lost-events",
                           "oldest events, dropped at the size limit (CUDATRACE_MAX_SIZE)"),
               RAISE_LIMIT);
    incomplete(add_counted(gaps, facts->header.forgotten_objects, "lost-objects",
                           "live buffers and events, dropped at the size limit"),
               RAISE_LIMIT);
    incomplete(add_if(gaps, facts->header.flags & TRACE_FILE_STACKS_DROPPED, "lost-stacks",
                      "where some calls were made: new stacks were dropped at the size limit"),
               RAISE_LIMIT);
    incomplete(add_if(gaps, facts->header.flags & TRACE_FILE_KERNELS_DROPPED, "lost-kernels",
                      "what some launches touch: new kernels were dropped at the size limit"),
               RAISE_LIMIT);
    incomplete(
        add_if(
            gaps, facts->header.flags & TRACE_FILE_TORN, "torn-state",
            "some live objects: the recorder was compacting them when it was killed or the trace was read"),
        "analyze it once the process has ended, or record it again");
    incomplete(add_if(gaps, facts->damaged, "damaged-trace",
                      "everything after the place where the trace is cut or damaged"),
               "copy or record the trace again");
    incomplete(add_if(gaps, facts->header.flags & TRACE_FILE_STOPPED, "recorder-stopped",
                      "everything after the recorder had to stop"),
               "remove the cause that the recorder printed on standard error, and record again");
    incomplete(
        add_if(gaps, facts->header.flags & TRACE_FILE_BYPASSED, "bypassed-hooks",
               "the calls of a CUDA runtime that reached the driver past the recorder"),
        "load its library without RTLD_DEEPBIND, and preload cudatrace after any other dlsym interposer");
    add_unmodelled(gaps, checker->model);
    incomplete(add_counted(gaps, model->launches_without_arguments, "kernel-arguments",
                           "launches whose arguments the driver would not describe"),
               model->launches_without_arguments < model->launches ? NULL
                                                                   : "use a driver for CUDA 12.4 or later");
    add_counted(gaps, model->unread_launches, "unread-kernels",
                "launches that might conflict, known only by their pointer arguments");
    add_counted(gaps, model->guessed_launches, "kernel-extents",
                "launches that might conflict, whose extents were worked out only in part");
    add_counted(gaps, model->device_map_launches, "device-tensor-maps",
                "launches that might conflict, whose tensor maps are built or kept on the device");
    add_if(gaps, lacks_tensors(checker->model), "tensors",
           "the bounds and lifetimes of tensors: this PyTorch's allocator reported none to the recorder");
    add_counted(gaps, model->unknown_graph_launches, "unknown-graphs",
                "launches of graphs whose nodes are not known");
    add_counted(gaps, model->unknown_nodes, "unknown-nodes",
                "runs of conditional and batch nodes in graphs, and what is in them");
    add_counted(gaps, model->device_graphs, "device-launched-graphs",
                "graphs that kernels may launch, where they do");
    add_counted(gaps, model->updatable_nodes, "updatable-nodes",
                "runs of graph nodes whose arguments kernels may have changed");
    add_counted(gaps, model->forgotten_conflicts, "forgotten-operations",
                "possible conflicts with work that stayed unsynchronized for too long to remember");
    add_counted(gaps, model->programmatic_launches, "programmatic-launches",
                "programmatic launches, events and edges, taken to wait for the kernel before them");
    add_counted(gaps, checker->summary->unrecorded_collectives, "unrecorded-collectives",
                "NCCL kernels with no recorded call, as from a statically linked NCCL");
    add_counted(
        gaps, checker->summary->unmatched_collectives, "unmatched-collectives",
        "whether other ranks match NCCL calls that are one-sided, or on a communicator of unknown origin");
    add_counted(gaps, checker->summary->unchecked_shared_operations, "shared-memory",
                "later operations on memory that other processes share: there were too many to compare");
    add_counted(gaps, model->aliased_mappings, "aliased-mappings",
                "second mappings of the same physical memory, taken for other memory");
    add_counted(gaps, model->array_copies, "arrays", "copies to or from CUDA arrays, on the array's side");
    add_if(gaps, model->missed_runtime_calls, "callbacks-off",
           "the device choice and early failures of a statically linked runtime, while CUPTI was off");
    add_unmeasured(gaps, checker);
    add_if(gaps, model->uses_host_memory && !(facts->header.flags & TRACE_FILE_GUARDS), "host-accesses",
           facts->header.flags & TRACE_FILE_COPY_GUARDS
               ? "CPU accesses beyond the pages that a copy has to itself (--guards watches them)"
               : "CPU accesses to pinned and managed memory");
    add_counted(gaps, model->unguarded_buffers, "unguarded-buffers",
                "later CPU accesses to buffers that became too costly to watch");
    return gaps;
}

void add_kernel_problem(GPtrArray *gaps, const char *problem)
{
    if (!problem)
        return;

    g_autofree char *subject = g_strdup_printf("what kernels' machine code does: %s", problem);
    for (guint i = 0; i < gaps->len; i++)
        if (g_str_equal(((const struct gap *)gaps->pdata[i])->topic, "unread-kernels"))
            incomplete(gaps->pdata[i], g_intern_string(problem));
    g_ptr_array_insert(gaps, 0, new_gap("machine-code", 1, subject, false));
}
