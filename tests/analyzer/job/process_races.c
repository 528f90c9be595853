/* Two or three processes take turns, or fail to, on memory that they share. */
#include "tests/analyzer/judge.h"

#define PROCESS_RACE "warning unsynchronized-kernel/process-race"
#define MAY_RACE     "note unsynchronized-kernel/process-race"

enum {
    MEMORY_HANDLE = 0x101,
    FIRST_HANDLE = 0x201, /* of NEW_EVENT; each event after it has the next odd number */
    SECOND_EVENT = NEW_EVENT + 1,
    SHARED = NEW_BUFFER + BUFFER_SIZE, /* BUFFER, as the others see it */
    LAST_MOMENT = 100,
};

static GPtrArray *command;
static uint64_t last_time;

/* A packed trace holds the time since the call before. */
static struct call *at(uint64_t millisecond, struct call *call)
{
    call->head.time = millisecond * 1000000 - last_time;
    last_time += call->head.time;
    return call;
}

static void begin_process(bool is_owner)
{
    new_program();
    last_time = 0;
    program_header()->pid += command->len;
    for (uint64_t event = NEW_EVENT; event <= SECOND_EVENT; event++) {
        struct call *creation = create_event(event, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING);

        (is_owner ? on_stream("cuIpcGetEventHandle", TRACE_OP_EVENT_EXPORT, 0, event) : creation)
            ->handles.object = FIRST_HANDLE + 2 * (event - NEW_EVENT);
    }
}

static struct call *export_buffer(void)
{
    struct call *call = with_memory("cuIpcGetMemHandle", TRACE_OP_MEMORY_EXPORT, BUFFER, 0, 0);

    call->memory.owner = MEMORY_HANDLE;
    return call;
}

static void begin_owner(void)
{
    command = g_ptr_array_new();
    g_ptr_array_add(command, "analyze");
    g_ptr_array_add(command, "--format=json");
    g_ptr_array_add(command, "--allow-incomplete");
    begin_process(true);
}

static void end_process(void)
{
    at(LAST_MOMENT, sync_context());
    g_ptr_array_add(command, write_program());
}

static void begin_importer(void)
{
    end_process();
    begin_process(false);
    with_memory("cuIpcOpenMemHandle_v2", TRACE_OP_ALLOCATE, SHARED, BUFFER_SIZE, TRACE_MEMORY_FOREIGN)
        ->memory.owner = MEMORY_HANDLE;
}

/* It fills the buffer at 10 ms, and records the first event at 11. */
static void owner_fills_then_importer(void)
{
    begin_owner();
    export_buffer();
    at(10, fill(BUFFER, STREAM_A));
    at(11, record_on(NEW_EVENT, STREAM_A));
    begin_importer();
}

static char *job_findings(void)
{
    end_process();
    g_ptr_array_add(command, NULL);
    return findings_in(json_loads(run_cudatrace((const char *const *)command->pdata).output, 0, NULL), false);
}

static const struct {
    uint64_t time, stream, event;
    const char *findings;
} waits[] = {
    {12, STREAM_A, NEW_EVENT, CLEAN},
    {12, STREAM_B, NEW_EVENT, PROCESS_RACE},
    {12, STREAM_A, SECOND_EVENT, PROCESS_RACE},
    {9, STREAM_A, NEW_EVENT, PROCESS_RACE},
};

TABLE_TEST(only_a_wait_for_the_right_record_in_the_right_stream_orders, waits)
{
    owner_fills_then_importer();
    at(waits[row].time, wait_event(waits[row].stream, waits[row].event));
    at(20, fill(SHARED, STREAM_A));
    ck_assert_str_eq(job_findings(), waits[row].findings);
}

TEST(a_record_covers_no_work_behind_it)
{
    begin_owner();
    export_buffer();
    at(10, fill(BUFFER, STREAM_A));
    at(11, record_on(NEW_EVENT, STREAM_A));
    at(12, fill(BUFFER, STREAM_A));
    begin_importer();
    at(13, wait_event(STREAM_A, NEW_EVENT));
    at(20, fill(SHARED, STREAM_A));
    ck_assert_str_eq(job_findings(), PROCESS_RACE);
}

