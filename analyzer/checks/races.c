/* Two GPU operations on the same bytes that nothing orders. */
#include "analyzer/checks/check.h"
#include "analyzer/checks/holds.h"
#include "analyzer/checks/host_flags.h"
#include "analyzer/findings/messages.h"
#include "analyzer/findings/race_cause.h"

#include <string.h>

enum {
    NO_FINDING = -1,
    MOST_HELD_RACES = 1024,
    REMEMBERED_RACES = 16,
};

static bool covers_region(const struct placed_access *placed)
{
    struct extent whole = extent_linear(placed->region->start, placed->region->end - placed->region->start);

    return placed->region->kind != TRACE_MEMORY_UNKNOWN && placed->access.certainty == CERTAIN &&
           extent_covers(&placed->access.extent, &whole);
}

static bool overlap_is_proven(const struct placed_access *a, const struct placed_access *b)
{
    return (a->access.certainty == CERTAIN && b->access.certainty == CERTAIN) ||
           (a->access.certainty == SOMEWHERE && covers_region(b)) ||
           (b->access.certainty == SOMEWHERE && covers_region(a));
}

/* One kernel on one base pointer with other scalars is how a buffer is split among streams. */
static bool are_slices(struct checker *checker, const struct operation *a, const struct operation *b)
{
    if (!a->site.kernel || a->site.kernel != b->site.kernel || a->call.tail_size != b->call.tail_size)
        return false;
    for (size_t at = 0; at + sizeof(uint64_t) <= a->call.tail_size; at += sizeof(uint64_t)) {
        uint64_t first, second;

        memcpy(&first, a->call.tail + at, sizeof first);
        memcpy(&second, b->call.tail + at, sizeof second);
        if (first != second && !regions_at(&checker->model->regions, first))
            return true;
    }
    return false;
}

/* Whether a neighbour on another stream is such a launch, on the same pointer. */
static bool is_slice(struct checker *checker, const struct placed_access *placed)
{
    uint64_t start = placed->interval.start, end = placed->interval.end;

    if (placed->access.certainty == CERTAIN)
        return false;
    for (struct interval *at = intervals_first(placed->region->accesses, start, end); at;
         at = intervals_next(at, start, end)) {
        const struct placed_access *other = (const struct placed_access *)at;

        if (other->operation->timeline != placed->operation->timeline &&
            other->access.parameter == placed->access.parameter &&
            are_slices(checker, placed->operation, other->operation))
            return true;
    }
    return false;
}

static bool is_measured(const struct placed_access *placed)
{
    return placed->operation->measurement && placed->access.evidence == EVIDENCE_EXACT;
}

/* The device runtime hands out its heap and its printf buffer under locks that no measurement shows. */
static bool may_be_runtime_memory(const struct placed_access *placed)
{
    return placed->operation->code_is_unread || placed->operation->footprint_flags & FOOTPRINT_CALLS;
}

static bool is_unsure_of_unknown_memory(const struct placed_access *a, const struct placed_access *b)
{
    if (a->region->kind != TRACE_MEMORY_UNKNOWN || (!is_measured(a) && !is_measured(b)))
        return false;
    if (MIN(a->access.evidence, b->access.evidence) < EVIDENCE_EXACT)
        return true;
    return is_measured(a) && is_measured(b) && (may_be_runtime_memory(a) || may_be_runtime_memory(b));
}

static bool may_be_forgotten(const struct checker *checker, const struct region *region)
{
    return region->kind == TRACE_MEMORY_UNKNOWN &&
           trace_facts(checker->model->trace)->header.forgotten_objects;
}

/* cuFFT, for one, uploads its tables like this and then launches on the caller's stream. */
static bool is_library_table_upload(struct checker *checker, const struct operation *operation)
{
    return operation_kind(operation) == TRACE_OP_COPY && !(operation->call.head.flags & TRACE_CALL_ASYNC) &&
           operation->call.copy.found[TRACE_SOURCE] == TRACE_MEMORY_PAGEABLE &&
           (stack_was_dropped(checker, &operation->site) ||
            symbols_called_by_nvidia(checker->symbols, operation->site.stack));
}

static bool is_too_vague(struct checker *checker, const struct placed_access *placed)
{
    return may_be_leftover(checker, placed) || is_slice(checker, placed);
}

