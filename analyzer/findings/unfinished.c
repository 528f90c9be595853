#include "analyzer/findings/unfinished.h"

#include "analyzer/findings/messages.h"

enum {
    MOST_LISTED = 8
};

static void add_gate(GArray *list, const struct timeline *timeline, struct moment gate, tick until)
{
    struct work work = {gate.site, gate.tick, .detail = "whose end the trace does not show",
                        .standing = standing_at(timeline, gate.tick)};

    if (gate.site.thread && gate.tick <= until && !was_awaited(timeline, gate.tick))
        g_array_append_val(list, work);
}

static void add_host_functions(GArray *list, const struct timeline *timeline, tick until)
{
    for (const GList *at = timeline->functions.head; at; at = at->next) {
        const struct host_function *function = at->data;
        struct work work = {function->site, function->place.tick, &function->stream, .function = function,
                            .standing = standing_at(timeline, function->place.tick)};

        if (work.tick <= until && !was_awaited(timeline, work.tick))
            g_array_append_val(list, work);
    }
}

static void add_timeline(GArray *list, const struct timeline *timeline, tick until)
{
    add_host_functions(list, timeline, until);
    add_gate(list, timeline, timeline->history.first_gate, until);
    if (timeline->history.last_gate.tick != timeline->history.first_gate.tick)
        add_gate(list, timeline, timeline->history.last_gate, until);
    for (const GList *at = timeline->pending.head; at; at = at->next) {
        const struct operation *operation = at->data;
        struct work work = {operation->site, operation->tick, &operation->stream, .operation = operation,
                            .standing = standing_of(operation)};

        if (operation->tick > until)
            break;
        if (operation->tick > timeline->waited.tick && !is_allocator_operation(operation))
            g_array_append_val(list, work);
    }
}

GArray *unfinished_work(const struct model *model, const struct clock *clock)
{
    GArray *list = g_array_new(false, false, sizeof(struct work));

    for (unsigned i = 0; i < model->timelines->len; i++) {
        const struct timeline *timeline = model->timelines->pdata[i];

        add_timeline(list, timeline, clock ? clock_knows(clock, timeline) : timeline->last);
    }
    return list;
}

char *work_place(const struct work *work)
{
    g_autofree char *stream = work->stream ? stream_place(work->stream) : NULL;
    bool is_node = work->operation && work->operation->replay.tick;

    return stream ? g_strconcat(is_node ? "in a graph on " : "", stream, NULL) : NULL;
}

static struct finding_site *find_line(GArray *sites, unsigned from, const struct site *site)
{
    for (unsigned i = from; i < sites->len; i++) {
        struct finding_site *listed = &g_array_index(sites, struct finding_site, i);

        if (listed->site.stack == site->stack && listed->site.kernel == site->kernel &&
            listed->site.api == site->api)
            return listed;
    }
    return NULL;
}

uint64_t list_work(GArray *sites, const char *role, const GArray *work)
{
    unsigned first = sites->len, first_shared = first;
    uint64_t omitted = 0;

    for (unsigned i = 0; i < work->len; i++) {
        const struct work *next = &g_array_index(work, struct work, i);
        struct finding_site *listed = next->stands_alone ? NULL : find_line(sites, first_shared, &next->site);

        if (listed) {
            listed->count++;
        } else if (sites->len - first < MOST_LISTED) {
            struct finding_site site = {role, next->site, g_strdup(next->detail), work_place(next),
                                        .count = 1};

            g_array_append_val(sites, site);
            if (next->stands_alone)
                first_shared = sites->len;
        } else {
            omitted++;
        }
    }
    return omitted;
}
