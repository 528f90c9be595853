/* Seeded random programs, against an oracle that keeps every edge. */
#include "tests/analyzer/judge.h"

enum {
    SEEDS = 8,
    PROGRAMS = 40,
    STEPS = 40,
    ODD_CALLS = 300,
    PIECE = 64
};

/* A set of steps. */
typedef uint64_t steps;

static const uint64_t streams[] = {LEGACY, BLOCKING_A, BLOCKING_B, STREAM_A, STREAM_B};
enum {
    STREAMS = G_N_ELEMENTS(streams),
    LAST_BLOCKING = 2
};

struct oracle {
    int places; /* where a copy may start: the fewer, the more conflicts */
    steps queued[STREAMS], recorded[2], finished;
    steps before[STEPS];
    const struct call *copies[STEPS];
};

/* What a new entry in the stream comes after. */
static steps predecessors(const struct oracle *oracle, int stream)
{
    steps before = oracle->queued[stream] | oracle->finished;

    for (int other = 0; other <= LAST_BLOCKING; other++)
        if (stream == 0 || (other == 0 && stream <= LAST_BLOCKING))
            before |= oracle->queued[other];
    return before;
}

static struct call *random_copy(GRand *random, int places, uint64_t stream)
{
    uint64_t inside = BUFFER + PIECE / 2 * g_rand_int_range(random, 0, places);
    uint64_t outside = PINNED + PIECE * g_rand_int_range(random, 0, BUFFER_SIZE / PIECE);

    return sized(g_rand_boolean(random) ? copy_async(inside, outside, stream)
                                        : copy_async(outside, inside, stream),
                 PIECE);
}

static void add_step(struct oracle *oracle, GRand *random, int step)
{
    int stream = g_rand_int_range(random, 0, STREAMS), event = g_rand_int_range(random, 0, 2);
    int choice = g_rand_int_range(random, 0, 20);
    steps before = predecessors(oracle, stream);

    on_thread(g_rand_boolean(random) ? MAIN_THREAD : WORKER);
    if (choice < 8) {
        oracle->copies[step] = random_copy(random, oracle->places, streams[stream]);
        oracle->before[step] = before;
        oracle->queued[stream] = before | (steps)1 << step;
    } else if (choice < 12) {
        record_on(EVENT + event, streams[stream]);
        oracle->recorded[event] = oracle->queued[stream] = before;
    } else if (choice < 18) {
        wait_event(streams[stream], EVENT + event);
        oracle->queued[stream] = before | oracle->recorded[event];
    } else if (choice < 19) {
        sync_event(EVENT + event);
        oracle->finished |= oracle->recorded[event];
    } else {
        sync_stream(streams[stream]);
        oracle->finished |= stream == 0 ? before : oracle->queued[stream];
    }
}

static bool writes_into(const struct call *writer, const struct call *other)
{
    int64_t target = (int64_t)writer->copy.address[TRACE_TARGET];

    return llabs(target - (int64_t)other->copy.address[TRACE_TARGET]) < PIECE ||
           llabs(target - (int64_t)other->copy.address[TRACE_SOURCE]) < PIECE;
}

static bool is_race(const struct oracle *oracle, int earlier, int later)
{
    const struct call *a = oracle->copies[earlier], *b = oracle->copies[later];

    return a && b && !(oracle->before[later] >> earlier & 1) && (writes_into(a, b) || writes_into(b, a));
}

/* Gives the first step that races with an earlier one, or STEPS. */
static int first_race(const struct oracle *oracle)
{
    for (int later = 0; later < STEPS; later++)
        for (int earlier = 0; earlier < later; earlier++)
            if (is_race(oracle, earlier, later))
                return later;
    return STEPS;
}

/* The builder gives each call's frame the number of its stack as an address. */
static int step_at(const struct oracle *oracle, json_t *finding, const char *path)
{
    json_int_t stack = number_at(finding, path);

    for (int step = 0; step < STEPS; step++)
        if (oracle->copies[step] && oracle->copies[step]->head.stack == stack)
            return step;
    ck_abort_msg("no copy has stack %lld", stack);
    return 0;
}

/* Asserts that each is real, and gives the first as first_race does. */
static int first_reported_race(const struct oracle *oracle)
{
    json_t *findings = json_at(report_on_program(), "findings");
    int first = STEPS;

    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *finding = json_array_get(findings, i);

        if (g_str_equal(text_at(finding, "severity"), "note"))
            continue;

        int later = step_at(oracle, finding, "sites/0/stack/0/offset");
        int earlier = step_at(oracle, finding, "sites/1/stack/0/offset");
        ck_assert_str_eq(text_at(finding, "severity"), "error");
        ck_assert_msg(earlier < later && is_race(oracle, earlier, later), "steps %d and %d do not race",
                      earlier, later);
        first = MIN(first, later);
    }
    return first;
}

REPEATED_TEST(every_race_is_real_and_the_first_is_found, SEEDS)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(row);
    int racy = 0;

    for (int i = 0; i < PROGRAMS; i++) {
        struct oracle oracle = {.places = 4 + 3 * i};

        new_program();
        for (int step = 0; step < STEPS; step++)
            add_step(&oracle, random, step);
        ck_assert_int_eq(first_reported_race(&oracle), first_race(&oracle));
        racy += first_race(&oracle) < STEPS;
    }
    ck_assert_msg(racy > 0 && racy < PROGRAMS, "%d programs race, so one direction went untested", racy);
}

static uint64_t odd_value(GRand *random)
{
    static const uint64_t values[] = {0,     0,      1,          2,      3,           STREAM_A,  BLOCKING_A,
                                      EVENT, BUFFER, BUFFER + 1, PINNED, BUFFER_SIZE, UINT64_MAX};

    return values[g_rand_int_range(random, 0, G_N_ELEMENTS(values))];
}

static struct call *add_odd_call(GRand *random)
{
    static const int results[] = {CUDA_ERROR_INVALID_VALUE, CUDA_ERROR_INVALID_HANDLE,
                                  CUDA_ERROR_INVALID_CONTEXT, CUDA_ERROR_NOT_READY,
                                  CUDA_ERROR_ILLEGAL_ADDRESS};
    enum trace_op op = g_rand_int_range(random, 0, TRACE_OP_PATCHED_LAUNCH);
    uint64_t words[sizeof(struct trace_copy) / sizeof(uint64_t)];
    struct call *call;

    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        words[i] = odd_value(random);
    on_thread(g_rand_boolean(random) ? MAIN_THREAD : WORKER);
    in_context(g_rand_int_range(random, NO_CONTEXT, OWN_CONTEXT + 1));
    if (op == TRACE_OP_LAUNCH) {
        call = launch(g_rand_int_range(random, 0, OPAQUE + 1), words[0], words[1], words[2]);
    } else {
        call = add_call("cuOdd", op, g_rand_int_range(random, 0, 256));
        memcpy(&call->copy, words, sizeof words);
    }
    return g_rand_int_range(random, 0, 4)
               ? call
               : fails(call, results[g_rand_int_range(random, 0, G_N_ELEMENTS(results))]);
}

REPEATED_TEST(calls_that_make_no_sense_are_read_to_the_end, SEEDS)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(row);

    for (int i = 0; i < PROGRAMS / 4; i++) {
        new_program();
        for (int pair = 0; pair < ODD_CALLS / 2; pair++) {
            struct call *outer = add_odd_call(random);

            add_odd_call(random);
            if (g_rand_boolean(random))
                returns_here(outer);
        }

        uint32_t calls = sync_context()->head.stack;
        ck_assert_int_eq(number_at(report_on_program(), "traces/0/events"), calls);
    }
}