static const struct site *writer_polled_for(struct checker *checker, const struct conflict *conflict)
{
    const struct operation *earlier = conflict->earlier->operation, *later = conflict->later->operation;

    return in_one_replay(earlier, later) ? NULL : watched_flag_after(checker, mark_of(earlier));
}

/* The conflicts of one new access come together, so what is known of it is worked out once. */
struct new_access {
    const struct placed_access *placed;
    bool is_too_vague;
};

static int grade(struct checker *checker, const struct conflict *conflict, struct new_access *later)
{
    const struct operation *earlier = conflict->earlier->operation;
    bool proven = overlap_is_proven(conflict->earlier, conflict->later);
    enum access_mode first = conflict->earlier->access.mode, second = conflict->later->access.mode;

    /* An unproven atomic access may be a volatile load, which is only a read. */
    if (!modes_conflict(first, second) || (!proven && first != ACCESS_WRITE && second != ACCESS_WRITE))
        return NO_FINDING;
    if (!proven && later->placed != conflict->later)
        *later = (struct new_access){conflict->later, is_too_vague(checker, conflict->later)};
    if (!proven && (later->is_too_vague || is_too_vague(checker, conflict->earlier)))
        return NO_FINDING;
    if (is_unsure_of_unknown_memory(conflict->earlier, conflict->later) ||
        may_be_forgotten(checker, conflict->earlier->region)) {
        checker->gaps.unknown_memory_conflicts++;
        return NO_FINDING;
    }
    if (may_be_handed_over(checker, conflict)) {
        checker->gaps.handed_over_conflicts++;
        return NO_FINDING;
    }
    if (earlier->tick <= earlier->timeline->waited.tick || is_library_table_upload(checker, earlier))
        return SEVERITY_NOTE;
    if (!proven || spans_unmodelled_call(checker, earlier) || writer_polled_for(checker, conflict))
        return SEVERITY_WARNING;
    return SEVERITY_ERROR;
}

static char *message_for(const struct placed_access *earlier, const struct placed_access *later)
{
    if (operation_kind(later->operation) == TRACE_OP_FREE &&
        operation_kind(earlier->operation) != TRACE_OP_ALLOCATE)
        return g_strdup_printf("memory is freed on one stream while a %s on another %s it",
                               operation_noun(earlier->operation), access_verb(earlier));
    if (operation_kind(earlier->operation) == TRACE_OP_ALLOCATE)
        return g_strdup_printf("a %s is not ordered after the allocation of its memory on another stream",
                               operation_noun(later->operation));
    if (in_one_replay(earlier->operation, later->operation))
        return g_strdup_printf("a %s in a graph %s a buffer while a %s on another branch %s it",
                               operation_noun(later->operation), access_verb(later),
                               operation_noun(earlier->operation), access_verb(earlier));
    if (earlier->operation->site.thread != later->operation->site.thread)
        return g_strdup_printf("one thread's %s %s a buffer while another's %s %s it",
                               operation_noun(later->operation), access_verb(later),
                               operation_noun(earlier->operation), access_verb(earlier));
    return g_strdup_printf("a %s %s a buffer while a %s on another stream %s it",
                           operation_noun(later->operation), access_verb(later),
                           operation_noun(earlier->operation), access_verb(earlier));
}

static void add_doubt(struct checker *checker, struct finding *finding, const struct conflict *conflict)
{
    if (!overlap_is_proven(conflict->earlier, conflict->later))
        finding_downgrade(
            finding,
            "which bytes the kernel touches is not known, only the pointer that it was given; if it "
            "touches those that the other does, the race is real%s",
            exact_mode_advice(checker));
    else if (spans_unmodelled_call(checker, conflict->earlier->operation))
        finding_downgrade(
            finding,
            "%s was called before, and cudatrace does not know what it orders; if it is not meant to "
            "order these two, the race is real",
            call_name(checker, &checker->model->unmodelled.site));
    else
        doubt_for_poll(checker, finding, writer_polled_for(checker, conflict));
}

