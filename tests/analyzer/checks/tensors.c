/* The blocks of a caching allocator: races inside them, and deaths under unfinished work. */
#include "tests/analyzer/judge.h"
#include "tests/analyzer/stacks.h"

#define FREED_IN_USE "warning lifetime/tensor-freed-in-use"

enum {
    BLOCK = 1024,
    SIZE = 1000,
    TENSOR = BUFFER + BLOCK,
    NEXT_TENSOR = TENSOR + BLOCK,
    OWN = STREAM_A,
    SIDE = STREAM_B,
};

static struct call *birth(uint64_t address, uint64_t stream)
{
    struct call *call =
        flagged(with_memory("tensor", TRACE_OP_TENSOR_CREATE, address, SIZE, 0), TRACE_CALL_ASYNC);

    call->memory.stream = stream;
    call->memory.owner = BLOCK;
    return call;
}

static void death(uint64_t address)
{
    with_memory("tensor", TRACE_OP_TENSOR_DESTROY, address, 0, 0);
}

static void gather_from(uint64_t address, uint64_t stream)
{
    struct access access = {extent_linear(address, 1), ACCESS_READ, EVIDENCE_INFERRED, SOMEWHERE,
                            .parameter = 0};

    launch_inferred_on(address, stream, FOOTPRINT_ATTRIBUTED, &access);
}

static const struct {
    uint64_t start, width, known_size;
    const char *findings;
} overwrites[] = {
    {TENSOR, SIZE, SIZE, RACE},
    {TENSOR, SIZE - 1, SIZE, LIKELY_RACE},
    {TENSOR + SIZE - 8, 8, SIZE, UNDECIDED},
    {NEXT_TENSOR, SIZE, SIZE, CLEAN},
    {TENSOR, SIZE, 0, LIKELY_RACE},
    {TENSOR, BLOCK, 0, RACE},
};

TABLE_TEST(an_access_somewhere_in_a_tensor_races_with_one_that_covers_it, overwrites)
{
    for (int gather_is_first = 0; gather_is_first < 2; gather_is_first++) {
        new_program();
        birth(TENSOR, OWN)->memory.size = overwrites[row].known_size;
        birth(NEXT_TENSOR, OWN);
        if (gather_is_first)
            gather_from(TENSOR, OWN);
        sized(fill(overwrites[row].start, SIDE), overwrites[row].width);
        if (!gather_is_first)
            gather_from(TENSOR, OWN);
        assert_findings(overwrites[row].findings);
    }
}

TEST(without_tensors_the_bound_is_the_allocation)
{
    new_program();
    gather_from(TENSOR, OWN);
    sized(fill(NEXT_TENSOR, SIDE), SIZE);
    assert_findings(UNDECIDED);
}

TEST(a_report_describes_the_tensor_and_its_first_use)
{
    new_program();
    birth(TENSOR, OWN);
    sized(fill(TENSOR, OWN), SIZE);
    gather_from(TENSOR, SIDE);
    assert_findings(RACE);
    assert_says("memory/description", "a tensor of 1000 bytes");
    assert_says("memory/allocation/call", "Memset");
}

static void use_on_side_stream(void)
{
    new_program();
    birth(TENSOR, OWN);
    sized(copy_async(OTHER_BUFFER, TENSOR, SIDE), SIZE);
}

TEST(a_death_under_other_work_is_a_warning_once_its_stream_allocates)
{
    use_on_side_stream();
    death(TENSOR);
    birth(NEXT_TENSOR, STREAM_C);
    assert_findings(CLEAN);
    birth(NEXT_TENSOR + BLOCK, OWN);
    assert_findings(FREED_IN_USE);
    assert_says("fix", "record_stream");
}

TEST(a_race_through_the_reused_block_says_so_and_is_the_only_finding)
{
    use_on_side_stream();
    death(TENSOR);
    birth(TENSOR, OWN);
    sized(fill(TENSOR, OWN), SIZE);
    assert_findings(RACE);
    assert_says("why", "gave its block to a new tensor");
    assert_says("fix", "record_stream");
}

static void record_stream(void)
{
    record_on(EVENT, SIDE);
    death(TENSOR);
}

static void wait_before_the_death(void)
{
    record_on(EVENT, SIDE);
    wait_event(OWN, EVENT);
    fill(PINNED, OWN);
    death(TENSOR);
}

static void wait_after_the_death(void)
{
    death(TENSOR);
    record_on(EVENT, SIDE);
    wait_event(OWN, EVENT);
}

static void synchronize(void)
{
    death(TENSOR);
    sync_stream(SIDE);
}

