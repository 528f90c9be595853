#include "analyzer/views/timeline/stream_tracks.h"

#include "analyzer/findings/messages.h"
#include "analyzer/read/call.h"
#include "analyzer/symbols/demangle.h"
#include "analyzer/views/copy_direction.h"
#include "analyzer/views/records.h"
#include "analyzer/views/timeline/finding_marks.h"
#include "analyzer/views/timeline/lanes.h"
#include "analyzer/views/values.h"

/* Counted references: a stream's work outlives it. */
struct stream_track {
    uint32_t first_row;
    uint64_t next_start;
    GArray *lanes;
    struct stream_label label;
    uint32_t thread;
    unsigned named_lanes;
};

struct enqueued {
    struct stream_track *stream;
    struct spot call;
    uint64_t start;
    struct copy_direction direction;
};

struct stream_tracks {
    struct canvas *canvas;
    struct table by_key;
    struct table enqueued; /* by tick */
    uint32_t next_row;
};

static void clear_stream(void *stream)
{
    g_array_unref(((struct stream_track *)stream)->lanes);
}

static void release_stream(void *stream)
{
    g_rc_box_release_full(stream, clear_stream);
}

struct stream_tracks *stream_tracks_new(struct canvas *canvas)
{
    struct stream_tracks tracks = {canvas, table_new(release_stream), table_new(NULL), FIRST_STREAM_ROW};

    canvas_name_group(canvas, GROUP_STREAMS, "Streams: from enqueue to observed completion, not GPU time");
    return g_memdup2(&tracks, sizeof tracks);
}

void stream_tracks_free(struct stream_tracks *tracks)
{
    table_clear(&tracks->enqueued);
    table_clear(&tracks->by_key);
    g_free(tracks);
}

static char *name_lane(const struct stream_track *stream, unsigned lane)
{
    g_autofree char *context = context_place(stream->label.context);
    g_autofree char *place = stream->label.kind == STREAM_PER_THREAD
                                 ? g_strdup_printf("default stream of thread %u", stream->thread)
                                 : stream_place(&stream->label);

    return lane ? g_strdup_printf("%s, lane %u", place, lane + 1) : g_strconcat(place, ", ", context, NULL);
}

static struct track track_of(struct stream_tracks *tracks, struct stream_track *stream, unsigned lane)
{
    for (; stream->named_lanes <= lane; stream->named_lanes++) {
        g_autofree char *name = name_lane(stream, stream->named_lanes);

        name_track(
            &tracks->canvas->events,
            (struct track){tracks->canvas->groups[GROUP_STREAMS], stream->first_row + stream->named_lanes},
            name);
    }
    return (struct track){tracks->canvas->groups[GROUP_STREAMS], stream->first_row + lane};
}

static struct stream_track *stream_for(struct stream_tracks *tracks, const struct step *step)
{
    const struct stream_label *label = &step->stream->label;
    uint64_t key = stream_key(label, step->site.thread);
    struct stream_track *stream = table_get(&tracks->by_key, key);

    if (!stream) {
        stream = g_rc_box_new(struct stream_track);
        *stream = (struct stream_track){tracks->next_row, .lanes = lanes_new(), .thread = step->site.thread};
        tracks->next_row += MOST_LANES;
        table_set(&tracks->by_key, key, stream);
    }
    if (label->name != stream->label.name)
        stream->named_lanes = 0;
    stream->label = *label;
    return stream;
}

void end_stream_track(struct stream_tracks *tracks, const struct step *step)
{
    if (table_get(&tracks->by_key, step->stream->label.number))
        table_set(&tracks->by_key, step->stream->label.number, NULL);
}

/* No two slices of a stream start together, so that an arrow's end is never in doubt. */
static uint64_t take_start(struct stream_track *stream, struct spot call)
{
    uint64_t start = MAX(stream->next_start, call.time + 1);

    stream->next_start = start + GRAIN_NS;
    return start;
}

