#include "analyzer/report/suppression_messages.h"

#define KNOWN "known from the baseline"

size_t count_known(const struct report *report)
{
    size_t count = 0;

    for (size_t i = 0; i < report->findings->len; i++)
        count += ((const struct reported_finding *)report->findings->pdata[i])->is_known;
    return count;
}

char *describe_set_aside(const struct report *report)
{
    GString *text = g_string_new(NULL);

    if (report->options.suppressions)
        g_string_printf(text, "%u suppressed", report->suppressed->len);
    if (report->options.baseline)
        g_string_append_printf(text, "%s%zu " KNOWN ", %zu gone", text->len ? "; " : "", count_known(report),
                               report->gone);
    return g_string_free(text, !text->len);
}

static char *describe_line(const char *words, const struct suppression *suppression)
{
    return g_strdup_printf("%s %s:%u: %s", words, suppression->file, suppression->line, suppression->text);
}

char *describe_suppression(const struct reported_finding *finding)
{
    if (finding->suppression)
        return describe_line("suppressed by", finding->suppression);
    return finding->is_known ? g_strdup(KNOWN) : NULL;
}

char *describe_unused(const struct suppression *suppression)
{
    return describe_line("unused suppression", suppression);
}
