/* Launches that a library call describes, and accesses that are known only by a bound. */
#include "tests/analyzer/views/views.h"
#include "trace/library.h"

enum {
    PITCH = 256,
    ROWS = BUFFER_SIZE / PITCH,
};

static struct trace_buffer columns(uint64_t first, uint64_t width, enum trace_range_mode mode)
{
    return (struct trace_buffer){
        BUFFER + first, width, PITCH, .rows = ROWS, .slices = 1, .mode = mode, .name = TRACE_OPERAND_B};
}

static const struct trace_buffer workspace = {OTHER_BUFFER,
                                              BUFFER_SIZE,
                                              .rows = 1,
                                              .slices = 1,
                                              .mode = TRACE_RANGE_WRITE,
                                              .name = TRACE_OPERAND_WORKSPACE,
                                              .flags = TRACE_BUFFER_IS_BOUND};

/* Gives the description, which may be changed afterwards. */
static struct trace_library_call *in_library_call(struct call *call, struct trace_buffer buffer)
{
    size_t size = call->tail_size + sizeof(struct trace_library_call) + sizeof buffer;
    unsigned char *tail = g_realloc((void *)call->tail, size);
    struct trace_library_call *library = (void *)(tail + call->tail_size);

    *library = (struct trace_library_call){.api = call->head.api, .count = 1, .serial = call->head.entry};
    library->buffers[0] = buffer;
    call->launch.flags |= TRACE_LAUNCH_IN_LIBRARY_CALL;
    call->tail = tail;
    call->tail_size = size;
    return library;
}

static struct trace_library_call *product(uint64_t stream, struct trace_buffer buffer)
{
    return in_library_call(launch(OPAQUE, 0, 0, stream), buffer);
}

TEST(an_operand_is_exact_and_is_named)
{
    new_program();
    fill(BUFFER, STREAM_A);
    product(STREAM_B, columns(0, 64, TRACE_RANGE_READ));
    assert_findings(RACE);
    assert_says("evidence", "exact");
    assert_says("sites/0/detail", "cuLaunchKernel, operand B");
}

static const struct {
    uint64_t first;
    enum trace_range_mode mode;
    const char *findings;
} slices[] = {{64, TRACE_RANGE_WRITE, CLEAN}, {63, TRACE_RANGE_WRITE, RACE}, {63, TRACE_RANGE_READ, RACE}};

TABLE_TEST(slices_of_one_matrix_race_only_where_they_meet, slices)
{
    new_program();
    product(STREAM_A, columns(0, 64, TRACE_RANGE_WRITE));
    product(STREAM_B, columns(slices[row].first, 64, slices[row].mode));
    assert_findings(slices[row].findings);
}

TEST(the_kernels_of_one_call_do_not_race_with_each_other)
{
    new_program();
    uint32_t serial = product(STREAM_A, columns(0, 64, TRACE_RANGE_WRITE))->serial;
    product(STREAM_B, columns(0, 64, TRACE_RANGE_WRITE))->serial = serial;
    assert_findings(CLEAN);
}

TEST(a_described_kernels_own_pointers_count_only_if_the_description_is_partial)
{
    new_program();
    fill(OTHER_BUFFER, STREAM_A);
    struct trace_library_call *library =
        in_library_call(launch(WRITER, OTHER_BUFFER, 0, STREAM_B), columns(0, 64, TRACE_RANGE_READ));
    assert_findings(CLEAN);
    library->flags = TRACE_LIBRARY_CALL_PARTIAL;
    assert_findings(LIKELY_RACE);
}

TEST(a_described_kernels_polling_excuses_nothing)
{
    new_program();
    fill(OTHER_BUFFER, STREAM_A);
    in_library_call(launch_inferred_on(PINNED, STREAM_B, FOOTPRINT_POLLS | FOOTPRINT_SIGNALS, NULL),
                    columns(0, 64, TRACE_RANGE_READ));
    fill(OTHER_BUFFER, STREAM_B);
    assert_findings(RACE);
}

static const struct {
    uint64_t pointer;
    const char *findings;
} workspace_uses[] = {{OTHER_BUFFER, RACE}, {0, UNDECIDED}};

TABLE_TEST(a_workspace_races_once_both_kernels_are_given_it, workspace_uses)
{
    new_program();
    in_library_call(launch(OPAQUE, workspace_uses[row].pointer, 0, STREAM_A), workspace);
    in_library_call(launch(OPAQUE, workspace_uses[row].pointer, 0, STREAM_B), workspace);
    assert_findings(workspace_uses[row].findings);
    assert_says("sites/0/detail", "the workspace");
}

TEST(a_description_that_outruns_its_record_is_not_read)
{
    new_program();
    fill(BUFFER, STREAM_A);
    product(STREAM_B, columns(0, 64, TRACE_RANGE_READ))->count = 1000;
    ck_assert_ptr_null(strstr(cudatrace("analyze", write_program()).output, "operand"));
}

static void store_through_map(uint64_t stream)
{
    struct access map = {extent_linear(BUFFER + 1024, 1024), ACCESS_WRITE, EVIDENCE_INFERRED, SOMEWHERE,
                         .is_bound = true};

    launch_inferred_on(BUFFER + 1024, stream, FOOTPRINT_ATTRIBUTED | FOOTPRINT_BULK_COPIES, &map);
}

