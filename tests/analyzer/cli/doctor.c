/* cudatrace doctor, on healthy and on broken machines. */
#include "tests/analyzer/judge.h"
#include "tests/support/files.h"
#include "tests/support/nvdisasm.h"

/* With every run of white space reduced to one, so that wrapping does not matter. */
static struct outcome doctor(const char *program, const char *libraries, const char *variable,
                             const char *option)
{
    char *temporary = scratch_folder();
    char *search_path = g_strjoin(":", libraries, built_path("standin"), built_path("tests/idle"), NULL);
    struct outcome outcome =
        run_program(STRINGS(program, "doctor", option),
                    STRINGS(g_strconcat("LD_LIBRARY_PATH=", search_path, NULL),
                            g_strconcat("TMPDIR=", temporary, NULL), with_nvdisasm(), variable),
                    temporary);

    ck_assert_str_eq(outcome.errors, "");
    ck_assert_uint_eq(list_folder(temporary)->len, 0);
    outcome.output = g_regex_replace(g_regex_new("\\s+", 0, 0, NULL), outcome.output, -1, 0, " ", 0, NULL);
    return outcome;
}

static struct outcome doctor_on_stand_in(const char *variable, const char *option)
{
    return doctor(built_path("bin/cudatrace"), built_path("standin"), variable, option);
}

TEST(a_complete_machine_has_each_part_named)
{
    struct outcome outcome = doctor_on_stand_in("STANDIN_DEVICES=2", "--strict");

    ck_assert_msg(outcome.status == 0, "%s", outcome.output);
    assert_contains(outcome.output, g_strconcat("ok recorder ", built_path("lib/libcudatrace.so"), NULL));
    assert_contains(outcome.output, built_path("standin/libcuda.so.1"));
    assert_contains(outcome.output, "ok GPUs Stand-in GPU (sm_90), Stand-in GPU (sm_90) ");
    assert_contains(outcome.output, g_strconcat("ok CUPTI ", built_path("standin/libcupti.so.13"), NULL));
    assert_contains(outcome.output, g_strconcat("ok Sanitizer API ", built_path("tests/idle/"), NULL));
    assert_contains(outcome.output, g_strconcat("ok nvdisasm ", nvdisasm_path(), NULL));
}

static const struct {
    const char *variable;
    int status;
    const char *line, *advice;
} lacks[] = {
    {"STANDIN_DEVICES=0", 1, "missing GPUs cuInit fails with CUDA_ERROR_NO_DEVICE", "CUDA_VISIBLE_DEVICES"},
    {"CUDATRACE_CUPTI=0", 0, "missing CUPTI", "pip install nvidia-cuda-cupti"},
    {"SANITIZER_REFUSES=1", 0, "does not match the driver", "pip install nvidia-cuda-sanitizer-api"},
    {"CUDATRACE_NVDISASM=/nowhere", 0, "missing nvdisasm there is no", "pip install nvidia-cuda-nvdisasm"},
    {"CUDATRACE_NVDISASM=/bin/false", 0, "missing nvdisasm /bin/false ended with status 1", "PATH"},
};

TABLE_TEST(what_is_missing_comes_with_a_remedy, lacks)
{
    struct outcome outcome = doctor_on_stand_in(lacks[row].variable, NULL);

    ck_assert_int_eq(outcome.status, lacks[row].status);
    assert_contains(outcome.output, lacks[row].line);
    assert_contains(outcome.output, lacks[row].advice);
    ck_assert_int_eq(doctor_on_stand_in(lacks[row].variable, "--strict").status, 1);
}

static const struct {
    const char *variable, *option, *said;
} breakages[] = {
    {"BROKEN_DRIVER=crashing", NULL, "missing GPUs a test process was killed by signal 9 (Killed) in cuInit"},
    {"BROKEN_DRIVER=hanging", "--timeout=1", "a test process hung for 1 s"},
    {"BROKEN_DRIVER=exiting", NULL, "missing driver a test process ended with status 3 in dlopen"},
    {"BROKEN_DRIVER=age", NULL, "limited driver CUDA 12.2"},
    {NULL, NULL, "missing GPUs the driver has no cuDeviceGetCount"},
};

TABLE_TEST(a_broken_driver_is_survived, breakages)
{
    struct outcome outcome = doctor(built_path("bin/cudatrace"), built_path("tests/broken"),
                                    breakages[row].variable, breakages[row].option);

    ck_assert_int_eq(outcome.status, 1);
    assert_contains(outcome.output, breakages[row].said);
    assert_contains(outcome.output, "untried CUPTI");
    assert_contains(outcome.output, "can analyze traces, but not record them");
}

TEST(a_driver_that_does_not_load_is_named)
{
    char *folder = scratch_folder(), *driver = g_build_filename(folder, "libcuda.so.1", NULL);

    ck_assert(g_file_set_contents(driver, "not a library", -1, NULL));
    assert_contains(doctor(built_path("bin/cudatrace"), folder, NULL, NULL).output,
                    g_strconcat("missing driver ", driver, NULL));
}

TEST(a_copy_without_its_recorder_cannot_record)
{
    char *copy = g_build_filename(scratch_folder(), "cudatrace", NULL);

    ck_assert_int_eq(run_program(STRINGS("cp", built_path("bin/cudatrace"), copy), NULL, NULL).status, 0);

    struct outcome outcome = doctor(copy, built_path("standin"), NULL, NULL);
    ck_assert_int_eq(outcome.status, 1);
    assert_contains(outcome.output, "missing recorder cannot use the recorder");
}
