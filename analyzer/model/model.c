#include "analyzer/model/model.h"

#include "analyzer/model/memory/tensor_uses.h"
#include "analyzer/model/objects/graphs.h"
#include "analyzer/model/objects/handles.h"
#include "analyzer/model/order/copy_batches.h"
#include "analyzer/model/order/cpu_accesses.h"
#include "analyzer/model/order/external_sync.h"
#include "analyzer/model/order/graph_launch.h"
#include "analyzer/model/order/lifetimes.h"
#include "analyzer/model/order/pending.h"
#include "analyzer/model/order/pending_returns.h"
#include "analyzer/model/order/progress.h"
#include "analyzer/model/order/unknown_calls.h"

#include <cuda.h>

static void free_regions(void *list)
{
    g_slist_free_full(list, (GDestroyNotify)region_unref);
}

struct model *model_new(const struct trace *trace, struct symbols *symbols, struct kernel_reader *kernels,
                        struct observer observer)
{
    struct model *model = g_new(struct model, 1);

    *model = (struct model){
        .trace = trace,
        .symbols = symbols,
        .kernels = kernels,
        .observer = observer,
        .exits = g_ptr_array_new(),
        .captures = g_array_new(false, false, sizeof(struct capture)),
        .graphs = graphs_new(),
        .progress = progress_new(trace),
        .horizon = trace_facts(trace)->header.horizon,
        .variables = g_hash_table_new_full(NULL, NULL, NULL, free_regions),
        .mapped_at = g_hash_table_new(NULL, NULL),
        .signatures = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .scratch_conflicts = g_array_new(false, false, sizeof(struct conflict)),
        .scratch_pointers = g_ptr_array_new(),
        .scratch_tensors = g_ptr_array_new(),
        .gaps.unmodelled = g_hash_table_new(NULL, NULL),
    };
    regions_init(&model->regions);
    regions_init(&model->mappings);
    model->mappings.last_serial = UINT64_MAX / 2; /* a serial names one cause of findings among both kinds */
    handles_init(model);
    signals_init(model);
    copy_batches_init(model);
    return model;
}

/* A graph's changes come with a description that lasts only while the call is the current one. */
static bool acts_on_return(enum trace_op op)
{
    return op_is(op, OP_CREATES) || (op_is(op, OP_CHANGES) && op_object(op) != OBJECT_GRAPH);
}

static void finish_call(struct model *model, struct exit *exit)
{
    if (model->observer.completion)
        model->observer.completion(model->observer.data, &exit->call, &exit->wait.guaranteed);
    if (model->observer.usual_completion)
        model->observer.usual_completion(model->observer.data, &exit->call, &exit->wait.usual);
    finish_wait(model, &exit->wait, site_of(&exit->call));
    tell_of_progress(model);
    if (!acts_on_return(exit->call.head.record.op))
        return;

    struct step step;
    resolve_step(model, &exit->call, &step);
    if (step_op(&step) == TRACE_OP_GRAPH_DEFINE)
        define_graph(model, &step);
    else
        make_objects(model, &step);
    note_made(model, &step);
}

static void finish_calls_before(struct model *model, uint64_t stamp)
{
    while (exits_due_before(model->exits, stamp)) {
        g_autofree struct exit *exit = exits_take(model->exits);

        finish_call(model, exit);
    }
}

void model_free(struct model *model)
{
    while (model->exits->len) {
        g_autofree struct exit *exit = exits_take(model->exits);

        clock_clear(&exit->wait.guaranteed);
        clock_clear(&exit->wait.usual);
    }
    pending_clear(model);
    freelist_clear(&model->freelist);
    graphs_free(model->graphs);
    signals_clear(model);
    copy_batches_clear(model);
    handles_clear(model);
    g_ptr_array_unref(model->exits);
    g_array_unref(model->captures);
    regions_clear(&model->mappings);
    g_hash_table_unref(model->mapped_at);
    g_hash_table_unref(model->variables);
    regions_clear(&model->regions);
    g_hash_table_unref(model->signatures);
    g_hash_table_unref(model->gaps.unmodelled);
    g_array_unref(model->scratch_conflicts);
    g_ptr_array_unref(model->scratch_pointers);
    g_ptr_array_unref(model->scratch_tensors);
    tensors_clear(&model->tensors);
    g_free(model->progress);
    g_free(model);
}

