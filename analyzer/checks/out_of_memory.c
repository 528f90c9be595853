/* A process that ends badly just after it was refused memory. One that goes on has handled that. */
#include "analyzer/checks/check.h"
#include "analyzer/findings/memory_holders.h"
#include "analyzer/findings/messages.h"

/* Cleaning up on the way out may launch a few. */
enum {
    MOST_LATER_LAUNCHES = 32
};

struct shortage {
    struct checker *checker;
    struct finding *draft; /* of the last refusal, unless the program has got over it */
    struct site site;
    uint64_t size;
    unsigned later_launches;
};

static void *start(struct checker *checker)
{
    const struct trace_facts *facts = trace_facts(checker->model->trace);
    bool ends_well = facts->ending.state == PROCESS_EXITED && !(facts->header.flags & TRACE_FILE_FAILED);
    bool reaches_end = !facts->damaged && !(facts->header.flags & TRACE_FILE_STOPPED);

    if (ends_well || !reaches_end || facts->ending.state == PROCESS_RUNNING)
        return NULL;
    return g_memdup2(&(struct shortage){.checker = checker}, sizeof(struct shortage));
}

static struct occurrence occurrence_of(const struct shortage *shortage)
{
    return (struct occurrence){RULE_OUT_OF_MEMORY, SEVERITY_WARNING, .site = &shortage->site};
}

static void append_share(GString *text, const char *words, uint64_t bytes)
{
    g_autofree char *size = size_phrase(bytes);

    if (bytes)
        g_string_append_printf(text, "; %s %s", size, words);
}

static char *explain(struct holdings holdings)
{
    g_autofree char *total = size_phrase(holdings.total);
    GString *why = g_string_new(NULL);

    g_string_printf(why, "the process then ended badly, holding %s there", total);
    append_share(why, "of that was free between tensors", holdings.cached);
    append_share(why, "belongs to lines that are not listed", holdings.unlisted);
    return g_string_free(g_string_append(why, "; what other processes held is not known"), false);
}

static void draft_finding(struct shortage *shortage, const struct step *step)
{
    enum trace_memory_kind kind = step->call->memory.kind;
    const struct context *context = step->stream ? step->stream->label.context : step->context;
    bool is_pinned = kind == TRACE_MEMORY_PINNED || kind == TRACE_MEMORY_REGISTERED;
    int device = is_pinned ? -1 : context ? MAX(context->device, 0) : 0;
    g_autofree char *size = size_phrase(shortage->size);
    struct finding *finding = shortage->draft = finding_draft(occurrence_of(shortage));

    finding->message = is_pinned
                           ? g_strdup_printf("out of memory: %s could not be pinned", size)
                           : g_strdup_printf("out of memory: %s did not fit on device %d", size, device);
    finding_add_step(finding, "call", step);
    finding->why = explain(list_holders(shortage->checker, device, finding));
    finding->fix = g_strdup("ask for less, or free sooner what the largest holders keep");
}

static bool asks_for_memory(const struct step *step)
{
    return step_op(step) == TRACE_OP_ALLOCATE || step_op(step) == TRACE_OP_TENSOR_CREATE;
}

static void note_call(void *state, const struct step *step)
{
    struct shortage *shortage = state;
    const struct call *call = step->call;

    if (asks_for_memory(step) && call->head.result == CUDA_ERROR_OUT_OF_MEMORY &&
        !step_has(step, TRACE_CALL_AT_EXIT)) {
        g_clear_pointer(&shortage->draft, finding_free);
        *shortage = (struct shortage){shortage->checker, .site = step->site, .size = call->memory.size};
        draft_finding(shortage, step);
        return;
    }
    if (!shortage->draft || step->site.thread != shortage->site.thread || !call_succeeded(call))
        return;
    shortage->later_launches += step_op(step) == TRACE_OP_LAUNCH || step_op(step) == TRACE_OP_GRAPH_LAUNCH;
    if (shortage->later_launches > MOST_LATER_LAUNCHES ||
        (asks_for_memory(step) && call->memory.size >= shortage->size / 4))
        g_clear_pointer(&shortage->draft, finding_free);
}

static void finish(void *state)
{
    struct shortage *shortage = state;

    if (shortage->draft)
        findings_add_draft(&shortage->checker->findings, occurrence_of(shortage), shortage->draft);
    g_free(shortage);
}

const struct check out_of_memory_check = {start, .observer.call = note_call, .finish = finish};
