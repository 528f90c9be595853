/* The CPU touches memory that unfinished GPU work uses. */
#include "analyzer/checks/by_thread.h"
#include "analyzer/findings/messages.h"
#include "analyzer/findings/order_doubt.h"
#include "analyzer/model/memory/overlap.h"
#include "analyzer/model/order/cpu_accesses.h"

struct rival {
    const struct placed_access *placed;
    struct order order;
    enum severity severity;
    bool is_undecided;
};

/* A thread's read that is a finding, unless it turns out to be the first of a polling loop. */
struct first_read {
    struct finding *draft;
    struct site site, rival;
};

struct reported_access {
    tick operation;
    int weight;
};

struct accesses {
    struct checker *checker;
    struct by_thread *first_reads;
    struct reported_access reported[2]; /* the CPU's last read and last write */
};

static struct rival grade(struct checker *checker, const struct placed_access *placed)
{
    struct order order = order_of_cpu_access(checker->model, placed);
    /* A measurement shows a store, but only the code shows whether it is a flag for the host to poll. */
    bool is_proven = placed->access.certainty == CERTAIN && !placed->operation->code_is_unread;

    if (leaves_undecided(order) || placed->access.is_bound || may_be_leftover(checker->model, placed))
        return (struct rival){placed, order, SEVERITY_NOTE, true};
    return (struct rival){placed, order,
                          MIN(severity_for(order), is_proven ? SEVERITY_ERROR : SEVERITY_WARNING), false};
}

static int weight_of(struct rival rival)
{
    return rival.is_undecided ? -1 : (int)rival.severity;
}

static char *explain(struct checker *checker, struct rival rival, const char *stream)
{
    const char *noun = operation_noun(rival.placed->operation);

    if (rival.order.cause == BY_UNPROMISED_WAIT)
        return g_strdup_printf("only %s waited for the %s, which CUDA does not promise",
                               call_name(checker, &rival.order.site), noun);
    return g_strdup_printf("the %s was only queued, and nothing waited for %s before this access", noun,
                           stream);
}

static void add_doubt(struct checker *checker, struct finding *finding, struct rival rival)
{
    if (rival.placed->access.certainty != CERTAIN)
        finding_downgrade(finding,
                          "the kernel was given a pointer to this memory, but what it touches is not known; "
                          "if it touches this byte, the race is real");
    else if (rival.placed->operation->code_is_unread)
        finding_downgrade(finding,
                          "the kernel's code could not be read; unless it signals the CPU through a flag "
                          "in memory, the race is real");
    doubt_for_order(checker, finding, rival.order);
}

static void describe(struct checker *checker, struct finding *finding, const struct step *step,
                     struct rival rival)
{
    const struct operation *operation = rival.placed->operation;
    g_autofree char *stream = stream_name(&operation->stream);
    uint64_t offset = step->call->memory.address - rival.placed->region->start;
    bool is_write = step->call->memory.flags == TRACE_HOST_WRITE;

    finding->message =
        g_strdup_printf("the CPU %s a buffer while an unfinished %s %s it", is_write ? "writes" : "reads",
                        operation_noun(operation), access_verb(rival.placed));
    finding->evidence = evidence_name(rival.placed->access.evidence);
    finding_add_site(finding, is_write ? "write" : "read", &step->site,
                     g_strdup_printf("byte %" G_GUINT64_FORMAT, offset), g_strdup("on the host"));
    finding_add_access(checker, finding, rival.placed);
    finding_add_site(finding, "replay", &operation->replay.site, NULL, NULL);
    finding_set_memory(finding, rival.placed->region);
    finding->why = explain(checker, rival, stream);
    finding->remedy = (struct remedy){
        REMEDY_WAIT,
        {in_terms_of(checker, &operation->site, "cudaStreamSynchronize", "cuStreamSynchronize")}};
    finding->fix =
        g_strdup_printf("call %s on %s before the access, or record an event after the %s and call %s on it",
                        finding->remedy.steps[0], stream, operation_noun(operation),
                        in_terms_of(checker, &operation->site, "cudaEventSynchronize", "cuEventSynchronize"));
    add_doubt(checker, finding, rival);
}

static void report_first_read(struct checker *checker, void *item)
{
    struct first_read *read = item;
    struct occurrence occurrence = {read->draft->rule, read->draft->severity, &read->site,
                                    .other = &read->rival};

    findings_add_draft(&checker->findings, occurrence, read->draft);
}

static void settle_first_read(void *state, const struct step *step)
{
    struct accesses *accesses = state;
    struct first_read *read = by_thread_get(accesses->first_reads, step);

    if (!read || (!is_polling_memory(step->thread) && continues_polling(step)))
        return;
    if (is_polling_memory(step->thread) && read->draft->rule == RULE_HOST_READ) {
        read->draft->rule = RULE_UNDECIDED_HOST_ACCESS;
        read->draft->severity = SEVERITY_NOTE;
        finding_downgrade(read->draft,
                          "the CPU reads the byte again and again, so it may be waiting for it to change");
    }
    report_first_read(accesses->checker, read);
    by_thread_remove(accesses->first_reads, step);
}

static void check_access(void *state, const struct step *step, const GPtrArray *rivals)
{
    struct accesses *accesses = state;
    struct checker *checker = accesses->checker;
    bool is_write = step->call->memory.flags == TRACE_HOST_WRITE;
    struct rival worst = {0};

    for (unsigned i = 0; i < rivals->len && worst.severity < SEVERITY_ERROR; i++) {
        const struct placed_access *placed = rivals->pdata[i];
        struct rival rival = grade(checker, placed);

        if (!worst.placed || weight_of(rival) > weight_of(worst))
            worst = rival;
    }
    if (!worst.placed || by_thread_get(accesses->first_reads, step))
        return;

    /* An unrolled loop or a memcpy is many instructions, so what one operation suffers is one finding. */
    const struct operation *operation = worst.placed->operation;
    struct reported_access *last = &accesses->reported[is_write];
    if (last->operation == operation->tick && last->weight >= weight_of(worst))
        return;
    *last = (struct reported_access){operation->tick, weight_of(worst)};

    enum rule_id rule = worst.is_undecided ? RULE_UNDECIDED_HOST_ACCESS
                        : is_write         ? RULE_HOST_WRITE
                                           : RULE_HOST_READ;
    struct occurrence occurrence = {rule, worst.severity, &step->site, .other = &operation->site};
    struct finding *finding =
        is_write ? findings_add(&checker->findings, occurrence) : finding_draft(occurrence);
    if (finding)
        describe(checker, finding, step, worst);
    if (!is_write)
        by_thread_put(accesses->first_reads, step, &(struct first_read){finding, step->site, operation->site},
                      sizeof(struct first_read));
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

const struct check host_access_check = {
    start, {.call = settle_first_read, .cpu_access = check_access}, .finish = finish};
