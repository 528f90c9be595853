/* Two GPU operations on the same bytes that nothing orders. */
#include "analyzer/base/compare.h"
#include "analyzer/checks/check.h"
#include "analyzer/findings/harmless.h"
#include "analyzer/findings/order_doubt.h"
#include "analyzer/findings/race_cause.h"
#include "analyzer/findings/threads.h"

enum {
    MOST_OPEN_RACES = 1024,
};

struct graded {
    const struct conflict *conflict;
    enum overlap overlap;
    struct order order;
    enum rule_id rule;
    enum severity severity;
    const char *harmless;
};

/* What it takes to add a race to the findings, even after its operations are gone. */
struct race {
    struct site later, earlier;
    uint64_t cause;
};

/* Its order depends on what happens later. */
struct open_race {
    struct race race;
    struct finding *draft;
    struct order_query *query;
};

struct races {
    struct checker *checker;
    GQueue open_races; /* oldest first */
};

static const char *harmless_because(struct checker *checker, const struct conflict *conflict)
{
    const struct operation *earlier = conflict->earlier->operation, *later = conflict->later->operation;
    const struct region *memory = conflict->later->region;
    const char *reason = harmless_reason(checker, RULE_STREAM_RACE, &earlier->call, &earlier->site, memory);

    return reason ? reason : harmless_reason(checker, RULE_STREAM_RACE, &later->call, &later->site, memory);
}

static enum rule_id undecided_rule(const struct checker *checker, const struct site *earlier,
                                   const struct site *later)
{
    return crosses_threads(checker, earlier, later) ? RULE_UNDECIDED_CROSS_THREAD : RULE_UNDECIDED_CONFLICT;
}

static bool is_undecided(enum rule_id rule)
{
    return rule == RULE_UNDECIDED_CONFLICT || rule == RULE_UNDECIDED_CROSS_THREAD;
}

static enum rule_id rule_for(const struct checker *checker, const struct operation *earlier,
                             const struct operation *later)
{
    if (operation_kind(earlier) == TRACE_OP_ALLOCATE)
        return RULE_USE_BEFORE_ALLOCATION;
    if (operation_kind(later) == TRACE_OP_FREE)
        return RULE_FREE_WHILE_IN_USE;
    return crosses_threads(checker, &earlier->site, &later->site) ? RULE_CROSS_THREAD_RACE : RULE_STREAM_RACE;
}

/* False if there is nothing to say. */
static bool grade(struct checker *checker, const struct conflict *conflict, struct graded *graded)
{
    const struct operation *earlier = conflict->earlier->operation, *later = conflict->later->operation;

    *graded = (struct graded){conflict, overlap_of(checker->model, conflict), .severity = SEVERITY_NOTE};
    if (graded->overlap == OVERLAP_HARMLESS)
        return false;
    graded->rule = undecided_rule(checker, &earlier->site, &later->site);
    if (graded->overlap < OVERLAP_LIKELY)
        return !was_awaited(earlier->timeline, earlier->tick);
    graded->order = order_of_conflict(checker->model, conflict);
    if (graded->order.verdict == ORDERED || leaves_undecided(graded->order))
        return graded->order.verdict != ORDERED;
    graded->rule = rule_for(checker, earlier, later);
    graded->harmless = harmless_because(checker, conflict);
    if (!graded->harmless)
        graded->severity = MIN(severity_for(graded->order),
                               graded->overlap == OVERLAP_PROVEN ? SEVERITY_ERROR : SEVERITY_WARNING);
    return true;
}

/* One wait orders an operation after all of another stream's, so their races have one cause. */
static struct occurrence occurrence_of(const struct race *race, enum rule_id rule, enum severity severity)
{
    return (struct occurrence){rule, severity, &race->later, &race->earlier, CAUSE_MISSING_WAIT, race->cause};
}

/* False while its order may still change. */
static bool settle(struct races *races, struct open_race *open, bool trace_has_ended)
{
    struct finding *draft = open->draft;
    struct order order;

    if (!order_query_settle(races->checker->model, open->query, trace_has_ended, &order))
        return false;
    doubt_for_order(races->checker, draft, order);
    if (leaves_undecided(order))
        draft->rule = undecided_rule(races->checker, &open->race.earlier, &open->race.later);

    findings_add_draft(&races->checker->findings, occurrence_of(&open->race, draft->rule, draft->severity),
                       draft);
    return true;
}

