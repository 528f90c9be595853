/* What the checks share, and each one's way in. */
#ifndef ANALYZER_CHECKS_CHECKER_H
#define ANALYZER_CHECKS_CHECKER_H

#include "analyzer/findings/findings.h"
#include "analyzer/model/model.h"

/* Where an operation stood, for after it is gone. */
struct operation_mark {
    const struct timeline *timeline;
    tick tick;
    struct stream_label stream;
};

struct overlap_state {
    struct operation_mark last;
    struct {
        struct site site; /* no thread if there is none */
        enum rule_id rule;
        struct stream_label held_back_by;
    } barrier;
};

enum {
    REMEMBERED_RACES = 16
};

struct recent_race {
    struct operation_mark earlier;
    const struct timeline *later;
    struct extent bytes;
    struct finding *finding;
};

/* How far host_flags.c has looked. */
struct host_flag_state {
    tick last_candidate, examined;
};

struct reported_access {
    tick operation;
    enum severity severity;
};

struct fault_state {
    int result;                      /* what every call returns until there is a new context */
    struct surfaced_fault *surfaced; /* not reported yet, or NULL */
    GHashTable *bad_launches;        /* by line */
};

struct checker {
    struct model *model;
    struct symbols *symbols;
    struct findings findings;
    unsigned device_count;
    bool missed_runtime_calls;

    struct recent_race recent_races[REMEMBERED_RACES];
    unsigned race_count;
    uint64_t handed_over_conflicts, unknown_memory_conflicts;
    GHashTable *unsettled_copies;  /* by thread */
    GHashTable *contextless_calls; /* by thread */
    struct overlap_state overlap;
    GQueue held_races; /* struct held_race, oldest first */
    struct host_flag_state host_flags;
    GHashTable *first_reads;                     /* by thread */
    struct reported_access reported_accesses[2]; /* the CPU's last read and last write */
    uint64_t unguarded_buffers;
    struct timing *timing;   /* NULL unless a thread slept in exact mode */
    struct waiters *waiters; /* NULL if the process exited cleanly */
    struct fault_state faults;
    bool broke_capture; /* since the last one began */
    struct site failed_allocation;
};

static inline struct operation_mark mark_of(const struct operation *operation)
{
    return (struct operation_mark){operation->timeline, operation->tick, operation->stream};
}

static inline bool is_unfinished(struct operation_mark mark)
{
    return mark.timeline && mark.tick > mark.timeline->done;
}

/* Then the call may be a library's, and gets the same benefit of the doubt. */
static inline bool stack_was_dropped(const struct checker *checker, const struct site *site)
{
    return !site->stack && trace_facts(checker->model->trace)->header.flags & TRACE_FILE_STACKS_DROPPED;
}

void check_races(struct checker *checker, const struct conflict *conflicts, size_t count);
void check_host_access(struct checker *checker, const struct step *step);
void check_unrecorded_event(struct checker *checker, const struct step *step);

/* These return true if they have explained the call's failure. */
bool check_lifetimes(struct checker *checker, const struct step *step);
bool check_capture_failure(struct checker *checker, const struct step *step);
bool check_direction(struct checker *checker, const struct step *step);
bool check_missing_context(struct checker *checker, const struct step *step);
bool check_failed_on_other_device(struct checker *checker, const struct step *step);

void check_failure(struct checker *checker, const struct step *step);

void check_launch_lifetimes(struct checker *checker, struct operation *operation);
void check_devices(struct checker *checker, const struct step *step, struct operation *operation);
void check_pinning(struct checker *checker, const struct step *step, const struct operation *operation);
void check_overlap_of_call(struct checker *checker, const struct step *step);
void check_overlap_of_operation(struct checker *checker, const struct operation *operation);

/* Races that a host function or a waiting kernel might have prevented. */
void settle_held_races(struct checker *checker, bool trace_has_ended);

/* Verdicts that depend on what a thread does next. With `step` NULL, the trace has ended. */
void settle_host_reads(struct checker *checker, const struct step *step);
void settle_pageable_copies(struct checker *checker, const struct step *step);
void settle_missing_contexts(struct checker *checker, const struct step *step);

#endif
