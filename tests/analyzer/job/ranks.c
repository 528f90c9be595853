#include "tests/analyzer/job/ranks.h"

#include "tests/support/files.h"
#include "trace/library.h"

#include <glib/gstdio.h>

static char *folder;
static unsigned job_size;

static struct own_rank {
    unsigned rank;
    uint32_t batches;
    uint64_t numbers[COMMUNICATOR_COUNT][TRACE_CHANNEL_RECEIVES + 1][MOST_RANKS];
} own;

void new_job(unsigned size)
{
    folder = scratch_folder();
    job_size = size;
}

const char *job_folder(void)
{
    return folder;
}

void begin_rank(unsigned rank)
{
    struct trace_job job = {{{sizeof job / 8, .type = TRACE_JOB}, 1}, .size = job_size};

    new_program();
    own = (struct own_rank){.rank = rank};
    program_header()->rank_plus_one = rank + 1;
    program_header()->pid += rank;
    add_definition(g_memdup2(&job, sizeof job));
    for (uint32_t id = WORLD; id < COMMUNICATOR_COUNT; id++) {
        struct trace_communicator communicator = {
            {{sizeof communicator / 8, .type = TRACE_COMMUNICATOR}, id}, (uint64_t)id << 60, rank, job_size};

        add_definition(g_memdup2(&communicator, sizeof communicator));
    }
}

void rank_exits(void)
{
    g_autofree char *written = write_program();
    g_autofree char *path = g_strdup_printf("%s/%u.%u.ctrace", folder, own.rank, program_header()->pid);

    ck_assert_int_eq(g_rename(written, path), 0);
}

void rank_is_killed(uint64_t time)
{
    program_header()->flags = TRACE_FILE_DIED;
    program_header()->alive_time = time;
    rank_exits();
}

json_t *report_on_job_traces(void)
{
    return report_on_trace(folder);
}

struct call *enter_nccl(struct trace_collective call)
{
    struct trace_collective_row row = trace_collective_row(call.kind);
    g_autofree char *name = g_strconcat("nccl ", row.text, NULL);
    struct call *entered = add_call(name, TRACE_OP_COLLECTIVE, TRACE_CALL_NO_RESULT);

    if (row.channel != TRACE_CHANNEL_NONE)
        call.sequence =
            ++own.numbers[call.communicator][row.channel][trace_is_point_to_point(call.kind) ? call.peer : 0];
    if (!call.batch && row.channel != TRACE_CHANNEL_NONE && row.channel != TRACE_CHANNEL_SETUP) {
        call.batch = ++own.batches;
        call.flags |= TRACE_COLLECTIVE_FIRST;
    }
    entered->collective = call;
    return entered;
}

struct call *nccl_kernel(const struct call *entered, uint64_t stream)
{
    struct call *kernel = from_line_of(launch(OPAQUE, 0, 0, stream), entered);
    struct trace_library_call library = {entered->head.api, TRACE_LIBRARY_CALL_COLLECTIVE,
                                         .serial = entered->collective.batch};
    unsigned char *tail = g_realloc((void *)kernel->tail, kernel->tail_size + sizeof library);

    memcpy(tail + kernel->tail_size, &library, sizeof library);
    kernel->launch.flags |= TRACE_LAUNCH_IN_LIBRARY_CALL | TRACE_LAUNCH_COLLECTIVE;
    kernel->tail = tail;
    kernel->tail_size += sizeof library;
    return kernel;
}

struct call *leave_nccl(int result)
{
    return flagged(with_handles("nccl", TRACE_OP_COLLECTIVE_RETURN, (struct trace_handles){.flags = result}),
                   TRACE_CALL_NO_RESULT);
}

struct call *nccl_call(struct trace_collective call)
{
    struct call *entered = enter_nccl(call);

    nccl_kernel(entered, call.stream);
    leave_nccl(0);
    return entered;
}

struct call *all_reduce(enum test_communicator communicator, uint64_t stream)
{
    return nccl_call((struct trace_collective){stream, .count = 256, .communicator = communicator,
                                               .kind = TRACE_ALL_REDUCE, .type = FLOAT32});
}

struct call *transfer(enum trace_collective_kind kind, int peer, uint64_t stream)
{
    return nccl_call((struct trace_collective){stream, .count = 256, .communicator = WORLD, .peer = peer,
                                               .kind = kind, .type = FLOAT32});
}

struct call *manage(enum trace_collective_kind kind, enum test_communicator communicator)
{
    struct call *entered = enter_nccl((struct trace_collective){.communicator = communicator, .kind = kind});

    leave_nccl(0);
    return entered;
}

struct call *never_returns(struct call *call)
{
    call->head.span = 0;
    return call;
}

/* A packed trace stores each time as the distance from the one before. */
struct call *after(uint64_t pause, struct call *call)
{
    call->head.time = pause;
    return call;
}