static void schedule_exit(struct model *model, const struct step *step, const struct wait *wait)
{
    if (wait_is_empty(wait) && !acts_on_return(step_op(step)))
        return;

    struct exit exit = {*step->call, *wait};
    exit.call.tail_size = 0;
    if (step->call->head.span == 1)
        finish_call(model, &exit);
    else
        exits_add(model->exits, &exit);
}

static void note_not_ready(struct model *model, const struct step *step)
{
    struct moment now = {step->site, model->now};

    if (step->stream && step->stream->timeline)
        step->stream->timeline->history.not_ready = now;
    for (unsigned i = 0; step->event && i < clock_width(&step->event->clock); i++) {
        const struct clock_entry *entry = clock_entry_at(&step->event->clock, i);

        entry->timeline->history.not_ready = (struct moment){step->site, entry->tick};
    }
}

/* A capture ends even if the call fails. */
static void track_capture(struct model *model, const struct step *step)
{
    if (step_op(step) == TRACE_OP_CAPTURE_BEGIN && call_succeeded(step->call))
        g_array_append_vals(model->captures, &(struct capture){step->site, step->stream}, 1);
    for (unsigned i = model->captures->len; step_op(step) == TRACE_OP_CAPTURE_END && i--;)
        if (g_array_index(model->captures, struct capture, i).stream == step->stream)
            g_array_remove_index(model->captures, i);
}

static void model_step(struct model *model, const struct call *call, struct step *step)
{
    bool is_judged = call->head.entry > model->horizon;
    struct wait wait = {0};

    if (call->head.record.op == TRACE_OP_MEASURED) {
        *step = (struct step){.call = call};
        return;
    }
    finish_calls_before(model, call->head.entry);
    resolve_step(model, call, step);
    if (step_op(step) == TRACE_OP_LAUNCH)
        step->measurement = measurement_of(model->measurements, call->head.entry, 0);
    if ((is_judged || !call->head.span) && model->observer.call)
        model->observer.call(model->observer.data, step);
    if (is_judged)
        track_cpu_accesses(model, step);
    model->gaps.missed_runtime_calls |=
        is_judged && step_op(step) != TRACE_OP_HOST_ORDER && op_object(step_op(step)) != OBJECT_TENSOR &&
        !step_has(step, TRACE_CALL_CALLBACKS) && step->context && !step->site.runtime_api;
    if (step_op(step) == TRACE_OP_ALLOCATE && step_has_failed(step))
        model->failed_allocation = step->site;
    if (call->head.result == CUDA_ERROR_NOT_READY)
        note_not_ready(model, step);
    track_capture(model, step);
    if (step_op(step) == TRACE_OP_UNMODELLED && !call->head.result)
        note_unknown_call(model, step);
    if (step_op(step) == TRACE_OP_OPAQUE_WORK && !call->head.result)
        count_unmodelled(model, step);
    progress_enter(model, step);
    if (!call_succeeded(call))
        return;
    if (op_object(step_op(step)) == OBJECT_TENSOR) {
        track_tensor(model, step);
        return;
    }
    if (step_has(step, TRACE_CALL_CAPTURED)) {
        if (step->event && step_op(step) == TRACE_OP_EVENT_RECORD)
            step->event->history_known = false;
        return;
    }

    adopt_unknown_handles(model, step);
    if (is_judged && step->stream && step->stream->may_have_lost_functions)
        allow_for_lost_functions(model, step->stream);
    edit_graphs(model, step);
    if (is_judged && step_op(step) == TRACE_OP_GRAPH_LAUNCH)
        replay_graph(model, step);
    else if (is_judged && step_op(step) == TRACE_OP_GRAPH_UPLOAD)
        upload_graph(model, step);
    else if (is_judged && !order_signal(model, step))
        order_call(model, step, &wait);
    progress_leave(model, step);
    end_objects(model, step, &wait);
    schedule_exit(model, step, &wait);
}

bool model_advance(struct model *model, struct trace *trace, uint64_t calls)
{
    for (; calls; calls--) {
        const struct call *call = trace_next(trace);

        if (!call) {
            finish_calls_before(model, UINT64_MAX);
            return false;
        }

        struct step step;
        model_step(model, call, &step);
        if (model->observer.entered)
            model->observer.entered(model->observer.data, &step);
    }
    return true;
}

void model_run(struct model *model, struct trace *trace)
{
    trace_rewind(trace);
    model_advance(model, trace, UINT64_MAX);
}