static void (*const safe_deaths[])(void) = {record_stream, wait_before_the_death, wait_after_the_death,
                                            synchronize};

TABLE_TEST(record_stream_or_a_wait_makes_it_safe, safe_deaths)
{
    use_on_side_stream();
    safe_deaths[row]();
    birth(NEXT_TENSOR, OWN);
    assert_findings(CLEAN);
}

TEST(an_event_for_another_stream_or_another_tensor_does_not)
{
    use_on_side_stream();
    birth(NEXT_TENSOR, OWN);
    record_on(EVENT, SIDE);
    death(NEXT_TENSOR);
    record_on(OTHER_EVENT, STREAM_C);
    death(TENSOR);
    birth(NEXT_TENSOR, OWN);
    assert_findings(FREED_IN_USE);
}

#define IN_ALLOCATOR PACKAGES "torch/lib/libc10_cuda.so ? 1"

static const struct {
    const char *segment_maker, *event_recorder, *findings;
} callers[] = {
    {IN_ALLOCATOR, IN_ALLOCATOR, CLEAN},
    {"/libnccl.so.2 ? 1", IN_ALLOCATOR, CLEAN}, /* a MemPool with an allocator of its own */
    {IN_ALLOCATOR, IN_TORCH, FREED_IN_USE},
};

TABLE_TEST(only_the_allocators_event_is_record_stream_whoever_made_the_segment, callers)
{
    new_program();
    called_from(allocate_at(NEW_BUFFER), callers[row].segment_maker);
    birth(NEW_BUFFER, OWN);
    sized(copy_async(OTHER_BUFFER, NEW_BUFFER, SIDE), SIZE);
    called_from(record_on(EVENT, SIDE), callers[row].event_recorder);
    death(NEW_BUFFER);
    birth(NEXT_TENSOR, OWN);
    assert_findings(callers[row].findings);
}

TEST(a_pointer_that_the_kernel_does_not_use_keeps_no_tensor_busy)
{
    new_program();
    birth(TENSOR, OWN);
    launch_inferred_on(TENSOR, SIDE, FOOTPRINT_ATTRIBUTED | FOOTPRINT_EXHAUSTIVE, NULL);
    death(TENSOR);
    birth(NEXT_TENSOR, OWN);
    assert_findings(CLEAN);
}

TEST(nor_does_it_hide_a_use_before_it)
{
    use_on_side_stream();
    launch_inferred_on(TENSOR, SIDE, FOOTPRINT_ATTRIBUTED | FOOTPRINT_EXHAUSTIVE, NULL);
    death(TENSOR);
    birth(NEXT_TENSOR, OWN);
    assert_findings(FREED_IN_USE);
}

static const struct {
    uint64_t pointer;
    int read_launches;
} neighbours[] = {
    {TENSOR, 0},
    {NEXT_TENSOR, 1},
    {TENSOR + 8, 1}, /* it may have been offset from another tensor */
    {BUFFER, 1},     /* in no tensor */
};

TABLE_TEST(code_is_read_only_where_tensors_may_meet, neighbours)
{
    for (int gather_is_first = 0; gather_is_first < 2; gather_is_first++) {
        new_program();
        birth(TENSOR, OWN);
        birth(NEXT_TENSOR, SIDE);
        if (gather_is_first)
            gather_from(neighbours[row].pointer, OWN);
        sized(fill(NEXT_TENSOR, SIDE), SIZE);
        if (!gather_is_first)
            gather_from(neighbours[row].pointer, OWN);
        ck_assert_int_eq(number_at(report_on_program(), "contested_launches"), neighbours[row].read_launches);
    }
}

TEST(a_tensor_map_reaches_past_the_tensor_that_it_starts_in)
{
    struct access map = {extent_linear(TENSOR + 16, 2 * BLOCK - 16),
                         ACCESS_READ,
                         EVIDENCE_INFERRED,
                         SOMEWHERE,
                         .parameter = 0,
                         .is_bound = true};

    new_program();
    birth(TENSOR, OWN);
    birth(NEXT_TENSOR, OWN);
    launch_inferred_on(TENSOR + 16, OWN, FOOTPRINT_ATTRIBUTED | FOOTPRINT_BULK_COPIES, &map);
    sized(fill(TENSOR, SIDE), SIZE);
    assert_findings(UNDECIDED);
}

TEST(the_legacy_stream_waits_for_blocking_streams_by_itself)
{
    new_program();
    birth(TENSOR, LEGACY);
    sized(copy_async(OTHER_BUFFER, TENSOR, BLOCKING_A), SIZE);
    death(TENSOR);
    birth(NEXT_TENSOR, LEGACY);
    assert_findings(CLEAN);
}