static void describe(struct checker *checker, struct finding *finding, const struct conflict *conflict)
{
    const struct placed_access *earlier = conflict->earlier, *later = conflict->later;

    finding->message = message_for(earlier, later);
    finding->evidence = evidence_name(MIN(earlier->access.evidence, later->access.evidence));
    finding_add_access(finding, later);
    finding_add_access(finding, earlier);
    finding_add_site(finding, "replay", &later->operation->replay.site, NULL, NULL);
    if (!in_one_replay(earlier->operation, later->operation))
        finding_add_site(finding, "replay", &earlier->operation->replay.site, NULL, NULL);
    finding_set_memory(finding, later->region);
    explain_race(checker, finding, earlier->operation, later->operation);
    if (finding->severity == SEVERITY_WARNING)
        add_doubt(checker, finding, conflict);
}

struct recent_race {
    struct operation_mark earlier;
    const struct timeline *later;
    struct extent bytes;
    struct finding *finding;
};

struct races {
    struct checker *checker;
    struct recent_race recent_races[REMEMBERED_RACES];
    unsigned race_count;
    GQueue held_races; /* struct held_race, oldest first */
};

/* What it takes to add a race to the findings, even after its operations are gone. */
struct race {
    enum rule_id rule;
    struct site later, earlier;
    struct recent_race extent;
    uint64_t address;
};

struct held_race {
    struct race race;
    struct finding *draft;
    struct hold holds[2];
};

/* The same two streams, the same bytes and still no wait: the fix for the first race cures this one. */
static bool is_later_symptom(struct races *races, const struct race *race, struct occurrence occurrence)
{
    struct operation_mark earlier = race->extent.earlier;
    struct extent byte = extent_linear(race->address, 1);
    uint64_t shared;

    if (findings_find(&races->checker->findings, occurrence))
        return false;
    for (unsigned i = 0; i < MIN(races->race_count, REMEMBERED_RACES); i++) {
        const struct recent_race *first = &races->recent_races[i];

        if (first->earlier.timeline == earlier.timeline && first->later == race->extent.later &&
            earlier.tick <= first->earlier.tick &&
            (is_unfinished(first->earlier) || !is_unfinished(earlier)) &&
            first->finding->severity >= occurrence.severity && extents_overlap(&first->bytes, &byte, &shared))
            return true;
    }
    return false;
}

static void remember(struct races *races, const struct race *race, struct occurrence occurrence)
{
    struct recent_race *recent = &races->recent_races[races->race_count++ % REMEMBERED_RACES];

    *recent = race->extent;
    recent->finding = findings_find(&races->checker->findings, occurrence);
}

static struct occurrence occurrence_of(const struct race *race, enum severity severity)
{
    return (struct occurrence){race->rule, severity, &race->later, .other = &race->earlier};
}

static enum rule_id rule_for(const struct operation *earlier, const struct operation *later)
{
    if (operation_kind(earlier) == TRACE_OP_ALLOCATE)
        return RULE_USE_BEFORE_ALLOCATION;
    if (operation_kind(later) == TRACE_OP_FREE)
        return RULE_FREE_WHILE_IN_USE;
    return earlier->site.thread == later->site.thread ? RULE_STREAM_RACE : RULE_CROSS_THREAD_RACE;
}

struct graded {
    const struct conflict *conflict;
    int severity;
    bool is_held;
};

static void hold_race(struct races *races, const struct race *race, struct graded graded)
{
    const struct operation *earlier = graded.conflict->earlier->operation;
    const struct operation *later = graded.conflict->later->operation;

    if (races->held_races.length == MOST_HELD_RACES) {
        races->checker->gaps.handed_over_conflicts++;
        return;
    }

    struct held_race held = {
        *race,
        finding_draft(occurrence_of(race, graded.severity)),
        {hold_of(races->checker, later, earlier), hold_of(races->checker, earlier, later)}};
    describe(races->checker, held.draft, graded.conflict);
    g_queue_push_tail(&races->held_races, g_memdup2(&held, sizeof held));
}