TEST(a_wait_is_passed_on_by_an_idle_stream)
{
    owner_fills_then_importer();
    at(12, wait_event(STREAM_B, NEW_EVENT));
    record_on(EVENT, STREAM_B);
    wait_event(STREAM_A, EVENT);
    at(20, fill(SHARED, STREAM_A));
    ck_assert_str_eq(job_findings(), CLEAN);
}

TEST(a_wait_that_the_host_has_seen_end_orders_every_stream)
{
    owner_fills_then_importer();
    at(12, wait_event(STREAM_B, NEW_EVENT));
    at(13, sync_stream(STREAM_B));
    at(20, fill(SHARED, STREAM_A));
    ck_assert_str_eq(job_findings(), CLEAN);
}

TEST(a_third_process_may_see_the_event)
{
    owner_fills_then_importer();
    at(12, sync_event(NEW_EVENT));
    begin_importer();
    at(20, fill(SHARED, STREAM_A));
    ck_assert_str_eq(job_findings(), CLEAN);
}

TEST(a_third_process_may_pass_the_event_on)
{
    owner_fills_then_importer();
    at(12, wait_event(STREAM_A, NEW_EVENT));
    at(13, record_on(SECOND_EVENT, STREAM_A));
    begin_importer();
    at(14, wait_event(STREAM_A, SECOND_EVENT));
    at(20, fill(SHARED, STREAM_A));
    ck_assert_str_eq(job_findings(), CLEAN);
}

TEST(completion_that_the_owner_has_seen_orders)
{
    begin_owner();
    export_buffer();
    at(10, fill(BUFFER, STREAM_A));
    at(15, sync_stream(STREAM_A));
    begin_importer();
    at(20, fill(SHARED, STREAM_A));
    ck_assert_str_eq(job_findings(), CLEAN);
}

TEST(work_from_before_the_export_counts)
{
    begin_owner();
    at(10, fill(BUFFER, STREAM_A));
    at(11, export_buffer());
    begin_importer();
    at(20, copy_async(PINNED, SHARED, STREAM_A));
    ck_assert_str_eq(job_findings(), PROCESS_RACE);
}

TEST(a_record_from_before_the_export_counts)
{
    begin_owner();
    at(10, fill(BUFFER, STREAM_A));
    record_on(NEW_EVENT, STREAM_A);
    at(11, export_buffer());
    begin_importer();
    at(12, wait_event(STREAM_A, NEW_EVENT));
    at(20, fill(SHARED, STREAM_A));
    ck_assert_str_eq(job_findings(), CLEAN);
}

TEST(other_bytes_and_two_reads_do_not_race)
{
    begin_owner();
    export_buffer();
    at(10, sized(fill(BUFFER, STREAM_A), BUFFER_SIZE / 2));
    copy_async(PINNED, BUFFER, STREAM_A);
    begin_importer();
    at(20, sized(copy_async(PINNED, SHARED + BUFFER_SIZE / 2, STREAM_A), BUFFER_SIZE / 2));
    ck_assert_str_eq(job_findings(), CLEAN);
}

TEST(another_host_shares_nothing)
{
    owner_fills_then_importer();
    g_strlcpy(program_header()->host, "other", sizeof program_header()->host);
    at(20, fill(SHARED, STREAM_A));
    ck_assert_str_eq(job_findings(), CLEAN);
}

TEST(work_behind_a_collective_is_undecided)
{
    owner_fills_then_importer();
    at(12, launch(OPAQUE, OTHER_BUFFER, 0, STREAM_A))->launch.flags = TRACE_LAUNCH_COLLECTIVE;
    at(20, fill(SHARED, STREAM_A));
    ck_assert_str_eq(job_findings(), MAY_RACE);
}

TEST(kernels_that_poll_shared_flags_keep_their_own_order)
{
    struct access flag = certain(ACCESS_ATOMIC, SHARED, 4);

    owner_fills_then_importer();
    at(20, launch_inferred_on(SHARED, STREAM_A, FOOTPRINT_POLLS | FOOTPRINT_ATTRIBUTED, &flag));
    ck_assert_str_eq(job_findings(), CLEAN);
}
