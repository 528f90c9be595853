/* A process that ends badly after it was refused memory, and who held that memory. */
#include "tests/analyzer/judge.h"

#define OUT_OF_MEMORY "warning api-misuse/out-of-memory"
#define MIB           (UINT64_C(1) << 20)

static struct call *allocate_mib(uint64_t address, uint64_t mib)
{
    return with_memory("cuMemAlloc_v2", TRACE_OP_ALLOCATE, address, mib * MIB, TRACE_MEMORY_DEVICE);
}

static void run_out(void)
{
    fails(allocate_mib(0, 8), CUDA_ERROR_OUT_OF_MEMORY);
}

static void new_failed_program(void)
{
    new_program();
    program_header()->flags |= TRACE_FILE_FAILED;
}

static void make_tensor(uint64_t address, uint64_t mib)
{
    with_memory("tensor allocated", TRACE_OP_TENSOR_CREATE, address, mib * MIB, TRACE_MEMORY_DEVICE)
        ->memory.owner = mib * MIB;
}

#define assert_warnings(expected) ck_assert_str_eq(findings_without_notes(report_on_program()), expected)

static const struct {
    unsigned flags;
    const char *warnings;
} endings[] = {
    {TRACE_FILE_EXITED, CLEAN},
    {TRACE_FILE_EXITED | TRACE_FILE_FAILED, OUT_OF_MEMORY},
    {TRACE_FILE_DIED, OUT_OF_MEMORY},
};

TABLE_TEST(only_a_bad_end_makes_a_refusal_a_warning, endings)
{
    new_program();
    program_header()->flags = endings[row].flags;
    run_out();
    assert_warnings(endings[row].warnings);
}

TEST(holders_are_listed_by_line_as_they_stood_at_the_refusal)
{
    new_failed_program();

    struct call *first = allocate_mib(NEW_BUFFER, 2);
    from_line_of(allocate_mib(NEW_BUFFER + 2 * MIB, 2), first);
    allocate_mib(NEW_BUFFER + 4 * MIB, 3);
    allocate_mib(NEW_BUFFER + 8 * MIB, 5);
    release(NEW_BUFFER + 8 * MIB);
    in_context(SECOND_GPU);
    allocate_mib(NEW_BUFFER + 16 * MIB, 6);
    in_context(FIRST_GPU);
    run_out();
    release(NEW_BUFFER);
    assert_says("message", "8 MiB did not fit on device 0");
    assert_says("sites/1/detail", "4 MiB in 2 allocations");
    assert_says("sites/2/detail", "3 MiB in 1 allocation");
}

TEST(tensors_are_held_by_the_line_that_first_used_them)
{
    new_failed_program();
    allocate_mib(NEW_BUFFER, 10);
    make_tensor(NEW_BUFFER, 4);
    launch(WRITER, NEW_BUFFER, 0, STREAM_A);
    launch(READER, NEW_BUFFER, 0, STREAM_A);
    run_out();
    assert_says("sites/1/detail", "4 MiB in 1 tensor");
    assert_says("sites/1/kernel", "writer");
    assert_says("why", "6 MiB of that was free between tensors");
}

TEST(a_program_that_then_gets_its_memory_has_recovered)
{
    new_failed_program();
    run_out();
    allocate_mib(NEW_BUFFER, 4);
    assert_warnings(CLEAN);
}

TEST(a_program_that_works_on_has_recovered)
{
    new_failed_program();
    run_out();
    launch(WRITER, BUFFER, 0, STREAM_A);
    assert_warnings(OUT_OF_MEMORY);
    for (int i = 0; i < 40; i++)
        launch(WRITER, BUFFER, 0, STREAM_A);
    assert_warnings(CLEAN);
}
