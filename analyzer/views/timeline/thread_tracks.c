#include "analyzer/views/timeline/thread_tracks.h"

#include "analyzer/views/call_line.h"
#include "analyzer/views/records.h"
#include "analyzer/views/timeline/finding_marks.h"
#include "analyzer/views/values.h"

struct outer_call {
    uint64_t exit, end; /* its stamp, and its time */
};

struct open_range {
    const char *name;
    uint64_t start;
};

struct thread_track {
    struct canvas *canvas;
    struct spot latest;
    uint64_t next_start, last_end;
    uint32_t name;
    GArray *calls, *ranges; /* outermost first */
};

struct thread_tracks {
    struct canvas *canvas;
    struct table by_id;
};

static void close_ranges_from(struct thread_track *thread, guint depth)
{
    for (guint i = depth; i < thread->ranges->len; i++) {
        const struct open_range *range = &g_array_index(thread->ranges, struct open_range, i);

        write_slice(&thread->canvas->events, (struct spot){thread->latest.track, range->start},
                    thread->last_end, "range", range->name,
                    json_pack("{ss}", "spans", "from its first CUDA call to its last"));
    }
    g_array_set_size(thread->ranges, depth);
}

static void free_thread(void *data)
{
    struct thread_track *thread = data;

    close_ranges_from(thread, 0);
    g_array_unref(thread->calls);
    g_array_unref(thread->ranges);
    g_free(thread);
}

struct thread_tracks *thread_tracks_new(struct canvas *canvas)
{
    struct thread_tracks tracks = {canvas, table_new(free_thread)};

    return g_memdup2(&tracks, sizeof tracks);
}

void thread_tracks_free(struct thread_tracks *tracks)
{
    table_clear(&tracks->by_id);
    g_free(tracks);
}

void end_thread_track(struct thread_tracks *tracks, uint32_t thread)
{
    if (table_get(&tracks->by_id, thread))
        table_set(&tracks->by_id, thread, NULL);
}

static struct thread_track *thread_for(struct thread_tracks *tracks, uint32_t id)
{
    struct thread_track *thread = table_get(&tracks->by_id, id);

    if (!thread) {
        thread = g_new(struct thread_track, 1);
        *thread =
            (struct thread_track){tracks->canvas, .latest.track = {tracks->canvas->groups[GROUP_THREADS], id},
                                  .calls = g_array_new(FALSE, FALSE, sizeof(struct outer_call)),
                                  .ranges = g_array_new(FALSE, FALSE, sizeof(struct open_range))};
        table_set(&tracks->by_id, id, thread);
        name_track(&tracks->canvas->events, thread->latest.track, "thread");
    }
    return thread;
}

struct spot latest_call_of(struct thread_tracks *tracks, uint32_t thread)
{
    return thread_for(tracks, thread)->latest;
}

/* Gives the time from which the call inside them may start. */
static uint64_t enter_ranges(struct thread_track *thread, const char *const *names, uint64_t start)
{
    guint kept = 0;

    while (names && names[kept] && kept < thread->ranges->len &&
           g_str_equal(names[kept], g_array_index(thread->ranges, struct open_range, kept).name))
        kept++;
    close_ranges_from(thread, kept);
    for (; names && names[kept]; kept++)
        g_array_append_vals(thread->ranges, &(struct open_range){names[kept], start++}, 1);
    return start;
}

/* Stamps decide which call is inside which. Times are rounded and can step back, so they give way. */
static uint64_t place_call(struct thread_track *thread, const struct call *call)
{
    const struct canvas *canvas = thread->canvas;
    uint64_t start = MAX(canvas_time(canvas, call->head.time), thread->next_start), limit = UINT64_MAX;

    for (; thread->calls->len; g_array_set_size(thread->calls, thread->calls->len - 1)) {
        const struct outer_call *outer =
            &g_array_index(thread->calls, struct outer_call, thread->calls->len - 1);

        if (outer->exit > call->head.entry && outer->end >= start + GRAIN_NS) {
            limit = outer->end;
            break;
        }
        start = MAX(start, outer->end);
    }
    if (!thread->calls->len)
        start = enter_ranges(thread, trace_ranges(canvas->model->trace, call->names.ranges), start);

    uint64_t end = canvas_time(canvas, call_is_open(call) ? canvas->period.end : call_end_time(call));
    struct outer_call placed = {call_is_open(call) ? UINT64_MAX : call_exit(call),
                                CLAMP(end, start + GRAIN_NS, limit)};

    g_array_append_val(thread->calls, placed);
    thread->latest.time = start;
    thread->next_start = start + GRAIN_NS;
    thread->last_end = MAX(thread->last_end, placed.end);
    return placed.end;
}

static char *name_call(const struct model *model, const struct step *step)
{
    const char *name = symbols_call_name(model->symbols, &step->site);

    if (!call_is_open(step->call))
        return g_strconcat(name, call_has_failed(step->call) ? " (failed)" : NULL, NULL);
    return g_strconcat(name,
                       trace_facts(model->trace)->ending.state == PROCESS_RUNNING ? " (has not returned)"
                                                                                  : " (never returned)",
                       NULL);
}

uint64_t draw_call(struct thread_tracks *tracks, const struct step *step)
{
    struct canvas *canvas = tracks->canvas;
    const struct trace *trace = canvas->model->trace;
    const struct call *call = step->call;
    struct thread_track *thread = thread_for(tracks, call->head.thread);
    uint64_t end = place_call(thread, call);
    g_autofree char *name = name_call(canvas->model, step);
    json_t *details = describe_call(canvas, call, &step->site);

    if (call->names.thread && call->names.thread != thread->name)
        name_track(&canvas->events, thread->latest.track,
                   trace_name(trace, thread->name = call->names.thread));
    set_field(details, "driver_call", text_value(trace_api_name(trace, call->head.api)));
    set_field(details, "result", text_value(call_result_name(call)));
    write_slice(&canvas->events, thread->latest, end, call_is_open(call) ? "call,unfinished" : "call", name,
                details);
    mark_findings(canvas, &step->site, thread->latest);
    return end;
}
