#include "analyzer/checks/analysis.h"

#include "analyzer/checks/dispatch.h"
#include "analyzer/findings/coverage.h"
#include "analyzer/findings/framework_fixes.h"
#include "analyzer/model/order/sleepers.h"

static bool has_error(const GPtrArray *findings)
{
    for (unsigned i = 0; i < findings->len; i++)
        if (((const struct finding *)findings->pdata[i])->severity == SEVERITY_ERROR)
            return true;
    return false;
}

/* A missing object or call can make anything look wrong, except a call that CUDA itself refused. */
static void doubt_errors(GPtrArray *findings, const char *missing)
{
    for (unsigned i = 0; i < findings->len; i++) {
        struct finding *finding = findings->pdata[i];

        if (finding->severity == SEVERITY_ERROR && finding->rule != RULE_FAILED_CALL &&
            finding->rule != RULE_DEVICE_FAULT)
            finding_downgrade(finding, "the trace may lack some %s", missing);
    }
}

/* NULL if it had to do without code that has been read since. */
static struct analysis *analyze_once(const struct loaded_trace *loaded, const GArray *sleeps)
{
    struct trace *trace = loaded->trace;
    struct kernel_reader *kernels = loaded->kernels;
    struct checker checker = {.model = loaded_trace_begin_pass(loaded, (struct observer){0}),
                              .symbols = loaded->symbols,
                              .summary = process_summary_new(trace),
                              .bad_launches = g_hash_table_new_full(NULL, NULL, NULL, g_free)};

    findings_init(&checker.findings);
    checker.model->sleeps = sleeps;

    struct dispatch *dispatch = dispatch_start(&checker);
    bool has_more = model_advance(checker.model, trace, SCOUTED_CALLS);
    bool is_outdated = has_more && kernel_reader_load_wanted(kernels);

    if (has_more && !is_outdated)
        model_advance(checker.model, trace, UINT64_MAX);
    dispatch_finish(dispatch);
    /* Finishing may ask for kernels too, such as a fault's suspects. */
    if (!has_more)
        is_outdated = kernel_reader_load_wanted(kernels);

    struct analysis *analysis = g_new0(struct analysis, 1);
    analysis->post_mortem = checker.post_mortem;
    analysis->summary = checker.summary;
    analysis->gaps = list_gaps(&checker);
    analysis->launches = (struct launch_coverage){checker.model->gaps.contested_launches,
                                                  checker.model->gaps.contested_launches -
                                                      checker.model->gaps.unread_launches -
                                                      checker.model->gaps.guessed_launches};
    analysis->findings = findings_finish(&checker.findings);
    analysis->used_cuda = checker.model->all_contexts->len || has_error(analysis->findings);
    if (trace_facts(trace)->header.flags & TRACE_FILE_TORN)
        doubt_errors(analysis->findings, "live objects");
    if (trace_facts(trace)->header.flags & TRACE_FILE_BYPASSED)
        doubt_errors(analysis->findings, "calls");
    model_free(checker.model);
    g_hash_table_unref(checker.bad_launches);
    if (is_outdated)
        g_clear_pointer(&analysis, analysis_free);
    return analysis;
}

struct analysis *analyze(struct loaded_trace *loaded)
{
    g_autoptr(GArray) sleeps = sleeps_collect(loaded->trace);
    struct analysis *analysis = NULL;

    loaded_trace_collect_measurements(loaded);
    while (!analysis)
        analysis = analyze_once(loaded, sleeps);
    for (guint i = 0; i < analysis->findings->len; i++)
        translate_fix(loaded->symbols, analysis->findings->pdata[i]);
    add_kernel_problem(analysis->gaps, kernel_reader_problem(loaded->kernels));
    return analysis;
}
