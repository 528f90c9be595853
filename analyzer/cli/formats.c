#include "analyzer/cli/formats.h"

#include "analyzer/report/html/page.h"
#include "analyzer/report/test_failures.h"

static const struct report_format formats[] = {
    {"text", .write = report_write_text},
    {"json", .write = report_write_json},
    {"html", .write = report_write_html, .needs_diagrams = true},
    {"sarif", .write = report_write_sarif},
    {"junit", .write = report_write_junit},
    {"suppressions", .write = report_write_suppressions},
    {"tests", .write = report_write_tests},
};

const struct report_format *report_format_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_str_equal(name, formats[i].name))
            return &formats[i];
    return NULL;
}

char *report_format_names(void)
{
    GString *names = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", formats[i].name);
    return g_string_free(names, FALSE);
}