static const struct {
    uint64_t start, width;
    const char *findings;
} beside_map[] = {
    {1024, 1024, RACE},   {0, 2048, RACE},  {1024, 1023, UNDECIDED},
    {2047, 8, UNDECIDED}, {2048, 8, CLEAN}, {0, 1024, CLEAN},
};

TABLE_TEST(a_tensor_map_proves_a_race_only_with_all_of_its_bytes, beside_map)
{
    new_program();
    store_through_map(STREAM_A);
    sized(fill(BUFFER + beside_map[row].start, STREAM_B), beside_map[row].width);
    assert_findings(beside_map[row].findings);
}

TEST(two_launches_may_use_different_tiles_of_one_map)
{
    new_program();
    store_through_map(STREAM_A);
    store_through_map(STREAM_B);
    assert_findings(UNDECIDED);
    ck_assert_int_eq(cudatrace("analyze", write_program()).status, 0);
    ck_assert_int_eq(cudatrace("analyze", "--fail-on", "undecided-conflict", write_program()).status, 1);
}

TEST(a_pointer_is_unused_only_if_every_access_is_traced_to_another)
{
    new_program();
    fill(BUFFER, STREAM_A);
    launch_inferred_on(BUFFER, STREAM_B, FOOTPRINT_ATTRIBUTED, NULL);
    assert_findings(CLEAN);
    launch_inferred_on(BUFFER + 8, STREAM_C, 0, NULL);
    assert_findings(UNDECIDED);
}

static json_t *dumped_launch(const char *trace)
{
    return json_of(cudatrace("dump", "--format=jsonl", "--call=cuLaunchKernel", trace));
}

TEST(dump_lists_operands_before_and_after_packing)
{
    const char *packed = g_build_filename(scratch_folder(), "packed.ctrace", NULL);

    new_program();
    product(STREAM_A, columns(0, 64, TRACE_RANGE_WRITE))->flags = TRACE_LIBRARY_CALL_PARTIAL;

    const char *raw = write_program();
    ck_assert_int_eq(cudatrace("pack", raw, "-o", packed).status, 0);
    assert_json(json_at(dumped_launch(packed), "arguments"),
                "{'library_call': 'cuLaunchKernel', 'partial': true, 'operands': "
                "[{'name': 'operand B', 'mode': 'write', 'width': 64, 'pitch': 256}]}");
    assert_contains(cudatrace("dump", raw).output,
                    "partial, operands=[(name=operand B, mode=write, address=");
}

static const struct trace_buffer malformed[] = {
    {BUFFER, 0, .rows = 1, .slices = 1},
    {BUFFER, 1, .rows = 0, .slices = 1},
    {BUFFER, 1, .rows = 1, .slices = 0},
    {BUFFER, UINT64_MAX, .rows = 1, .slices = 1},
    {BUFFER, 1, UINT64_MAX / 2, .rows = 5, .slices = 1},
    {BUFFER, 1, .rows = 1, .slices = 1, .mode = UINT8_MAX},
};

TABLE_TEST(a_call_with_a_malformed_buffer_is_ignored, malformed)
{
    new_program();
    product(STREAM_A, malformed[row]);

    json_t *arguments = json_at(dumped_launch(write_program()), "arguments");
    ck_assert(json_object_get(arguments, "kernel") && !json_object_get(arguments, "operands"));
}

static const struct {
    uint64_t start;
    const char *findings;
} beside_condition[] = {{1024, LIKELY_RACE}, {1536, UNDECIDED}, {2048, CLEAN}};

TABLE_TEST(a_conditional_store_is_a_warning_at_its_first_byte, beside_condition)
{
    struct access store = {extent_linear(BUFFER + 1024, 1024), ACCESS_WRITE, EVIDENCE_INFERRED, POSSIBLE,
                           .is_bound = true};

    new_program();
    launch_inferred_on(BUFFER + 1024, STREAM_A, FOOTPRINT_ATTRIBUTED, &store);
    sized(fill(BUFFER + beside_condition[row].start, STREAM_B), 8);
    assert_findings(beside_condition[row].findings);
}

TEST(the_footer_counts_the_launches_that_were_understood_and_lists_only_real_gaps)
{
    new_program();
    product(STREAM_A, columns(0, 64, TRACE_RANGE_WRITE));
    product(STREAM_B, columns(64, 64, TRACE_RANGE_WRITE));
    assert_contains(cudatrace("analyze", write_program()).output, "not checked: nothing known");
    store_through_map(STREAM_C);
    launch(WRITER, OTHER_BUFFER, 0, STREAM_C);
    assert_contains(cudatrace("analyze", write_program()).output,
                    "2 of 3 launches that might conflict fully understood");
    ck_assert_int_eq(number_at(report_on_program(), "understood_launches"), 2);
    ck_assert_int_eq(unchecked_count("indirect-accesses"), 1);
    ck_assert_int_eq(unchecked_count("textures"), 0);
    program_header()->flags |= TRACE_FILE_TEXTURES;
    ck_assert_int_eq(unchecked_count("textures"), 1);
}