/* False while one of its holds is undecided. */
static bool settle(struct races *races, struct held_race *held, bool is_last)
{
    struct hold *holds = held->holds;

    hold_update(races->checker, &holds[0], is_last);
    hold_update(races->checker, &holds[1], is_last);
    if (holds[0].outcome == HOLD_UNDECIDED || holds[1].outcome == HOLD_UNDECIDED)
        return false;

    const struct hold *weightier = &holds[holds[1].outcome > holds[0].outcome];
    if (held->draft->severity == SEVERITY_ERROR)
        doubt_for_hold(races->checker, held->draft, weightier);

    struct occurrence occurrence = occurrence_of(&held->race, held->draft->severity);
    races->checker->gaps.handed_over_conflicts += weightier->outcome == HOLD_WAITED;
    if (weightier->outcome == HOLD_WAITED || is_later_symptom(races, &held->race, occurrence)) {
        finding_free(held->draft);
    } else {
        findings_add_draft(&races->checker->findings, occurrence, held->draft);
        remember(races, &held->race, occurrence);
    }
    return true;
}

static void settle_held_races(struct races *races, bool trace_has_ended)
{
    for (GList *at = races->held_races.head, *next; at; at = next) {
        next = at->next;
        if (settle(races, at->data, trace_has_ended)) {
            g_free(at->data);
            g_queue_delete_link(&races->held_races, at);
        }
    }
}

static void report(struct races *races, struct graded graded)
{
    const struct conflict *conflict = graded.conflict;
    const struct operation *earlier = conflict->earlier->operation, *later = conflict->later->operation;
    struct race race = {rule_for(earlier, later),
                        later->site,
                        earlier->site,
                        {mark_of(earlier), later->timeline, .bytes = conflict->later->access.extent},
                        conflict->address};
    struct occurrence occurrence = occurrence_of(&race, graded.severity);

    if (is_later_symptom(races, &race, occurrence))
        return;
    if (graded.is_held) {
        hold_race(races, &race, graded);
        return;
    }

    struct finding *finding = findings_add(&races->checker->findings, occurrence);
    if (finding)
        describe(races->checker, finding, conflict);
    remember(races, &race, occurrence);
}

static bool may_be_held_apart(struct checker *checker, const struct conflict *conflict)
{
    const struct operation *earlier = conflict->earlier->operation, *later = conflict->later->operation;

    return may_hold_for(checker, later, earlier) || may_hold_for(checker, earlier, later);
}

static bool is_better(struct graded candidate, struct graded best)
{
    if (candidate.severity != best.severity)
        return candidate.severity > best.severity;
    if (candidate.is_held != best.is_held)
        return best.is_held;
    return candidate.conflict->earlier->operation->tick > best.conflict->earlier->operation->tick;
}

/* One wait orders the operation after all of another stream's, so each stream gives one finding. */
static void check_races(void *state, const struct conflict *conflicts, size_t count)
{
    struct races *races = state;
    struct graded *best = g_new(struct graded, count);
    struct new_access later = {0};
    unsigned streams = 0;

    for (size_t i = 0; i < count; i++)
        note_handover(&conflicts[i]);
    for (const struct conflict *conflict = conflicts; conflict < conflicts + count; conflict++) {
        struct graded candidate = {conflict, .severity = grade(races->checker, conflict, &later)};
        struct timeline *timeline = conflict->earlier->operation->timeline;

        if (candidate.severity == NO_FINDING)
            continue;
        candidate.is_held = candidate.severity > SEVERITY_NOTE && may_be_held_apart(races->checker, conflict);
        if (timeline->slot >= streams ||
            best[timeline->slot].conflict->earlier->operation->timeline != timeline) {
            timeline->slot = streams++;
            best[timeline->slot] = candidate;
        } else if (is_better(candidate, best[timeline->slot])) {
            best[timeline->slot] = candidate;
        }
    }
    for (unsigned i = 0; i < streams; i++)
        report(races, best[i]);
    g_free(best);
}

static void note_operation(void *state, const struct step *step, struct operation *operation)
{
    struct races *races = state;

    (void)step;
    races->checker->model->held_races = races->held_races.length;
    note_host_writer(races->checker, operation);
}

static void note_progress(void *races)
{
    settle_held_races(races, false);
}

static void *start(struct checker *checker)
{
    return g_memdup2(&(struct races){.checker = checker}, sizeof(struct races));
}

static void finish(void *races)
{
    settle_held_races(races, true);
    g_free(races);
}

const struct check races_check = {
    start,
    {.operation = note_operation, .conflicts = check_races, .progress = note_progress},
    .finish = finish};
