/* The CPU touches memory that unfinished GPU work uses. */
#include "analyzer/checks/handover.h"
#include "analyzer/checks/phrases.h"
#include "analyzer/model/footprint.h"
#include "analyzer/model/pending.h"
#include "trace/exact.h"

enum {
    NO_FINDING = -1,
    SEARCHED_OPERATIONS = 4096, /* on each stream, from the newest */
};

struct host_access {
    struct extent bytes;
    bool is_write;
    const struct region *region;

    /* The worst conflict so far. */
    const struct placed_access *rival;
    int severity;
    bool may_be_ordered;
};

/* A host function holds back the work behind it, and may wait for any thread to fill a buffer. */
static void track_host_functions(struct checker *checker, const struct step *step)
{
    struct host_function_span *span = &checker->host_functions;
    struct timeline *timeline = step->stream ? step->stream->timeline : NULL;
    enum trace_op op = step_op(step);

    if (span->timeline && (span->timeline->done > span->last || op == TRACE_OP_CONTEXT_SYNC ||
                           (op == TRACE_OP_STREAM_SYNC && timeline == span->timeline)))
        span->timeline = NULL;
    if (op == TRACE_OP_HOST_FUNCTION && timeline)
        *span = (struct host_function_span){timeline, span->timeline ? span->first : checker->model->now,
                                            checker->model->now};
}

static bool may_be_ordered(struct checker *checker, const struct placed_access *placed)
{
    const struct host_function_span *span = &checker->host_functions;

    return (span->timeline && placed->operation->tick > span->first) ||
           (placed->may_be_atomic && !placed->operation->code_is_unread) ||
           placed->operation->footprint_flags & (FOOTPRINT_POLLS | FOOTPRINT_SIGNALS) ||
           may_be_handed_over(checker, &(struct conflict){placed, placed, 0});
}

static int grade(struct checker *checker, struct host_access *host, const struct placed_access *placed)
{
    const struct operation *operation = placed->operation;
    enum access_mode mode = placed->access.mode;
    uint64_t shared;

    if (mode == ACCESS_ATOMIC || !modes_conflict(mode, host->is_write ? ACCESS_WRITE : ACCESS_READ) ||
        !extents_overlap(&placed->access.extent, &host->bytes, &shared) || may_be_leftover(checker, placed))
        return NO_FINDING;
    if (may_be_ordered(checker, placed)) {
        host->may_be_ordered = true;
        return NO_FINDING;
    }
    if (operation->tick <= operation->timeline->waited.tick)
        return SEVERITY_NOTE;
    /* A measurement shows a store, but only the code shows whether it is a flag for the host to poll. */
    return placed->access.certainty == CERTAIN && !spans_unmodelled_call(checker, operation) &&
                   !operation->code_is_unread
               ? SEVERITY_ERROR
               : SEVERITY_WARNING;
}

static bool touches(const struct operation *operation, const struct region *region)
{
    for (unsigned i = 0; i < operation->touch_count; i++)
        if (operation->touches[i].region == region)
            return true;
    return false;
}

static void search_timeline(struct checker *checker, struct host_access *host,
                            const struct timeline *timeline)
{
    const GList *at = timeline->pending.tail;

    for (unsigned left = SEARCHED_OPERATIONS; at && left && host->severity < SEVERITY_ERROR;
         left--, at = at->prev) {
        struct operation *operation = at->data;

        if (is_allocator_operation(operation) || !touches(operation, host->region))
            continue;
        resolve_accesses(checker->model, operation);
        for (unsigned i = 0; i < operation->access_count; i++) {
            int severity = grade(checker, host, &operation->accesses[i]);

            if (severity > host->severity) {
                host->severity = severity;
                host->rival = &operation->accesses[i];
            }
        }
    }
}