void note_enqueue(struct stream_tracks *tracks, const struct step *step, const struct operation *operation,
                  struct spot call)
{
    struct stream_track *stream = stream_for(tracks, step);
    struct enqueued enqueued = {g_rc_box_acquire(stream), call, .start = take_start(stream, call)};

    if (step_op(step) == TRACE_OP_COPY)
        enqueued.direction = copy_direction_of(tracks->canvas->model, step->call);
    table_set(&tracks->enqueued, operation->tick, g_memdup2(&enqueued, sizeof enqueued));
}

static char *name_operation(struct symbols *symbols, const struct operation *operation,
                            struct copy_direction direction)
{
    const char *kernel = symbols_kernel_name(symbols, operation->site.kernel);
    g_autofree char *direction_name = direction.source ? copy_direction_name(direction) : NULL;

    /* NCCL's kernels have general names, which say nothing of the call. */
    if (call_collective(&operation->call))
        kernel = trace_api_name(symbols_trace(symbols), call_collective(&operation->call)->api);
    return kernel ? name_shortened(kernel)
                  : g_strconcat(operation_noun(operation), direction_name ? " " : NULL, direction_name, NULL);
}

static json_t *describe_operation(struct canvas *canvas, const struct operation *operation, uint64_t start,
                                  struct completion completion)
{
    json_t *details = describe_call(canvas, &operation->call, &operation->site);

    /* A node's own is that of its capture, or none. */
    json_object_del(details, "stream");
    set_field(details, "thread", count_value(operation->site.thread));
    if (operation->replay.tick)
        set_field(details, "graph_node", json_true());
    if (completion.outcome == SEEN_COMPLETE) {
        set_field(details, "seen_complete_after_us", microseconds_value(completion.time - start));
        set_field(details, "seen_complete_by",
                  text_value(symbols_call_name(canvas->model->symbols, &completion.witness)));
    }
    return details;
}

void draw_operation(struct stream_tracks *tracks, const struct operation *operation,
                    struct completion completion)
{
    static const char *const endings[] = {[SEEN_COMPLETE] = "",
                                          [NEVER_SEEN] = " (never seen to finish)",
                                          [NOT_FOLLOWED] = " (end not followed)"};
    struct canvas *canvas = tracks->canvas;
    g_autofree struct enqueued *enqueued = table_take(&tracks->enqueued, operation->tick);
    unsigned lane = 0;

    completion.time = MAX(completion.time, enqueued->start + GRAIN_NS);

    bool is_whole = completion.outcome != NOT_FOLLOWED &&
                    lanes_place(enqueued->stream->lanes, enqueued->start, completion.time, &lane);
    struct spot start = {track_of(tracks, enqueued->stream, lane), enqueued->start};
    g_autofree char *work = name_operation(canvas->model->symbols, operation, enqueued->direction);
    g_autofree char *name = g_strconcat(work, endings[completion.outcome], NULL);
    json_t *details = describe_operation(canvas, operation, start.time, completion);

    if (!is_whole)
        set_field(details, "spans", json_string("its enqueue alone, since too much was in flight"));
    /* One nanosecond nests in anything. */
    write_slice(&canvas->events, start, is_whole ? completion.time : start.time + 1,
                completion.outcome == SEEN_COMPLETE ? "work" : "work,unfinished", name, details);
    write_arrow(&canvas->events, enqueued->call, start, "enqueue");
    mark_findings(canvas, &operation->site, start);
    release_stream(enqueued->stream);
}

struct spot draw_turn(struct stream_tracks *tracks, const struct step *step, struct spot call)
{
    struct canvas *canvas = tracks->canvas;
    struct stream_track *stream = stream_for(tracks, step);
    struct spot start = {track_of(tracks, stream, 0), take_start(stream, call)};

    write_slice(&canvas->events, start, start.time + 1, "turn",
                symbols_call_name(canvas->model->symbols, &step->site),
                describe_call(canvas, step->call, &step->site));
    write_arrow(&canvas->events, call, start, "enqueue");
    return start;
}
