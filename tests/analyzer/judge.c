#include "tests/analyzer/judge.h"

#include "tests/support/files.h"
#include "tests/support/nvdisasm.h"

struct outcome run_cudatrace_with(const char *nvdisasm, const char *const *arguments)
{
    g_autofree char *program = built_path("bin/cudatrace");
    g_autofree char *standin = built_path("standin");
    g_autofree char *search_path = g_strconcat("LD_LIBRARY_PATH=", standin, NULL);
    g_autofree char *image =
        g_strconcat("PROBE_KERNEL_IMAGE=", built_path("tests/probes/kernel.cubin"), NULL);
    g_autofree char *folder = scratch_folder();
    g_autoptr(GPtrArray) line = g_ptr_array_new();

    g_ptr_array_add(line, program);
    for (; *arguments; arguments++)
        g_ptr_array_add(line, (void *)*arguments);
    g_ptr_array_add(line, NULL);
    return run_program((const char *const *)line->pdata, STRINGS(search_path, nvdisasm, image), folder);
}

struct outcome run_cudatrace(const char *const *arguments)
{
    return run_cudatrace_with(with_nvdisasm(), arguments);
}

char *recorded_trace(const char *name)
{
    g_autofree char *relative = g_strdup_printf("tests/traces/%s.ctrace", name);

    return g_canonicalize_filename(relative, NULL);
}

json_t *report_on_trace(const char *path)
{
    struct outcome outcome = cudatrace("analyze", "--allow-incomplete", "--format", "json", path);
    json_t *report = json_loads(outcome.output, 0, NULL);

    ck_assert_msg(report && outcome.status <= 1 && !*outcome.errors, "status %d: %.2000s", outcome.status,
                  outcome.errors);
    return report;
}

json_t *report_on_program(void)
{
    g_autofree char *path = write_program();

    return report_on_trace(path);
}

char *packed_copy(const char *trace, const char *option)
{
    g_autofree char *folder = scratch_folder();
    char *packed = g_build_filename(folder, "packed.ctrace", NULL);
    struct outcome outcome = cudatrace("pack", trace, "-o", packed, option);

    ck_assert_msg(outcome.status == 0, "status %d: %.2000s", outcome.status, outcome.errors);
    return packed;
}

void assert_packs_without_loss(const char *trace)
{
    g_autofree char *packed = packed_copy(trace, NULL);

    ck_assert(g_str_equal(cudatrace("dump", packed).output, cudatrace("dump", trace).output));
    ck_assert(json_equal(json_at(report_on_trace(packed), "findings"),
                         json_at(report_on_trace(trace), "findings")));
}

char *file_holding(const char *name, const char *contents)
{
    g_autofree char *folder = scratch_folder();
    char *path = g_build_filename(folder, name, NULL);

    ck_assert(g_file_set_contents_full(path, contents, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return path;
}

char *contents_of(const char *path)
{
    char *contents;

    ck_assert_msg(g_file_get_contents(path, &contents, NULL, NULL), "cannot read %s", path);
    return contents;
}

json_t *json_at(json_t *value, const char *path)
{
    g_auto(GStrv) keys = g_strsplit(path, "/", -1);

    for (char **key = keys; *key; key++)
        value = json_is_array(value) ? json_array_get(value, strtoul(*key, NULL, 10))
                                     : json_object_get(value, *key);
    return value;
}

const char *text_at(json_t *value, const char *path)
{
    const char *text = json_string_value(json_at(value, path));

    ck_assert_msg(text, "no text at %s", path);
    return text;
}

json_int_t number_at(json_t *value, const char *path)
{
    json_t *number = json_at(value, path);

    ck_assert_msg(json_is_integer(number), "no number at %s", path);
    return json_integer_value(number);
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char *findings_in(json_t *report, bool of_lost_overlap)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    json_t *findings = json_at(report, "findings");

    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *finding = json_array_get(findings, i);

        if (g_str_equal(text_at(finding, "kind"), "lost-overlap") != of_lost_overlap)
            continue;

        GString *line = g_string_new(NULL);
        g_string_printf(line, "%s %s/%s", text_at(finding, "severity"), text_at(finding, "kind"),
                        text_at(finding, "rule"));
        if (number_at(finding, "count") != 1)
            g_string_append_printf(line, " x%lld", number_at(finding, "count"));
        g_ptr_array_add(lines, g_string_free(line, false));
    }
    g_ptr_array_sort(lines, compare_lines);
    g_ptr_array_add(lines, NULL);
    return g_strjoinv("; ", (char **)lines->pdata);
}

char *findings_without_notes(json_t *report)
{
    g_auto(GStrv) each = g_strsplit(findings_in(report, false), "; ", -1);
    GString *graver = g_string_new(NULL);

    for (char **finding = each; *finding; finding++)
        if (!g_str_has_prefix(*finding, "note"))
            g_string_append_printf(graver, "%s%s", graver->len ? "; " : "", *finding);
    return g_string_free(graver, FALSE);
}

json_int_t unchecked_count(const char *topic)
{
    json_t *gaps = json_at(report_on_program(), "not_checked");

    for (size_t i = 0; i < json_array_size(gaps); i++)
        if (g_str_equal(text_at(json_array_get(gaps, i), "topic"), topic))
            return number_at(json_array_get(gaps, i), "count");
    return 0;
}
