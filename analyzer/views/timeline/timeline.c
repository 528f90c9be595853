#include "analyzer/views/timeline/timeline.h"

#include "analyzer/model/model.h"
#include "analyzer/read/call.h"
#include "analyzer/symbols/origin.h"
#include "analyzer/views/caveats.h"
#include "analyzer/views/records.h"
#include "analyzer/views/timeline/finding_marks.h"
#include "analyzer/views/timeline/stream_tracks.h"
#include "analyzer/views/timeline/thread_tracks.h"
#include "analyzer/views/values.h"

enum {
    MARGIN_SHARE = 50
};

/* Where an event's record is drawn. */
struct record {
    struct spot spot;
    uint64_t stamp;
};

struct timeline_file {
    struct events events;
    struct period period;
    unsigned trace_count, added;
};

struct timeline_writer {
    struct canvas canvas;
    struct thread_tracks *threads;
    struct stream_tracks *streams;
    GHashTable *records; /* by event handle */
    GHashTable *last_calls;
    struct completion completion; /* of the work that the model lets go now, if it is done */
    bool has_ended;
};

/* These come between calls of the program, and explain findings and completions. */
static bool is_worth_drawing(enum trace_op op)
{
    return op == TRACE_OP_HOST_ACCESS || op == TRACE_OP_HOST_FUNCTION_START ||
           op == TRACE_OP_HOST_FUNCTION_END;
}

static void on_call(void *data, const struct step *step)
{
    struct timeline_writer *writer = data;

    if (is_call_of_program(writer->last_calls, step->call) || is_worth_drawing(step_op(step)))
        writer->completion = (struct completion){SEEN_COMPLETE, draw_call(writer->threads, step), step->site};
    else if (step_op(step) == TRACE_OP_THREAD_EXIT)
        end_thread_track(writer->threads, step->site.thread);
}

static void on_completion(void *data, const struct call *wait, const struct clock *clock G_GNUC_UNUSED)
{
    struct timeline_writer *writer = data;

    writer->completion =
        (struct completion){SEEN_COMPLETE, canvas_time(&writer->canvas, call_end_time(wait)), site_of(wait)};
}

static void on_operation(void *data, const struct step *step, struct operation *operation)
{
    struct timeline_writer *writer = data;

    note_enqueue(writer->streams, step, operation, latest_call_of(writer->threads, step->site.thread));
}

static void on_retirement(void *data, const struct operation *operation)
{
    struct timeline_writer *writer = data;
    struct completion unseen = {writer->has_ended ? NEVER_SEEN : NOT_FOLLOWED,
                                .time = canvas_time(&writer->canvas, writer->canvas.period.end)};

    draw_operation(writer->streams, operation,
                   operation->tick <= operation->timeline->done ? writer->completion : unseen);
}

static bool waits_for_event(enum trace_op op)
{
    return op == TRACE_OP_STREAM_WAIT || op == TRACE_OP_CONTEXT_WAIT || op == TRACE_OP_EVENT_SYNC ||
           op == TRACE_OP_EVENT_QUERY;
}

static void follow_event(struct timeline_writer *writer, const struct step *step, struct spot spot)
{
    void *handle = (void *)step->call->handles.event;
    const struct record *record = g_hash_table_lookup(writer->records, handle);

    if (step_op(step) == TRACE_OP_EVENT_RECORD || step_op(step) == TRACE_OP_CONTEXT_RECORD)
        g_hash_table_insert(writer->records, handle,
                            g_memdup2(&(struct record){spot, step->site.stamp}, sizeof *record));
    else if (step_op(step) == TRACE_OP_EVENT_DESTROY)
        g_hash_table_remove(writer->records, handle);
    /* A graph may have recorded it since, and the clocks of two threads may disagree a little. */
    else if (waits_for_event(step_op(step)) && record && record->stamp == step->event->recorded.site.stamp &&
             record->spot.time <= spot.time)
        write_arrow(&writer->canvas.events, record->spot, spot, "event");
}

static void on_entered(void *data, const struct step *step)
{
    struct timeline_writer *writer = data;
    const struct call *call = step->call;

    if (call->head.result || step_has(step, TRACE_CALL_CAPTURED) || !(step->stream || step->event) ||
        (call->head.entry <= writer->canvas.model->horizon && call->head.span))
        return;

    struct spot spot = latest_call_of(writer->threads, step->site.thread);
    if (step->stream && call->head.span && op_is(step_op(step), OP_TAKES_TURN))
        spot = draw_turn(writer->streams, step, spot);
    if (step->event)
        follow_event(writer, step, spot);
    if (step->stream && step_op(step) == TRACE_OP_STREAM_DESTROY)
        end_stream_track(writer->streams, step);
}