static char *explain(struct checker *checker, const struct host_access *host, const char *stream)
{
    const struct operation *operation = host->rival->operation;
    const char *noun = operation_noun(operation);

    if (host->severity == SEVERITY_NOTE)
        return g_strdup_printf("only %s waited for the %s, which CUDA does not promise",
                               call_name(checker, &operation->timeline->waited.site), noun);

    g_autofree char *why =
        g_strdup_printf("the %s was only queued, and nothing waited for %s before this access", noun, stream);
    if (host->severity == SEVERITY_ERROR)
        return g_steal_pointer(&why);
    if (host->rival->access.certainty == CERTAIN && operation->code_is_unread)
        return g_strdup_printf("%s. Unproven: the kernel's code could not be read; unless it signals the CPU "
                               "through a flag in memory, the race is real",
                               why);
    if (host->rival->access.certainty == CERTAIN)
        return g_strdup_printf(
            "%s. Unproven: %s was called before, and cudatrace does not know what it orders", why,
            call_name(checker, &checker->model->unmodelled.site));
    return g_strdup_printf("%s. Unproven: the kernel was given a pointer to this byte, but what it touches "
                           "is not known; if it touches this byte, the race is real",
                           why);
}

static void describe(struct checker *checker, struct finding *finding, const struct step *step,
                     const struct host_access *host)
{
    const struct operation *operation = host->rival->operation;
    g_autofree char *stream = stream_name(&operation->stream);
    uint64_t offset = host->bytes.start - host->region->start;

    finding->message = g_strdup_printf("the CPU %s a buffer while an unfinished %s %s it",
                                       host->is_write ? "writes" : "reads", operation_noun(operation),
                                       access_verb(host->rival));
    finding->evidence = evidence_name(host->rival->access.evidence);
    finding_add_site(finding, host->is_write ? "write" : "read", &step->site,
                     g_strdup_printf("byte %" G_GUINT64_FORMAT, offset), g_strdup("on the host"));
    finding_add_access(finding, host->rival);
    finding_add_site(finding, "replay", &operation->replay.site, NULL, NULL);
    finding_set_memory(finding, host->region);
    finding->why = explain(checker, host, stream);
    finding->remedy = (struct remedy){
        REMEDY_WAIT,
        {in_terms_of(checker, &operation->site, "cudaStreamSynchronize", "cuStreamSynchronize")}};
    finding->fix =
        g_strdup_printf("call %s on %s before the access, or record an event after the %s and call %s on it",
                        finding->remedy.steps[0], stream, operation_noun(operation),
                        in_terms_of(checker, &operation->site, "cudaEventSynchronize", "cuEventSynchronize"));
}

static void judge(struct checker *checker, const struct step *step, struct host_access *host)
{
    const GPtrArray *timelines = checker->model->timelines;

    for (unsigned i = 0; i < timelines->len; i++)
        search_timeline(checker, host, timelines->pdata[i]);
    if (!host->rival) {
        checker->handed_over_conflicts += host->may_be_ordered;
        return;
    }

    /* An unrolled loop or a memcpy is many instructions, so what one operation suffers is one finding. */
    const struct operation *operation = host->rival->operation;
    struct occurrence occurrence = {
        .rule = host->is_write ? RULE_HOST_WRITE : RULE_HOST_READ,
        .severity = host->severity,
        .site = &step->site,
        .other = &operation->site,
    };
    struct reported_access *last = &checker->reported_accesses[host->is_write];
    if (last->operation == operation->tick && last->severity >= occurrence.severity)
        return;
    *last = (struct reported_access){operation->tick, occurrence.severity};

    struct finding *finding = findings_add(&checker->findings, occurrence);
    if (finding)
        describe(checker, finding, step, host);
}

void check_host_access(struct checker *checker, const struct step *step)
{
    const struct trace_memory *memory = &step->call->memory;

    track_host_functions(checker, step);
    if (step_op(step) != TRACE_OP_HOST_ACCESS)
        return;

    struct host_access host = {
        .bytes = extent_linear(memory->address, memory->size),
        .is_write = memory->flags == TRACE_HOST_WRITE,
        .region = regions_at(&checker->model->regions, memory->address),
        .severity = NO_FINDING,
    };
    if (!region_is_alive(host.region) || !extent_normalize(&host.bytes) || !pending_user_of(host.region))
        return;
    if (memory->flags == TRACE_HOST_UNGUARDED)
        checker->unguarded_buffers++;
    else if (memory->flags < TRACE_HOST_UNGUARDED)
        judge(checker, step, &host);
}
