/* The CPU touches memory that unfinished GPU work uses. */
#include "analyzer/checks/by_thread.h"
#include "analyzer/checks/check.h"
#include "analyzer/checks/handover.h"
#include "analyzer/checks/host_flags.h"
#include "analyzer/findings/messages.h"
#include "analyzer/model/memory/access_history.h"
#include "analyzer/model/memory/accesses.h"
#include "analyzer/model/order/host_functions.h"
#include "trace/exact.h"

#include <cuda.h>

enum {
    NO_FINDING = -1,
    SEARCHED_OPERATIONS = 4096, /* on each stream, from the newest */
    POLLING_READS = 3,          /* in a row, of one byte; compilers often peel the first off the loop */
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

/* A thread's read that is a finding, unless it turns out to be the first of a polling loop. */
struct first_read {
    struct finding *draft;
    struct site site, rival;
    uint64_t address;
    uint32_t last_stack;
    unsigned count;
};

struct reported_access {
    tick operation;
    enum severity severity;
};

struct accesses {
    struct checker *checker;
    struct by_thread *first_reads;
    struct reported_access reported[2]; /* the CPU's last read and last write */
};

/* A host function holds back the work behind it, and may wait for any thread to fill a buffer. */
static bool may_be_ordered(struct checker *checker, const struct placed_access *placed)
{
    return host_function_before(checker->model, &placed->operation->past->clock, &(struct clock){0}) ||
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
                   !operation->code_is_unread && !watched_flag_after(checker, mark_of(operation))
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

            if (severity != NO_FINDING && !host->is_write)
                note_watched(operation);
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
    return g_strdup_printf("the %s was only queued, and nothing waited for %s before this access", noun,
                           stream);
}

static void add_doubt(struct checker *checker, struct finding *finding, const struct host_access *host)
{
    const struct operation *operation = host->rival->operation;

    if (host->rival->access.certainty != CERTAIN)
        finding_downgrade(finding,
                          "the kernel was given a pointer to this byte, but what it touches is not known; "
                          "if it touches this byte, the race is real");
    else if (operation->code_is_unread)
        finding_downgrade(finding,
                          "the kernel's code could not be read; unless it signals the CPU through a flag "
                          "in memory, the race is real");
    else if (spans_unmodelled_call(checker, operation))
        finding_downgrade(finding, "%s was called before, and cudatrace does not know what it orders",
                          call_name(checker, &checker->model->unmodelled.site));
    else
        doubt_for_poll(checker, finding, watched_flag_after(checker, mark_of(operation)));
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
    if (host->severity == SEVERITY_WARNING)
        add_doubt(checker, finding, host);
}

static void hold_first_read(struct accesses *accesses, const struct step *step,
                            const struct host_access *host, struct occurrence occurrence)
{
    struct first_read read = {finding_draft(occurrence), step->site,       *occurrence.other,
                              host->bytes.start,         step->site.stack, .count = 1};

    describe(accesses->checker, read.draft, step, host);
    by_thread_put(accesses->first_reads, step, &read, sizeof read);
}

static void report_first_read(struct checker *checker, void *value)
{
    struct first_read *read = value;
    struct occurrence occurrence = {RULE_HOST_READ, read->draft->severity, &read->site,
                                    .other = &read->rival};

    findings_add_draft(&checker->findings, occurrence, read->draft);
}

static void settle_host_reads(void *state, const struct step *step)
{
    struct accesses *accesses = state;
    struct first_read *read = by_thread_get(accesses->first_reads, step);
    const struct trace_memory *memory = &step->call->memory;
    bool is_access = step_op(step) == TRACE_OP_HOST_ACCESS;
    bool is_repeat =
        read && is_access && memory->flags == TRACE_HOST_READ && memory->address == read->address;

    /* A loop may ask between its reads whether the stream has failed. */
    if (!read || is_repeat || step_op(step) == TRACE_OP_HOST_ORDER ||
        step->call->head.result == CUDA_ERROR_NOT_READY)
        return;
    report_first_read(accesses->checker, read);
    by_thread_remove(accesses->first_reads, step);
}

/* False if it is the thread's first read of that byte. */
static bool count_repeated_read(struct accesses *accesses, const struct step *step,
                                const struct operation *writer)
{
    struct first_read *read = by_thread_get(accesses->first_reads, step);

    if (!read)
        return false;
    if (++read->count >= POLLING_READS && read->last_stack == step->site.stack) {
        note_signalled(writer);
        accesses->checker->gaps.handed_over_conflicts++;
        finding_free(read->draft);
        by_thread_remove(accesses->first_reads, step);
    } else {
        read->last_stack = step->site.stack;
    }
    return true;
}

static void judge(struct accesses *accesses, const struct step *step, struct host_access *host)
{
    const GPtrArray *timelines = accesses->checker->model->timelines;

    for (unsigned i = 0; i < timelines->len; i++)
        search_timeline(accesses->checker, host, timelines->pdata[i]);
    if (!host->rival) {
        accesses->checker->gaps.handed_over_conflicts += host->may_be_ordered;
        return;
    }

    const struct operation *operation = host->rival->operation;
    if (count_repeated_read(accesses, step, operation))
        return;

    /* An unrolled loop or a memcpy is many instructions, so what one operation suffers is one finding. */
    struct occurrence occurrence = {
        .rule = host->is_write ? RULE_HOST_WRITE : RULE_HOST_READ,
        .severity = host->severity,
        .site = &step->site,
        .other = &operation->site,
    };
    struct reported_access *last = &accesses->reported[host->is_write];
    if (last->operation == operation->tick && last->severity >= occurrence.severity)
        return;
    *last = (struct reported_access){operation->tick, occurrence.severity};
    if (!host->is_write) {
        hold_first_read(accesses, step, host, occurrence);
        return;
    }

    struct finding *finding = findings_add(&accesses->checker->findings, occurrence);
    if (finding)
        describe(accesses->checker, finding, step, host);
}

static void check_host_access(void *state, const struct step *step)
{
    struct accesses *accesses = state;
    const struct trace_memory *memory = &step->call->memory;

    if (step_op(step) != TRACE_OP_HOST_ACCESS || !call_succeeded(step->call) ||
        step->call->head.entry <= accesses->checker->model->horizon)
        return;

    struct host_access host = {
        .bytes = extent_linear(memory->address, memory->size),
        .is_write = memory->flags == TRACE_HOST_WRITE,
        .region = regions_at(&accesses->checker->model->regions, memory->address),
        .severity = NO_FINDING,
    };
    if (!region_is_alive(host.region) || !extent_normalize(&host.bytes) || !pending_user_of(host.region))
        return;
    if (memory->flags == TRACE_HOST_UNGUARDED) {
        accesses->checker->gaps.unguarded_buffers++;
        note_watched(pending_user_of(host.region));
    } else if (memory->flags < TRACE_HOST_UNGUARDED) {
        judge(accesses, step, &host);
    }
}

static void note_call(void *state, const struct step *step)
{
    settle_host_reads(state, step);
    check_host_access(state, step);
}

static void *start(struct checker *checker)
{
    return g_memdup2(&(struct accesses){checker, .first_reads = by_thread_start(checker)},
                     sizeof(struct accesses));
}

static void finish(void *state)
{
    by_thread_finish(((struct accesses *)state)->first_reads, report_first_read);
    g_free(state);
}

const struct check host_access_check = {start, .observer.call = note_call, .finish = finish};
