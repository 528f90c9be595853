/* The ring takes neither the disk nor the descriptors that the program needs, and does without them. */
#include "tests/recorder/recording.h"
#include "tests/support/files.h"
#include "tests/support/test.h"

#include <sys/stat.h>

static const char *const shortages[] = {"runs_out_of_descriptors", "takes_the_recorders_descriptor_too",
                                        "starts_without_descriptors"};

TABLE_TEST(a_lack_of_descriptors_loses_nothing, shortages)
{
    struct recording recording = record((struct probe){"shared", shortages[row], NULL});

    ck_assert_uint_eq(header_of(&recording)->horizon, 0);
    assert_expected_calls(&recording);
}

TEST(traces_together_leave_half_of_the_disk)
{
    g_autofree char *preload = g_strdup_printf("LD_PRELOAD=%s %s", built_path("lib/libcudatrace.so"),
                                               built_path("tests/probes/small_disk.so"));
    g_autofree char *libraries = g_strconcat("LD_LIBRARY_PATH=", built_path("standin"), NULL);
    g_autofree char *image =
        g_strconcat("PROBE_KERNEL_IMAGE=", built_path("tests/probes/kernel.cubin"), NULL);
    g_autofree char *folder = scratch_folder();
    struct outcome outcome = run_program(
        STRINGS("sh", "-c", "for i in 1 2; do $0 endless_work; done", built_path("tests/probes/shared")),
        STRINGS(preload, libraries, image, "CUDATRACE_MAX_SIZE=0"), folder);
    g_autoptr(GPtrArray) paths = list_folder(folder);
    off_t total = 0;

    ck_assert_int_eq(outcome.status, 0);
    assert_contains(outcome.errors, "half of the disk's free space");
    ck_assert_uint_eq(paths->len, 2);
    for (guint i = 0; i < paths->len; i++) {
        const struct trace_header *header = &trace_facts(trace_open(paths->pdata[i], NULL))->header;
        struct stat status;

        ck_assert_int_eq(stat(paths->pdata[i], &status), 0);
        total += status.st_size;
        ck_assert_uint_eq(header->flags, TRACE_FILE_EXITED);
        ck_assert_uint_gt(header->horizon, 0);
    }
    ck_assert_int_gt(total, 3 << 20);
    ck_assert_int_le(total, 4 << 20);
}

TEST(a_process_that_cannot_record_leaves_an_empty_trace)
{
    struct recording recording = try_recording((struct probe){"shared", "no_room_for_a_file", NULL});
    g_autoptr(GPtrArray) paths = list_folder(recording.folder);
    g_autoptr(GError) error = NULL;

    ck_assert_uint_eq(paths->len, 1);
    ck_assert_ptr_null(trace_open(paths->pdata[0], &error));
    assert_contains(error->message, "could not record");
}
