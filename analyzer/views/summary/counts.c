#include "analyzer/views/summary/counts.h"

#include "analyzer/model/objects/handles.h"
#include "analyzer/read/collective_names.h"
#include "analyzer/views/amounts.h"
#include "analyzer/views/arguments.h"
#include "analyzer/views/copy_direction.h"
#include "analyzer/views/records.h"
#include "analyzer/views/values.h"

struct counts counts_new(void)
{
    return (struct counts){
        tallies_new(), tallies_new(), tallies_new(), tallies_new(),
        tallies_new(), tallies_new(), tallies_new(), .last_calls = g_hash_table_new(NULL, NULL)};
}

void counts_clear(struct counts *counts)
{
    tallies_clear(&counts->threads);
    tallies_clear(&counts->streams);
    tallies_clear(&counts->calls);
    tallies_clear(&counts->kernels);
    tallies_clear(&counts->copies);
    tallies_clear(&counts->memsets);
    tallies_clear(&counts->collectives);
    g_hash_table_unref(counts->last_calls);
}

static struct tally *stream_tally(struct counts *counts, const struct stream_label *stream, uint32_t thread,
                                  uint64_t handle)
{
    struct tally *tally = tally_for(&counts->streams, stream_key(stream, thread));

    if (!tally->row) {
        tally->row = stream_value(stream);
        set_field(tally->row, "handle", stream->number ? hex_value(handle) : NULL);
        set_field(tally->row, "thread", stream->kind == STREAM_PER_THREAD ? count_value(thread) : NULL);
        set_field(tally->row, "context", count_value(stream->context->number));
        set_field(tally->row, "device", device_value(stream->context->device));
    }
    return tally;
}

/* The last name counts. */
static void rename_row(struct tally *tally, const char *name)
{
    if (name && name != tally->name)
        set_field(tally->row, "name", text_value(tally->name = name));
}

void counts_made(struct counts *counts, const struct model *model, const struct step *step)
{
    uint64_t handle = step->call->handles.stream;
    const struct stream *stream = step_op(step) == TRACE_OP_STREAM_CREATE ? find_stream(model, handle) : NULL;

    if (stream)
        stream_tally(counts, &stream->label, step->site.thread, handle);
}

static void count_call(struct counts *counts, const struct model *model, const struct step *step)
{
    const struct trace_call *head = &step->call->head;
    /* A stack may show a runtime call that the recorder did not see. */
    uint64_t key = (uint64_t)head->stack << 32 | (uint32_t)head->api << 16 | head->runtime_api;
    struct tally *tally = tally_for(&counts->calls, key);

    if (!tally->row)
        tally->row = json_pack("{so so}", "call", text_value(symbols_call_name(model->symbols, &step->site)),
                               "driver_call", text_value(trace_api_name(model->trace, head->api)));
    tally_add(tally, FIGURE_COUNT, 1);
    tally_add(tally, FIGURE_FAILED, call_has_failed(step->call));
    tally_add(tally, FIGURE_TIME, call_nanoseconds(step->call));
    tally_add(tally, FIGURE_LONGEST, call_nanoseconds(step->call));
    counts->untimed_calls += call_is_open(step->call) || head->duration == UINT32_MAX;
}

/* A captured call counts each time that its graph is launched. */
static void count_collective(struct counts *counts, const struct model *model,
                             const struct trace_collective *call)
{
    const struct trace_communicator *communicator = trace_communicator(model->trace, call->communicator);

    if (!call->batch || call->flags & TRACE_COLLECTIVE_CAPTURED)
        return;
    struct tally *tally = tally_for(&counts->collectives, (uint64_t)call->communicator << 8 | call->kind);

    if (!tally->row) {
        g_autofree char *name = communicator ? communicator_name(communicator->identity) : NULL;

        tally->row =
            json_pack("{ss ss? so? so?}", "operation", trace_collective_row(call->kind).text, "communicator",
                      name, "rank", communicator ? count_value(communicator->rank) : NULL, "ranks",
                      communicator ? count_value(communicator->size) : NULL);
    }
    tally_add(tally, FIGURE_COUNT, 1);
    tally_add(tally, FIGURE_BYTES, call->count * trace_element_size(call->type));
}

void counts_entered(struct counts *counts, const struct model *model, const struct step *step)
{
    const struct call *call = step->call;

    if (step_op(step) == TRACE_OP_COLLECTIVE)
        count_collective(counts, model, &call->collective);
    if (!is_call_of_program(counts->last_calls, call))
        return;

    struct tally *thread = tally_for(&counts->threads, call->head.thread);
    if (!thread->row)
        thread->row = json_pack("{so sn}", "id", count_value(call->head.thread), "name");
    rename_row(thread, trace_name(model->trace, call->names.thread));
    tally_add(thread, FIGURE_CALLS, 1);
    tally_add(thread, FIGURE_TIME, call_nanoseconds(call));
    if (step->stream) {
        struct tally *stream =
            stream_tally(counts, &step->stream->label, call->head.thread, call->handles.stream);

        rename_row(stream, step->stream->label.name);
        tally_add(stream, FIGURE_CALLS, 1);
    }
    count_call(counts, model, step);
}

static void count_kernel(struct counts *counts, const struct model *model, uint32_t kernel)
{
    struct tally *tally = tally_for(&counts->kernels, kernel);

    if (!tally->row)
        tally->row = json_pack("{so}", "name", text_value(symbols_kernel_name(model->symbols, kernel)));
    tally_add(tally, FIGURE_LAUNCHES, 1);
}

static void count_transfer(struct tallies *tallies, struct copy_direction direction, uint64_t bytes)
{
    struct tally *tally =
        tally_for(tallies, (uint64_t)direction.is_peer << 16 | direction.source << 8 | direction.target);

    if (!tally->row) {
        g_autofree char *direction_name = copy_direction_name(direction);

        tally->row = direction.source ? json_pack("{ss ss?}", "direction", direction_name, "host_memory",
                                                  copy_direction_pinning(direction))
                                      : json_pack("{ss}", "target", memory_kind_names[direction.target]);
    }
    tally_add(tally, FIGURE_COUNT, 1);
    tally_add(tally, FIGURE_BYTES, bytes);
}

/* A discard is recorded as a memset, since it too ends the contents. */
static bool is_discard(const struct model *model, const struct step *step)
{
    const char *name = trace_api_name(model->trace, step->site.api);

    return name && g_str_has_prefix(name, "cuMemDiscard");
}

void counts_operation(struct counts *counts, struct model *model, const struct step *step)
{
    const struct call *call = step->call;
    struct tally *stream =
        stream_tally(counts, &step->stream->label, step->site.thread, call->handles.stream);

    if (step_op(step) == TRACE_OP_LAUNCH) {
        count_kernel(counts, model, call->launch.kernel);
        tally_add(stream, FIGURE_LAUNCHES, 1);
    } else if (step_op(step) == TRACE_OP_COPY) {
        count_transfer(&counts->copies, copy_direction_of(model, call), copy_bytes(&call->copy));
        tally_add(stream, FIGURE_COPIES, 1);
        tally_add(stream, FIGURE_BYTES, copy_bytes(&call->copy));
    } else if (step_op(step) == TRACE_OP_MEMSET && !is_discard(model, step)) {
        count_transfer(&counts->memsets, copy_direction_of(model, call), copy_bytes(&call->copy));
    }
}