static void settle_all(struct races *races, bool trace_has_ended)
{
    for (GList *at = races->open_races.head, *next; at; at = next) {
        next = at->next;
        if (settle(races, at->data, trace_has_ended)) {
            g_free(at->data);
            g_queue_delete_link(&races->open_races, at);
        }
    }
}

/* The oldest makes room, with what is known by now. */
static void keep_open(struct races *races, const struct race *race, const struct graded *graded)
{
    struct open_race open = {*race, finding_draft(occurrence_of(race, graded->rule, graded->severity)),
                             order_query_new(races->checker->model, graded->conflict)};

    describe_race(races->checker, open.draft, graded->conflict, graded->overlap);
    g_queue_push_tail(&races->open_races, g_memdup2(&open, sizeof open));
    if (races->open_races.length > MOST_OPEN_RACES) {
        g_autofree struct open_race *oldest = g_queue_pop_head(&races->open_races);

        settle(races, oldest, true);
    }
}

/* What record_stream cures for one tensor, it does not cure for another. */
static uint64_t cause_of(const struct conflict *conflict)
{
    uint64_t timelines =
        cause_of_pair(conflict->earlier->operation->timeline, conflict->later->operation->timeline);

    return is_on_reused_block(conflict) ? hash_pair(timelines, conflict->earlier->tensor->first_use.stack)
                                        : timelines;
}

static void report(struct races *races, const struct graded *graded)
{
    const struct conflict *conflict = graded->conflict;
    const struct operation *earlier = conflict->earlier->operation, *later = conflict->later->operation;
    struct race race = {later->site, earlier->site, cause_of(conflict)};
    struct occurrence occurrence = occurrence_of(&race, graded->rule, graded->severity);

    if (graded->order.may_change && graded->severity > SEVERITY_NOTE) {
        keep_open(races, &race, graded);
        return;
    }

    struct finding *finding = findings_add(&races->checker->findings, occurrence);
    if (finding) {
        describe_race(races->checker, finding, conflict, graded->overlap);
        doubt_for_order(races->checker, finding, graded->order);
        finding_set_harmless(finding, graded->harmless);
    }
}

/* The gravest and surest first, and then the nearest. */
static int gravest_first(const void *left, const void *right)
{
    const struct graded *a = left, *b = right;

    if (a->severity != b->severity)
        return COMPARE(b->severity, a->severity);
    if (is_undecided(a->rule) != is_undecided(b->rule))
        return is_undecided(a->rule) ? 1 : -1;
    if (a->order.may_change != b->order.may_change)
        return a->order.may_change ? 1 : -1;
    if (a->overlap != b->overlap)
        return COMPARE(b->overlap, a->overlap);
    if (a->conflict->earlier->operation != b->conflict->earlier->operation)
        return COMPARE(b->conflict->earlier->operation->tick, a->conflict->earlier->operation->tick);
    return COMPARE(a->conflict, b->conflict);
}

/* Each earlier line is reported once for its stream, so that suppressing one hides no other. */
static void report_gravest(struct races *races, struct graded *graded, size_t kept)
{
    g_autoptr(GHashTable) reported = g_hash_table_new(NULL, NULL);

    qsort(graded, kept, sizeof *graded, gravest_first);
    for (const struct graded *each = graded; each < graded + kept; each++) {
        const struct operation *earlier = each->conflict->earlier->operation;
        uint64_t line = hash_pair((uintptr_t)earlier->timeline,
                                  (uint64_t)earlier->site.stack << 32 | earlier->site.kernel);
        bool is_first_of_stream = g_hash_table_add(reported, earlier->timeline);

        if (g_hash_table_add(reported, (void *)line) &&
            (is_first_of_stream || each->overlap >= OVERLAP_LIKELY))
            report(races, each);
    }
}

static void check_conflicts(void *state, const struct conflict *conflicts, size_t count)
{
    struct races *races = state;
    struct graded *graded = g_new(struct graded, count);
    size_t kept = 0;

    for (size_t i = 0; i < count; i++)
        kept += grade(races->checker, &conflicts[i], &graded[kept]);
    if (kept)
        report_gravest(races, graded, kept);
    g_free(graded);
}

static void note_progress(void *races)
{
    settle_all(races, false);
}

static void *start(struct checker *checker)
{
    return g_memdup2(&(struct races){.checker = checker}, sizeof(struct races));
}

static void finish(void *races)
{
    settle_all(races, true);
    g_free(races);
}

const struct check races_check = {
    start, {.conflicts = check_conflicts, .progress = note_progress}, .finish = finish};