/* Unfinished calls and work last until the process was last known to live. */
void timeline_extend_period(struct period *period, struct trace *trace)
{
    const struct ending *ending = &trace_facts(trace)->ending;

    trace_rewind(trace);
    for (const struct call *call; (call = trace_next(trace));)
        period_extend(period, trace, call);
    if (ending->state != PROCESS_EXITED && !trace_facts(trace)->damaged &&
        !(trace_facts(trace)->header.flags & TRACE_FILE_STOPPED))
        period->end = MAX(period->end, ending->alive_time);
}

struct timeline_file *timeline_begin(FILE *out, struct period period, unsigned trace_count)
{
    /* A margin lets unfinished slices be seen to outlast the rest. */
    period.end = capped_sum(period.end, (period.end - period.start) / MARGIN_SHARE);
    return g_memdup2(&(struct timeline_file){{.out = out}, period, .trace_count = trace_count},
                     sizeof(struct timeline_file));
}

void timeline_end(struct timeline_file *file)
{
    if (file->added)
        events_end(&file->events);
    g_free(file);
}

/* Of a job, the first trace speaks for all. */
static json_t *describe_timeline(const struct trace_facts *facts, struct period period)
{
    return json_pack("{ss so so so}", "version", "cudatrace " CUDATRACE_VERSION, "program",
                     text_value(facts->header.program), "host", text_value(facts->header.host), "start_time",
                     seconds_value(period.start));
}

/* A viewer shows little but names, so the name says what is missing. */
static void name_process(struct canvas *canvas, const struct trace_facts *facts)
{
    g_autoptr(GPtrArray) missing = list_missing_calls(facts);
    g_autoptr(GString) name = g_string_new(path_file_name(facts->header.program));

    g_string_append(name, ": host threads");
    for (guint i = 0; i < missing->len; i++)
        g_string_append_printf(name, "; the trace %s", (const char *)missing->pdata[i]);
    canvas_name_group(canvas, GROUP_THREADS, name->str);
}

/* Processes of different machines may share a pid, so those of a job get numbers of the timeline's own. */
static void place_process(struct canvas *canvas, const struct timeline_file *file,
                          const struct trace_header *header)
{
    uint32_t rank = header->rank_plus_one - 1;

    for (enum group group = 0; group < GROUP_COUNT; group++)
        canvas->groups[group] = FIRST_JOB_GROUP + file->added * GROUP_COUNT + group;
    if (file->trace_count == 1) {
        canvas->groups[GROUP_FINDINGS] = FINDINGS_GROUP;
        canvas->groups[GROUP_THREADS] = header->pid;
        canvas->groups[GROUP_STREAMS] = STREAMS_GROUP;
        return;
    }
    canvas->label =
        header->rank_plus_one ? g_strdup_printf("rank %u: ", rank) : g_strdup_printf("pid %u: ", header->pid);
    canvas->position = GROUP_COUNT * (header->rank_plus_one ? rank : file->trace_count + file->added);
}

void timeline_add(struct timeline_file *file, const struct loaded_trace *loaded, const GPtrArray *findings)
{
    struct timeline_writer writer = {.records = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                     .last_calls = g_hash_table_new(NULL, NULL)};
    struct observer observer = {&writer,
                                on_call,
                                on_operation,
                                .completion = on_completion,
                                .entered = on_entered,
                                .retirement = on_retirement};
    struct trace *trace = loaded->trace;
    FILE *out = file->events.out;

    if (!file->added)
        file->events = events_begin(out, describe_timeline(trace_facts(trace), file->period));
    writer.canvas = (struct canvas){
        file->events, loaded_trace_begin_pass(loaded, observer), file->period, finding_marks_new(findings),
        .sources = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)json_decref)};
    place_process(&writer.canvas, file, &trace_facts(trace)->header);
    writer.threads = thread_tracks_new(&writer.canvas);
    writer.streams = stream_tracks_new(&writer.canvas);
    name_process(&writer.canvas, trace_facts(trace));

    while (!ferror(out) && model_advance(writer.canvas.model, trace, 1))
        continue;
    /* The model lets go of the unfinished work as it ends. */
    writer.has_ended = true;
    model_free(writer.canvas.model);

    thread_tracks_free(writer.threads);
    write_findings_track(&writer.canvas);
    file->events = writer.canvas.events;
    file->added++;
    g_free(writer.canvas.label);
    stream_tracks_free(writer.streams);
    finding_marks_free(writer.canvas.marks);
    g_hash_table_unref(writer.canvas.sources);
    g_hash_table_unref(writer.records);
    g_hash_table_unref(writer.last_calls);
}
