#include "analyzer/views/timeline/trace_events.h"

#include "analyzer/views/amounts.h"
#include "analyzer/views/values.h"

struct events events_begin(FILE *out, json_t *about)
{
    fputs("{\"displayTimeUnit\":\"ns\",\"otherData\":", out);
    write_compact(about, out);
    fputs(",\"traceEvents\":[", out);
    return (struct events){.out = out};
}

void events_end(struct events *events)
{
    fputs("\n]}\n", events->out);
}

json_t *microseconds_value(uint64_t nanoseconds)
{
    return json_real((double)nanoseconds / NS_PER_US);
}

static json_t *new_event(const char *phase, struct track track, const char *name)
{
    return json_pack("{ss so sI sI}", "ph", phase, "name", text_value(name), "pid", (json_int_t)track.group,
                     "tid", (json_int_t)track.row);
}

static json_t *new_event_at(const char *phase, struct spot spot, const char *category, const char *name)
{
    json_t *event = new_event(phase, spot.track, name);

    set_field(event, "cat", json_string(category));
    set_field(event, "ts", microseconds_value(spot.time));
    return event;
}

static void write_event(struct events *events, json_t *event, json_t *arguments)
{
    if (arguments)
        set_field(event, "args", arguments);
    fputs(events->count++ ? ",\n" : "\n", events->out);
    write_compact(event, events->out);
}

void name_group(struct events *events, uint32_t group, const char *name, unsigned position)
{
    struct track track = {group, group};

    write_event(events, new_event("M", track, "process_name"), json_pack("{so}", "name", text_value(name)));
    write_event(events, new_event("M", track, "process_sort_index"),
                json_pack("{si}", "sort_index", position));
}

void name_track(struct events *events, struct track track, const char *name)
{
    write_event(events, new_event("M", track, "thread_name"), json_pack("{so}", "name", text_value(name)));
}

void write_slice(struct events *events, struct spot start, uint64_t end, const char *category,
                 const char *name, json_t *arguments)
{
    json_t *event = new_event_at("X", start, category, name);

    set_field(event, "dur", microseconds_value(end - start.time));
    write_event(events, event, arguments);
}

void write_instant(struct events *events, struct spot spot, const char *category, const char *name,
                   json_t *arguments)
{
    json_t *event = new_event_at("i", spot, category, name);

    set_field(event, "s", json_string("t"));
    write_event(events, event, arguments);
}

void write_arrow(struct events *events, struct spot from, struct spot to, const char *name)
{
    json_t *tail = new_event_at("s", from, "flow", name), *head = new_event_at("f", to, "flow", name);

    events->flow_count++;
    set_field(tail, "id", count_value(events->flow_count));
    set_field(head, "id", count_value(events->flow_count));
    set_field(head, "bp", json_string("e"));
    write_event(events, tail, NULL);
    write_event(events, head, NULL);
}
