/* What makes a kernel's measurements partial is found in its machine code. */
#include "preload/exact/kernels/module_survey.h"
#include "tests/support/files.h"
#include "tests/support/test.h"
#include "trace/exact.h"

static const int architectures[] = {90, 100, 120};

TABLE_TEST(each_kernel_has_its_own_special_accesses, architectures)
{
    g_autofree char *name = g_strdup_printf("tests/special_accesses.%d.cubin", architectures[row]);
    g_autofree char *cubin = NULL;
    size_t size;

    ck_assert(g_file_get_contents(built_path(name), &cubin, &size, NULL));

    const struct module_survey *survey = survey_module((const unsigned char *)cubin, size);
    ck_assert(survey->is_wanted);
    ck_assert_uint_eq(special_accesses(survey, "plain"), 0);
    ck_assert_uint_eq(special_accesses(survey, "texture_fetch"), TRACE_MEASUREMENT_TEXTURES);
    ck_assert_uint_eq(special_accesses(survey, "bulk_store"), TRACE_MEASUREMENT_BULK_COPIES);
    ck_assert_uint_eq(special_accesses(survey, "tensor_store"), TRACE_MEASUREMENT_TENSOR_COPIES);
}
