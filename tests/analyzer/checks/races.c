/* How sure a race is, and how its repeats become one finding. */
#include "tests/analyzer/judge.h"

static const struct {
    enum test_kernel first, second;
    uint64_t offset, number;
    const char *findings;
} kernel_pairs[] = {
    {WRITER, READER, 0, 0, LIKELY_RACE}, {WRITER, WRITER, 0, 0, LIKELY_RACE},
    {WRITER, OPAQUE, 0, 0, LIKELY_RACE}, {READER, READER, 0, 0, CLEAN},
    {READER, OPAQUE, 0, 0, UNDECIDED},   {OPAQUE, OPAQUE, 0, 0, UNDECIDED},
    {WRITER, READER, 256, 0, UNDECIDED}, {WRITER, WRITER, 0, 256, UNDECIDED},
};

TABLE_TEST(kernels_known_only_by_their_signatures, kernel_pairs)
{
    new_program();
    launch(kernel_pairs[row].first, BUFFER, 0, STREAM_A);
    launch(kernel_pairs[row].second, BUFFER + kernel_pairs[row].offset, kernel_pairs[row].number, STREAM_B);
    assert_findings(kernel_pairs[row].findings);
}

TEST(a_pointer_inside_a_copy_is_a_warning)
{
    new_program();
    sized(copy_async(BUFFER, PINNED, STREAM_A), 64);
    launch(READER, BUFFER + 64, 0, STREAM_B);
    assert_findings(UNDECIDED);
    launch(READER, BUFFER + 60, 0, STREAM_B);
    ck_assert_str_eq(findings_without_notes(report_on_program()), LIKELY_RACE);
    assert_says("evidence", "declared");
}

TEST(different_pointers_count_as_not_checked)
{
    new_program();
    launch(WRITER, BUFFER, 0, STREAM_A);
    launch(READER, BUFFER + 256, 0, STREAM_B);
    ck_assert_int_eq(unchecked_count("unread-kernels"), 2);
}

TEST(a_guessed_write_does_not_evict_a_proven_one)
{
    new_program();
    sized(fill(BUFFER, STREAM_A), 1);
    launch(WRITER, BUFFER, 0, STREAM_A);
    fill(BUFFER, STREAM_B);
    assert_findings(RACE);
}

TEST(a_race_across_an_unmodelled_call_is_a_warning)
{
    new_program();
    fill(BUFFER, STREAM_A);
    unmodelled_call();
    fill(BUFFER, STREAM_B);
    assert_findings(LIKELY_RACE);
    assert_says("why", "cuFutureCall");
    ck_assert_int_eq(unchecked_count("unmodelled-calls"), 1);
}

TEST(an_unmodelled_call_that_is_over_casts_no_doubt)
{
    new_program();
    unmodelled_call();
    sync_context();
    fill(BUFFER, STREAM_A);
    fill(BUFFER, STREAM_B);
    assert_findings(RACE);
}

TEST(nothing_before_the_horizon_is_judged)
{
    new_program();
    fill(BUFFER, STREAM_A);
    record_on(EVENT, STREAM_A);
    wrap_here();
    fill(BUFFER, STREAM_B);
    sync_event(OTHER_EVENT);
    assert_findings(CLEAN);
    ck_assert_int_eq(unchecked_count("lost-events"), program_header()->lost_calls);
}

TEST(objects_outlive_the_horizon)
{
    new_program();
    wrap_here();
    fill(BUFFER, STREAM_A);
    fill(BUFFER, LEGACY);
    assert_findings(RACE);
    assert_says("memory/description", "4 KiB on device 0");
}

TEST(a_reused_address_is_other_memory)
{
    new_program();
    fill(BUFFER, STREAM_A);
    release(BUFFER);
    allocate_at(BUFFER);
    fill(BUFFER, STREAM_B);
    assert_findings("note lifetime/free-while-in-use");
}

TEST(repeats_merge_in_either_order)
{
    new_program();
    const struct call *first = fill(BUFFER, STREAM_A);
    const struct call *second = fill(BUFFER, STREAM_B);
    sync_context();
    from_line_of(fill(BUFFER, STREAM_B), second);
    from_line_of(fill(BUFFER, STREAM_A), first);
    assert_findings(RACE " x2");
}

TEST(a_merged_finding_takes_its_gravest_severity)
{
    new_program();
    const struct call *first = fill(BUFFER, STREAM_A);
    release(OTHER_BUFFER);
    const struct call *second = fill(BUFFER, STREAM_B);
    sync_context();
    from_line_of(fill(BUFFER, STREAM_A), first);
    from_line_of(fill(BUFFER, STREAM_B), second);
    assert_findings(RACE " x2");
}

TEST(races_from_other_lines_stay_apart)
{
    new_program();
    for (int i = 0; i < 2; i++) {
        fill(BUFFER, STREAM_A);
        fill(BUFFER, STREAM_B);
        sync_context();
    }
    assert_findings(RACE "; " RACE);
}

TEST(one_missing_wait_is_one_finding)
{
    new_program();
    fill(BUFFER, STREAM_A);
    copy_async(PINNED, BUFFER, STREAM_B);
    copy_async(OTHER_PINNED, BUFFER, STREAM_B);
    assert_findings(RACE);
}

TEST(a_legacy_call_between_blocking_streams_costs_overlap)
{
    new_program();
    fill(BUFFER, BLOCKING_A);
    fill(MANAGED, LEGACY);
    fill(OTHER_BUFFER, BLOCKING_B);
    assert_lost_overlap("note lost-overlap/legacy-stream-barrier");
}

TEST(non_blocking_streams_lose_no_overlap)
{
    new_program();
    fill(BUFFER, STREAM_A);
    fill(MANAGED, LEGACY);
    fill(OTHER_BUFFER, STREAM_B);
    assert_lost_overlap(CLEAN);
}

TEST(a_free_between_streams_costs_overlap)
{
    new_program();
    fill(BUFFER, STREAM_A);
    release(MANAGED);
    fill(OTHER_BUFFER, STREAM_B);
    assert_lost_overlap("note lost-overlap/hidden-wait");
}

TEST(a_free_on_an_idle_device_costs_nothing)
{
    new_program();
    fill(BUFFER, STREAM_A);
    sync_context();
    release(MANAGED);
    fill(OTHER_BUFFER, STREAM_B);
    assert_lost_overlap(CLEAN);
}

TEST(a_free_hides_no_race_that_starts_after_it)
{
    new_program();
    fill(BUFFER, STREAM_A);
    release(OTHER_BUFFER);
    fill(BUFFER, STREAM_A);
    fill(BUFFER, STREAM_B);
    assert_findings(RACE);
}
