/* From a recording to footprints, through the commands. */
#include "tests/recorder/recording.h"
#include "tests/support/files.h"
#include "tests/support/nvdisasm.h"
#include "tests/support/test.h"
#include "trace/code.h"

#define NO_NVDISASM "CUDATRACE_NVDISASM=/nonexistent"
#define ALL_READ    "2 launches: 100.0% attributed"

static const char *record_race(void)
{
    return trace_facts(record((struct probe){"shared", "racing_kernels", NULL}).trace)->path;
}

static char *kernels(const char *trace, const char *variable)
{
    struct outcome outcome =
        run_program(STRINGS(built_path("bin/cudatrace"), "kernels", trace), STRINGS(variable), NULL);

    ck_assert_msg(outcome.status == 0, "%s", outcome.errors);
    return outcome.output;
}

static char *report(const char *trace, const char *variable)
{
    return run_program(STRINGS(built_path("bin/cudatrace"), "analyze", trace), STRINGS(variable), NULL)
        .output;
}

/* In place. `option` may be NULL. */
static char *pack(const char *trace, const char *variable, const char *option)
{
    struct outcome outcome = run_program(
        STRINGS(built_path("bin/cudatrace"), "pack", trace, "-o", trace, option), STRINGS(variable), NULL);

    ck_assert_msg(outcome.status == 0, "%s", outcome.errors);
    return outcome.errors;
}

static unsigned count_definitions(const char *path, enum trace_record_type type)
{
    struct trace *trace = trace_open(path, NULL);

    ck_assert(trace && !trace_facts(trace)->damaged);

    unsigned count = trace_definitions(trace, type)->len;
    trace_close(trace);
    return count;
}

TEST(kernels_lists_what_happens_to_each_pointer)
{
    const char *listing = kernels(record_race(), with_nvdisasm());

    assert_contains(
        listing, "argument 1: written\n  argument 2: read\n  argument 3: atomic\n  argument 4: unused\n\n");
    assert_contains(listing, ALL_READ);
}

TEST(without_cupti_that_is_the_cause)
{
    struct recording recording = record((struct probe){"shared", "ptx_under_profiler", "CUDATRACE_CUPTI=0"});

    assert_contains(kernels(trace_facts(recording.trace)->path, with_nvdisasm()), "CUPTI was off");
}

TEST(without_nvdisasm_that_is_the_cause)
{
    assert_contains(kernels(record_race(), NO_NVDISASM), "no nvdisasm at CUDATRACE_NVDISASM");
}

TEST(a_failing_nvdisasm_is_quoted)
{
    assert_contains(kernels(record_race(), with_nvdisasm_script("echo no such target >&2; exit 1")),
                    "no such target");
}

TEST(kernels_share_one_run_of_nvdisasm)
{
    assert_contains(kernels(record_race(), with_nvdisasm_script("mkdir \"$0.ran\" && exec \"$real\" \"$@\"")),
                    ALL_READ);
}

TEST(a_failed_batch_is_split)
{
    const char *fails_once = with_nvdisasm_script("mkdir \"$0.ran\" || exec \"$real\" \"$@\"; exit 1");

    assert_contains(kernels(record_race(), fails_once), ALL_READ);
}

TEST(a_packed_trace_needs_no_nvdisasm_however_often_it_is_packed)
{
    const char *trace = record_race();
    const char *expected = report(trace, with_nvdisasm());

    assert_contains(expected, "[stream-race]");
    pack(trace, with_nvdisasm(), NULL);
    for (int packings = 1; packings <= 2; packings++) {
        ck_assert_uint_eq(count_definitions(trace, TRACE_CODE), 0);
        ck_assert_uint_eq(count_definitions(trace, TRACE_FOOTPRINT), 2);
        ck_assert_str_eq(report(trace, NO_NVDISASM), expected);
        pack(trace, NO_NVDISASM, NULL);
    }
}

/* The analysis asks about no launch, since they are all in one stream. */
static const char *record_ordered_launches(void)
{
    return trace_facts(record((struct probe){"shared", "namesakes_in_modules", NULL}).trace)->path;
}

TEST(pack_can_store_every_launch)
{
    const char *all = record_ordered_launches(), *needed = record_ordered_launches();
    const char *expected = kernels(all, with_nvdisasm());

    assert_contains(expected, "3 launches: 100.0% attributed");
    pack(all, with_nvdisasm(), "--all-kernels");
    ck_assert_str_eq(kernels(all, NO_NVDISASM), expected);
    pack(needed, with_nvdisasm(), NULL);
    assert_contains(kernels(needed, with_nvdisasm()), "packing left their code out");
}

TEST(pack_keeps_code_that_it_cannot_read_unless_it_scrubs)
{
    const char *trace = record_race();

    pack(trace, NO_NVDISASM, NULL);
    assert_contains(kernels(trace, with_nvdisasm()), ALL_READ);

    const char *complaint = pack(trace, NO_NVDISASM, "--scrub");
    assert_contains(complaint, "lacks what some kernels touch");
    ck_assert_uint_eq(count_definitions(trace, TRACE_CODE), 0);
}
