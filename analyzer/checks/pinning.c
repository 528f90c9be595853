/* Asynchronous copies whose host memory is not pinned. */
#include "analyzer/checks/by_thread.h"
#include "analyzer/findings/harmless.h"
#include "analyzer/findings/messages.h"
#include "analyzer/model/memory/accesses.h"
#include "analyzer/model/order/transfers.h"

/* A warning or a note, depending on whether the thread waits for it straight away. */
struct unsettled_copy {
    enum rule_id rule;
    struct site site, pinned, unpinned;
    struct operation_mark mark;
    enum trace_operand operand;
    uint64_t bytes, pinned_bytes;
    const char *harmless;
};

static void count_pinned(struct regions *regions, uint64_t start, uint64_t end, struct unsettled_copy *copy)
{
    for (const struct region *region; start < end && (region = regions_first_in(regions, start, end));
         start = region->end) {
        if (!region_is_on_host(region))
            continue;
        if (region_is_alive(region)) {
            copy->pinned_bytes += MIN(end, region->end) - MAX(start, region->start);
            copy->pinned = region->lifetime.made;
        } else if (region->kind == TRACE_MEMORY_REGISTERED) {
            copy->unpinned = *end_of(&region->lifetime);
        }
    }
}

static void check_copy(void *state, const struct step *step, struct operation *operation)
{
    struct checker *checker = ((struct by_thread *)state)->checker;
    const struct call *call = &operation->call;
    struct extent extent;

    if (step_op(step) != TRACE_OP_COPY || !step_has(step, TRACE_CALL_ASYNC) || !is_plain_work(operation))
        return;

    enum trace_memory_kind target = operand_kind(checker->model, call, TRACE_TARGET);
    enum trace_memory_kind source = operand_kind(checker->model, call, TRACE_SOURCE);
    enum trace_operand operand = is_host(target) ? TRACE_TARGET : TRACE_SOURCE;
    if (is_host(target) == is_host(source) || !copy_extent(call, operand, &extent))
        return;

    const struct region *region = regions_at(&checker->model->regions, extent.start);
    if (region_is_alive(region) && region_is_on_host(region) && extent_end(&extent) <= region->end)
        return;

    struct unsettled_copy copy = {.rule = RULE_PAGEABLE_COPY,
                                  .site = step->site,
                                  .mark = mark_of(operation),
                                  .operand = operand,
                                  .bytes = extent_end(&extent) - extent.start};
    bool starts_pinned = (is_host(target) ? target : source) == TRACE_MEMORY_PINNED;
    count_pinned(&checker->model->regions, extent.start, extent_end(&extent), &copy);
    /* Pinned by a call that no hook sees, if the driver says so and the trace does not. */
    if (copy.pinned_bytes == copy.bytes || (starts_pinned && !copy.pinned_bytes))
        return;
    if (copy.pinned_bytes)
        copy.rule = RULE_PARTLY_PINNED_COPY;
    else if (copy.unpinned.thread)
        copy.rule = RULE_UNREGISTERED_COPY;
    copy.harmless = harmless_reason(checker, copy.rule, call, &step->site, NULL);
    by_thread_put(state, step, &copy, sizeof copy);
}

static char *memory_phrase(const struct unsettled_copy *copy)
{
    g_autofree char *pinned = size_phrase(copy->pinned_bytes);

    if (copy->rule == RULE_PARTLY_PINNED_COPY)
        return g_strdup_printf("host memory of which only %s is pinned", pinned);
    return g_strdup(copy->rule == RULE_UNREGISTERED_COPY ? "host memory that is no longer pinned"
                                                         : "pageable host memory");
}

static char *fix_for(struct checker *checker, const struct unsettled_copy *copy, struct remedy *remedy)
{
    const char *pin = in_terms_of(checker, &copy->site, "cudaHostRegister", "cuMemHostRegister");

    if (copy->rule == RULE_PARTLY_PINNED_COPY)
        return g_strdup_printf("give %s the whole range", pin);
    if (copy->rule == RULE_UNREGISTERED_COPY) {
        remedy->kind = REMEDY_POSTPONE;
        return g_strdup("unregister the memory only after its last copy has completed");
    }
    *remedy = (struct remedy){REMEDY_BEFORE, {pin}};
    return g_strdup_printf("allocate the buffer with %s, or pin it with %s",
                           in_terms_of(checker, &copy->site, "cudaMallocHost", "cuMemAllocHost"), pin);
}

static void report(struct checker *checker, void *data)
{
    const struct unsettled_copy *copy = data;
    bool is_awaited = !is_unfinished(copy->mark);
    struct finding *finding = findings_add(
        &checker->findings,
        (struct occurrence){copy->rule, is_awaited || copy->harmless ? SEVERITY_NOTE : SEVERITY_WARNING,
                            .site = &copy->site});

    if (!finding)
        return;

    g_autofree char *size = size_phrase(copy->bytes);
    g_autofree char *memory = memory_phrase(copy);
    finding->message = g_strdup_printf("%s copies %s %s %s", call_name(checker, &copy->site), size,
                                       copy->operand == TRACE_TARGET ? "to" : "from", memory);
    finding->why =
        g_strdup(is_awaited ? "the thread waits for the copy straight away, so this only costs bandwidth"
                            : "such a copy may block the thread until the stream's earlier work is done, and "
                              "CUDA does not say when the host buffer is safe to touch again");
    finding->fix = fix_for(checker, copy, &finding->remedy);
    finding_add_site(finding, "copy", &copy->site, NULL, stream_place(&copy->mark.stream));
    finding_add_site(finding, "pinned", &copy->pinned, NULL, NULL);
    finding_add_site(finding, "ended", &copy->unpinned, NULL, NULL);
    /* A framework makes one for each tensor that it moves. */
    finding->is_harmless = is_awaited && symbols_called_by_library(checker->symbols, copy->site.stack);
    finding_set_harmless(finding, is_awaited ? NULL : copy->harmless);
}

static void settle(void *data, const struct step *step)
{
    struct by_thread *state = data;
    struct unsettled_copy *copy = by_thread_get(state, step);
    enum trace_op op = step_op(step);
    bool moves_on = op_is(op, OP_QUEUES_WORK) || op == TRACE_OP_FREE || op == TRACE_OP_GRAPH_LAUNCH ||
                    op == TRACE_OP_THREAD_EXIT;

    if (copy && (moves_on || !is_unfinished(copy->mark))) {
        report(state->checker, copy);
        by_thread_remove(state, step);
    }
}

static void finish(void *state)
{
    by_thread_finish(state, report);
}

const struct check pinning_check = {
    by_thread_start, {.call = settle, .operation = check_copy}, .finish = finish};
