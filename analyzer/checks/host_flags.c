#include "analyzer/checks/host_flags.h"

#include "analyzer/checks/handover.h"
#include "analyzer/findings/messages.h"
#include "analyzer/model/memory/accesses.h"
#include "analyzer/model/order/ordering.h"

/* One word, which the CPU reads at once. Larger writes are results: CUDA promises no order of their bytes. */
enum {
    LARGEST_FLAG = 8
};

/* What an operation's write to host memory says of the work before it. */
enum news {
    NO_NEWS,
    FLAG,
    WATCHED,
    ANNOUNCED,
};

bool reaches_host(const struct operation *operation)
{
    for (unsigned i = 0; i < operation->touch_count; i++)
        if (region_is_on_host(operation->touches[i].region) ||
            operation->touches[i].region->kind == TRACE_MEMORY_MANAGED)
            return true;
    return false;
}

static void tell_timeline(struct timeline *timeline, struct moment until, enum news news)
{
    struct timeline_flags *flags = &timeline->flags;

    if (news == FLAG && until.tick > flags->flag.tick)
        flags->flag = until;
    else if (news == WATCHED)
        flags->watched = MAX(flags->watched, until.tick);
    else if (news == ANNOUNCED)
        flags->announced = MAX(flags->announced, until.tick);
}

/* A write is a flag only for the work before it. Its own bytes are taken for a result. */
static void tell(const struct operation *writer, enum news news)
{
    const struct clock *past = &writer->past->clock;
    bool covers_itself = news != FLAG;

    tell_timeline(writer->timeline, (struct moment){writer->site, writer->tick - !covers_itself}, news);
    for (unsigned i = 0; i < clock_width(past); i++) {
        const struct clock_entry *entry = clock_entry_at(past, i);

        tell_timeline(entry->timeline, (struct moment){writer->site, entry->tick}, news);
    }
}

void note_watched(const struct operation *operation)
{
    tell(operation, WATCHED);
}

void note_signalled(const struct operation *operation)
{
    operation->timeline->signalled = MAX(operation->timeline->signalled, operation->tick);
    signal_completion(&operation->past->clock);
}

/* Kernels put their results into managed memory, flags or not. */
static bool can_be_polled(const struct placed_access *placed)
{
    bool is_kernel = operation_kind(placed->operation) == TRACE_OP_LAUNCH;

    return placed->access.mode != ACCESS_READ &&
           (region_is_on_host(placed->region) ||
            (!is_kernel && placed->region->kind == TRACE_MEMORY_MANAGED));
}

static bool is_flag_sized(const struct placed_access *placed)
{
    return can_be_polled(placed) && placed->access.certainty == CERTAIN &&
           placed->interval.end - placed->interval.start <= LARGEST_FLAG;
}

static enum news news_of(struct checker *checker, struct operation *operation)
{
    if (is_dropped_kernel(checker, operation))
        return ANNOUNCED;
    if (is_allocator_operation(operation) || !reaches_host(operation))
        return NO_NEWS;
    resolve_accesses(checker->model, operation);
    if (operation->footprint_flags & FOOTPRINT_SIGNALS)
        return ANNOUNCED;
    for (unsigned i = 0; i < operation->access_count; i++)
        if (is_flag_sized(&operation->accesses[i]))
            return FLAG;
    return NO_NEWS;
}

/* Guards miss what a kernel reaches through a pointer in memory, and the ends of a registered range. */
static bool is_guarded(const struct checker *checker, const struct operation *operation)
{
    for (unsigned i = 0; i < operation->touch_count; i++)
        if (operation->touches[i].region->kind == TRACE_MEMORY_REGISTERED)
            return false;
    return trace_facts(checker->model->trace)->header.flags & TRACE_FILE_GUARDS &&
           operation_kind(operation) != TRACE_OP_LAUNCH;
}

static void examine(struct checker *checker, struct operation *operation)
{
    enum news news = news_of(checker, operation);

    if (news == NO_NEWS)
        return;
    tell(operation, news);
    if (!is_guarded(checker, operation))
        note_watched(operation);
}

static void examine_new_operations(struct checker *checker)
{
    typeof(checker->model->host_flags) *state = &checker->model->host_flags;
    const GPtrArray *timelines = checker->model->timelines;

    if (state->examined >= state->last_candidate)
        return;
    for (unsigned i = 0; i < timelines->len; i++)
        for (const GList *at = ((const struct timeline *)timelines->pdata[i])->pending.tail;
             at && ((const struct operation *)at->data)->tick > state->examined; at = at->prev)
            examine(checker, at->data);
    state->examined = checker->model->now;
}

void note_host_writer(struct checker *checker, const struct operation *operation)
{
    if (!reaches_host(operation) && !is_dropped_kernel(checker, operation))
        return;
    checker->model->host_flags.last_candidate = operation->tick;
    /* It may be gone by the time that such a race is settled. */
    if (checker->model->held_races)
        examine_new_operations(checker);
}

bool was_announced(struct checker *checker, struct operation_mark mark)
{
    if (mark.tick <= mark.timeline->signalled)
        return true;
    examine_new_operations(checker);
    return mark.tick <= mark.timeline->flags.announced;
}

const struct site *flag_after(struct checker *checker, struct operation_mark mark)
{
    examine_new_operations(checker);
    return mark.tick <= mark.timeline->flags.flag.tick ? &mark.timeline->flags.flag.site : NULL;
}

const struct site *watched_flag_after(struct checker *checker, struct operation_mark mark)
{
    const struct site *writer = flag_after(checker, mark);

    return mark.tick <= mark.timeline->flags.watched ? writer : NULL;
}

void doubt_for_poll(struct checker *checker, struct finding *finding, const struct site *writer)
{
    finding_add_site(finding, "flag", writer, NULL, NULL);
    finding_downgrade(
        finding,
        "the host may have polled the memory that %s writes, and so have known that the earlier work "
        "was done; if it did not, the race is real%s",
        writer->kernel ? "a later kernel" : call_name(checker, writer), exact_mode_advice(checker));
}
