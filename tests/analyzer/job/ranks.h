/* Writes the traces of a job, one rank after the other, as the recorder would. */
#ifndef TESTS_ANALYZER_JOB_RANKS_H
#define TESTS_ANALYZER_JOB_RANKS_H

#include "tests/analyzer/judge.h"

#define MISMATCH "error collective/collective-mismatch"
#define DEADLOCK "error collective/collective-deadlock"
#define MISSING  "error collective/missing-collective"
#define STALLED  "warning collective/stalled-rank"

#define SECONDS UINT64_C(1000000000)

enum {
    MOST_RANKS = 32,
    FLOAT32 = 7
};

/* Both span the job. */
enum test_communicator {
    WORLD = 1,
    TWIN,
    COMMUNICATOR_COUNT
};

void new_job(unsigned size);
void begin_rank(unsigned rank);
void rank_exits(void);
/* So long after the start. Calls take no time, unless `after` says so. */
void rank_is_killed(uint64_t time);

const char *job_folder(void);
json_t *report_on_job_traces(void);
#define assert_job_findings(expected)                                                                        \
    ck_assert_str_eq(findings_without_notes(report_on_job_traces()), expected)

#define assert_job_says(field, part)                                                                         \
    do {                                                                                                     \
        const char *said = text_at(report_on_job_traces(), "findings/0/" field);                             \
        assert_contains(said, part);                                                                         \
    } while (0)

/* Only the record of the call, with its number and batch filled in. */
struct call *enter_nccl(struct trace_collective call);
struct call *nccl_kernel(const struct call *entered, uint64_t stream);
struct call *leave_nccl(int result);

/* All three. They give the record of the call. */
struct call *nccl_call(struct trace_collective call);
struct call *all_reduce(enum test_communicator communicator, uint64_t stream);
struct call *transfer(enum trace_collective_kind kind, int peer, uint64_t stream);

/* A call with no kernel, such as the end of a communicator. */
struct call *manage(enum trace_collective_kind kind, enum test_communicator communicator);

struct call *never_returns(struct call *call);
struct call *after(uint64_t pause, struct call *call);

#endif
