#include "analyzer/report/formats.h"

static const struct report_format formats[] = {
    {"text", report_write_text},
    {"json", report_write_json},
    {"sarif", report_write_sarif},
    {"junit", report_write_junit},
    {"suppressions", report_write_suppressions},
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
