/* A launch that is stored as a pattern and patches. */
#include "tests/analyzer/judge.h"

enum {
    PATTERN = 1,
    POINTER_WORD = sizeof(struct trace_launch) / 4,
    ARGUMENT_BYTES_WORD = offsetof(struct trace_launch, argument_bytes) / 4
};

/* The pattern launches WRITER on OTHER_BUFFER in STREAM_B. */
static void add_pattern(void)
{
    struct {
        struct trace_definition head;
        struct trace_launch launch;
        uint64_t arguments[2];
    } pattern = {{{sizeof pattern / 8, TRACE_PATTERN, 0}, PATTERN},
                 {STREAM_B, WRITER, .grid = {1, 1, 1}, {1, 1, 1}, 0, sizeof pattern.arguments},
                 {OTHER_BUFFER, 1}};

    add_definition(g_memdup2(&pattern, sizeof pattern));
}

static void write_then_launch_patched(uint32_t pattern, uint16_t count, struct trace_patch patch)
{
    struct trace_patched *patched = g_malloc0(sizeof *patched + sizeof patch);

    new_program();
    add_pattern();
    launch(WRITER, BUFFER, 1, STREAM_A);
    *patched = (struct trace_patched){pattern, count};
    patched->patches[0] = patch;

    struct call *call = add_call("cuLaunchKernel", TRACE_OP_PATCHED_LAUNCH, TRACE_CALL_ASYNC);
    call->tail = (const unsigned char *)patched;
    call->tail_size = sizeof *patched + sizeof patch;
}

TEST(patches_decide_the_verdict)
{
    write_then_launch_patched(PATTERN, 0, (struct trace_patch){POINTER_WORD, BUFFER});
    assert_findings(CLEAN);
    write_then_launch_patched(PATTERN, 1, (struct trace_patch){POINTER_WORD, BUFFER});
    assert_findings(LIKELY_RACE);
    assert_packs_without_loss(write_program());
}

static const struct {
    uint32_t pattern;
    struct trace_patch patch;
} unusable[] = {
    {PATTERN + 1, {POINTER_WORD, BUFFER}},
    {PATTERN, {POINTER_WORD + 4, BUFFER}},
    {PATTERN, {ARGUMENT_BYTES_WORD, 17}},
};

TABLE_TEST(a_launch_that_cannot_be_restored_is_not_checked, unusable)
{
    write_then_launch_patched(unusable[row].pattern, 1, unusable[row].patch);
    assert_findings(CLEAN);
    ck_assert_int_eq(unchecked_count("unmodelled-calls"), 1);
}

TEST(more_patches_than_the_record_holds_are_damage)
{
    write_then_launch_patched(PATTERN, 2, (struct trace_patch){POINTER_WORD, BUFFER});
    ck_assert_int_eq(cudatrace("analyze", write_program()).status, 2);
}
