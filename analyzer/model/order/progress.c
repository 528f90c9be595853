#include "analyzer/model/order/progress.h"

#include "analyzer/base/compare.h"
#include "analyzer/model/order/awaited.h"
#include "trace/progress.h"

struct progress {
    uint64_t stamp; /* markers of later calls had not been queued when the recorder looked */
    bool lacks_events;
    uint64_t reached[TRACE_PROGRESS_STREAMS]; /* in order */
    unsigned next;                            /* the first whose call has not come yet */
    uint64_t current;                         /* the one that belongs to this step, or 0 */
    tick before;                              /* the model's time when this step began */
};

static int by_value(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

struct progress *progress_new(const struct trace *trace)
{
    const GPtrArray *definitions = trace_definitions(trace, TRACE_PROGRESS);

    if (!definitions->len)
        return NULL;

    const struct trace_progress *saved = definitions->pdata[0];
    struct progress *progress = g_new0(struct progress, 1);
    progress->stamp = saved->stamp;
    progress->lacks_events = saved->lacks_events;
    memcpy(progress->reached, saved->reached, sizeof progress->reached);
    qsort(progress->reached, TRACE_PROGRESS_STREAMS, sizeof *progress->reached, by_value);
    return progress;
}

static uint64_t reached_in(struct progress *progress, uint64_t entry)
{
    for (; progress->next < TRACE_PROGRESS_STREAMS; progress->next++) {
        uint64_t marker = progress->reached[progress->next];

        if (trace_marker_entry(marker) >= entry)
            return trace_marker_entry(marker) == entry ? marker : 0;
    }
    return 0;
}

/* The host may have seen it finish since the recorder looked. */
static bool is_stalled(const struct timeline *timeline)
{
    return timeline->progress.stalled && !has_finished(timeline, timeline->progress.stalled);
}

static void stall(struct timeline *timeline, tick tick, bool has_started)
{
    if (is_stalled(timeline))
        return;
    timeline->progress.stalled = tick;
    timeline->progress.may_have_started = has_started;
}

static bool is_behind_stall(const struct clock *clock)
{
    for (unsigned i = 0; i < clock_width(clock); i++) {
        const struct clock_entry *entry = clock_entry_at(clock, i);

        if (is_stalled(entry->timeline) && entry->tick >= entry->timeline->progress.stalled)
            return true;
    }
    return false;
}

static void pass(const struct clock *clock)
{
    for (unsigned i = 0; i < clock_width(clock); i++) {
        const struct clock_entry *entry = clock_entry_at(clock, i);

        entry->timeline->progress.finished = MAX(entry->timeline->progress.finished, entry->tick);
    }
}

/* A marker behind `clock` was not reached. That blames the work there, unless another stream explains it. */
static void hold(struct stream *stream, const struct clock *clock)
{
    const struct clock_entry *unfinished = NULL;
    unsigned count = 0;

    stream->progress = STREAM_HELD;
    if (is_behind_stall(clock))
        return;
    for (unsigned i = 0; i < clock_width(clock); i++) {
        const struct clock_entry *entry = clock_entry_at(clock, i);
        struct timeline_progress *progress = &entry->timeline->progress;

        if (has_finished(entry->timeline, entry->tick))
            continue;
        if (has_finished(entry->timeline, progress->suspect))
            progress->suspect = entry->tick;
        unfinished = entry;
        count++;
    }
    if (count == 1)
        stall(unfinished->timeline, unfinished->tick, true);
}

static bool misses_marker(const struct progress *progress, const struct step *step, enum trace_call_flag side)
{
    bool was_looked_at =
        !progress->lacks_events || (side == TRACE_CALL_MARKED_BEFORE && step_op(step) == TRACE_OP_LAUNCH);

    return step->stream->progress == STREAM_AT_LAST_MARKER && step_has(step, side) && was_looked_at &&
           step->call->head.entry <= progress->stamp;
}

void progress_enter(struct model *model, const struct step *step)
{
    struct progress *progress = model->progress;
    uint64_t entry = step->call->head.entry;
    struct awaited earlier = {0};

    if (!progress)
        return;
    progress->before = model->now;
    progress->current = reached_in(progress, entry);
    if (!step->stream || !step->stream->timeline)
        return;
    if (progress->current == trace_marker(entry, TRACE_MARKER_NONE))
        step->stream->progress = STREAM_AT_LAST_MARKER;

    if (progress->current == trace_marker(entry, TRACE_MARKER_BEFORE)) {
        awaited_add_turn(&earlier, step->stream);
        pass(&earlier.clock);
        step->stream->progress = STREAM_AT_LAST_MARKER;
    } else if (misses_marker(progress, step, TRACE_CALL_MARKED_BEFORE)) {
        awaited_add_turn(&earlier, step->stream);
        hold(step->stream, &earlier.clock);
    }
    clock_clear(&earlier.clock);
}

/* Gives the number of timelines that the step has added to, and one of them. */
static unsigned each_new_work(const struct progress *progress, const struct stream *stream,
                              const struct clock_entry **last)
{
    unsigned count = 0;

    for (unsigned i = 0; i < clock_width(&stream->clock); i++) {
        const struct clock_entry *entry = clock_entry_at(&stream->clock, i);

        if (entry->tick <= progress->before)
            continue;
        if (stream->progress == STREAM_HELD)
            stall(entry->timeline, progress->before + 1, false);
        *last = entry;
        count++;
    }
    return count;
}

void progress_leave(struct model *model, const struct step *step)
{
    const struct progress *progress = model->progress;
    struct stream *stream = step->stream;
    const struct clock_entry *work = NULL;

    if (!progress || !stream || !stream->timeline)
        return;
    if (progress->current == trace_marker(step->call->head.entry, TRACE_MARKER_AFTER)) {
        pass(&stream->clock);
        stream->progress = STREAM_AT_LAST_MARKER;
    } else if (misses_marker(progress, step, TRACE_CALL_MARKED_AFTER)) {
        /* Of a graph with several branches, it is not known which is unfinished. */
        bool is_one = each_new_work(progress, stream, &work) == 1;

        hold(stream, &stream->clock);
        if (is_one)
            stall(work->timeline, work->tick, true);
    } else if (stream->progress == STREAM_HELD && step->call->head.entry <= progress->stamp) {
        each_new_work(progress, stream, &work);
    }
}

enum standing standing_at(const struct timeline *timeline, tick tick)
{
    const struct timeline_progress *progress = &timeline->progress;

    if (has_finished(timeline, tick))
        return WORK_FINISHED;
    if (is_stalled(timeline) && tick >= progress->stalled + progress->may_have_started)
        return WORK_NOT_STARTED;
    return tick <= progress->suspect ? WORK_SUSPECT : WORK_UNKNOWN;
}

/* Stamps do not tell which of two calls that overlap entered the stream first. */
static bool may_have_swapped(const struct operation *earlier, const struct operation *later)
{
    const struct trace_call *first = &earlier->call.head, *second = &later->call.head;

    return first->thread != second->thread &&
           second->time < first->time + (uint64_t)first->duration * TRACE_DURATION_UNIT_NS;
}

static bool is_next(const struct operation *operation)
{
    const struct clock *past = &operation->past->clock;

    for (unsigned i = 0; i < clock_width(past); i++)
        if (!has_finished(clock_entry_at(past, i)->timeline, clock_entry_at(past, i)->tick))
            return false;
    return !operation->link.prev ||
           has_finished(operation->timeline, ((const struct operation *)operation->link.prev->data)->tick);
}

enum standing standing_of(const struct operation *operation)
{
    const GList *link = &operation->link;
    enum standing standing = standing_at(operation->timeline, operation->tick);

    if (was_awaited(operation->timeline, operation->tick))
        return WORK_FINISHED;
    if ((link->prev && may_have_swapped(link->prev->data, operation)) ||
        (link->next && may_have_swapped(operation, link->next->data)))
        return WORK_UNKNOWN;
    if (standing == WORK_FINISHED || standing == WORK_NOT_STARTED)
        return standing;
    if (is_behind_stall(&operation->past->clock))
        return WORK_NOT_STARTED;
    return operation->tick == operation->timeline->progress.stalled && is_next(operation) ? WORK_RUNNING
                                                                                          : standing;
}
