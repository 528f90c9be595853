#include "analyzer/checks/analysis.h"

#include "analyzer/checks/checker.h"
#include "analyzer/checks/faults.h"
#include "analyzer/checks/host_flags.h"
#include "analyzer/checks/post_mortem.h"
#include "analyzer/checks/sleep_sync.h"
#include "analyzer/findings/coverage.h"
#include "analyzer/model/model.h"
#include "analyzer/model/order/sleepers.h"

static void on_call(void *data, const struct step *step)
{
    struct checker *checker = data;

    if (step->call->head.entry <= checker->model->horizon) {
        if (checker->waiters)
            waiters_note_call(checker->waiters, checker->model, step);
        return;
    }
    if (checker->timing)
        timing_note_call(checker, step);
    if (step_op(step) == TRACE_OP_HOST_ORDER)
        return;
    if (checker->waiters)
        waiters_note_call(checker->waiters, checker->model, step);
    if (checker->faults.surfaced)
        settle_fault(checker, step);
    checker->missed_runtime_calls |=
        !step_has(step, TRACE_CALL_CALLBACKS) && step->context && !step->site.runtime_api;
    if (g_hash_table_size(checker->contextless_calls))
        settle_missing_contexts(checker, step);
    if (g_hash_table_size(checker->unsettled_copies))
        settle_pageable_copies(checker, step);
    if (g_hash_table_size(checker->first_reads))
        settle_host_reads(checker, step);
    if (step->call->head.result) {
        check_failure(checker, step);
        return;
    }
    if ((step_op(step) == TRACE_OP_PRIMARY_RETAIN || step_op(step) == TRACE_OP_CONTEXT_CREATE) &&
        !checker->faults.surfaced)
        checker->faults.result = 0;
    if (step_op(step) == TRACE_OP_CAPTURE_BEGIN)
        checker->broke_capture = false;
    if (step_has(step, TRACE_CALL_CAPTURED) || check_lifetimes(checker, step) || !call_succeeded(step->call))
        return;
    check_direction(checker, step);
    check_unrecorded_event(checker, step);
    check_host_access(checker, step);
    check_overlap_of_call(checker, step);
}

static void on_operation(void *data, const struct step *step, struct operation *operation)
{
    struct checker *checker = data;

    if (operation_kind(operation) == TRACE_OP_LAUNCH)
        check_launch_lifetimes(checker, operation);
    note_host_writer(checker, operation);
    if (checker->timing)
        check_timing(checker, operation);
    /* A node runs in a context of its own, and nobody waits for it alone. */
    if (operation->replay.tick || is_allocator_operation(operation))
        return;
    check_devices(checker, step, operation);
    check_pinning(checker, step, operation);
    check_overlap_of_operation(checker, operation);
}

static void on_conflicts(void *checker, const struct conflict *conflicts, size_t count)
{
    check_races(checker, conflicts, count);
}

static void on_completion(void *checker, const struct call *wait, const struct clock *clock)
{
    timing_note_completion(checker, wait, clock);
}

static void on_progress(void *checker)
{
    settle_held_races(checker, false);
}

static bool has_error(const GPtrArray *findings)
{
    for (unsigned i = 0; i < findings->len; i++)
        if (((const struct finding *)findings->pdata[i])->severity == SEVERITY_ERROR)
            return true;
    return false;
}

/* A missing object can make anything look wrong, except a call that CUDA itself refused. */
static void doubt_errors(GPtrArray *findings)
{
    for (unsigned i = 0; i < findings->len; i++) {
        struct finding *finding = findings->pdata[i];

        if (finding->severity == SEVERITY_ERROR && finding->rule != RULE_FAILED_CALL &&
            finding->rule != RULE_DEVICE_FAULT)
            finding_downgrade(finding, "the trace may lack some live objects");
    }
}

/* NULL if it had to do without code that has been read since. */
static struct analysis *analyze_once(struct trace *trace, struct symbols *symbols,
                                     struct kernel_reader *kernels, const struct measurements *measurements,
                                     const GArray *sleeps)
{
    struct checker checker = {
        .symbols = symbols,
        .timing = timing_new(sleeps),
        .waiters = waiters_new(trace),
        .device_count = trace_facts(trace)->header.device_count,
        .unsettled_copies = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .contextless_calls = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .first_reads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };

    struct observer observer = {&checker,
                                on_call,
                                on_operation,
                                on_conflicts,
                                .completion = checker.timing ? on_completion : NULL,
                                .progress = on_progress};

    findings_init(&checker.findings);
    faults_init(&checker.faults);
    checker.model = model_new(trace, symbols, kernels, observer);
    checker.model->measurements = measurements;
    trace_rewind(trace);

    bool has_more = model_advance(checker.model, trace, SCOUTED_CALLS);
    /* Its suspects are kernels to collect too. */
    if (!has_more)
        settle_fault(&checker, NULL);

    bool is_outdated = kernel_reader_load_wanted(kernels);
    if (has_more && !is_outdated)
        model_advance(checker.model, trace, UINT64_MAX);
    settle_held_races(&checker, true);
    settle_host_reads(&checker, NULL);
    settle_missing_contexts(&checker, NULL);
    settle_pageable_copies(&checker, NULL);
    settle_fault(&checker, NULL);

    struct analysis *analysis = g_new0(struct analysis, 1);
    analysis->post_mortem = checker.waiters ? waiters_finish(checker.waiters, checker.model) : NULL;
    analysis->gaps = list_gaps(&checker);
    analysis->findings = findings_finish(&checker.findings);
    analysis->used_cuda = checker.model->all_contexts->len || has_error(analysis->findings);
    if (trace_facts(trace)->header.flags & TRACE_FILE_TORN)
        doubt_errors(analysis->findings);
    if (checker.timing)
        timing_free(checker.timing);
    model_free(checker.model);
    faults_clear(&checker.faults);
    g_hash_table_unref(checker.unsettled_copies);
    g_hash_table_unref(checker.contextless_calls);
    g_hash_table_unref(checker.first_reads);
    if (is_outdated)
        g_clear_pointer(&analysis, analysis_free);
    return analysis;
}

struct analysis *analyze(struct trace *trace, struct symbols *symbols, struct kernel_reader *kernels)
{
    struct measurements *measurements = measurements_collect(trace);
    g_autoptr(GArray) sleeps = sleeps_collect(trace);
    struct analysis *analysis = NULL;

    while (!analysis)
        analysis = analyze_once(trace, symbols, kernels, measurements, sleeps);
    add_kernel_problem(analysis->gaps, kernel_reader_problem(kernels));
    measurements_free(measurements);
    return analysis;
}

void analysis_free(struct analysis *analysis)
{
    g_ptr_array_unref(analysis->findings);
    g_ptr_array_unref(analysis->gaps);
    post_mortem_free(analysis->post_mortem);
    g_clear_pointer(&analysis->scenes, g_ptr_array_unref);
    g_free(analysis);
}
