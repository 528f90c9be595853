#include "analyzer/report/suppressions.h"

#include "analyzer/report/lines.h"
#include "analyzer/report/suppression_patterns.h"

#include <string.h>

static void free_suppression(void *value)
{
    struct suppression *suppression = value;

    g_strfreev(suppression->patterns);
    g_free(suppression->text);
    g_free(suppression->file);
    g_free(suppression);
}

GPtrArray *suppressions_new(void)
{
    return g_ptr_array_new_with_free_func(free_suppression);
}

static bool select_rules(struct suppression *suppression, const char *word)
{
    bool is_known = false;

    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        suppression->applies_to[rule] = g_str_equal(word, "*") || rule_goes_by(rule, word);
        is_known |= suppression->applies_to[rule];
    }
    return is_known;
}

static char *parse_patterns(struct suppression *suppression, const char *text)
{
    /* With the space, a last "&&" leaves an empty pattern instead of joining the one before it. */
    g_autofree char *padded = g_strconcat(" ", text, " ", NULL);

    suppression->patterns = g_strsplit(padded, PATTERN_AND, -1);
    for (char **pattern = suppression->patterns; *pattern; pattern++)
        if (!*g_strstrip(*pattern))
            return g_strdup("a pattern is missing; * matches every finding");
    return NULL;
}

/* The line is folded, and neither blank nor a comment. */
static char *parse_line(struct suppression *suppression, char *line)
{
    char *comment = strstr(line, " #");

    if (comment)
        *comment = '\0';

    char *colon = strchr(line, ':');
    if (!colon)
        return g_strdup_printf("'%.80s' is not of the form KIND-OR-RULE:PATTERN", suppression->text);
    *colon = '\0';
    if (!select_rules(suppression, g_strchomp(line)))
        return g_strdup_printf("'%.80s' is not a kind or a rule; 'cudatrace explain' lists them", line);
    return parse_patterns(suppression, colon + 1);
}

static char *add_line(GPtrArray *suppressions, const char *file, unsigned number, const char *start,
                      size_t length)
{
    if (memchr(start, '\0', length))
        return g_strdup("this is not UTF-8 text; save the file in that encoding");

    /* Files that were joined have a mark in their middle. */
    g_autofree char *raw = g_strndup(start, length);
    char *unmarked = raw + length_of_byte_order_mark(raw);
    g_autofree char *line = folded(unmarked);

    if (!*line || *line == '#')
        return NULL;

    struct suppression *suppression = g_new(struct suppression, 1);
    *suppression = (struct suppression){
        printable(file), printable(g_strstrip(g_strdelimit(unmarked, "\t", ' '))), .line = number};
    g_ptr_array_add(suppressions, suppression);
    return parse_line(suppression, line);
}

char *suppressions_parse(GPtrArray *suppressions, const char *file, const char *text, size_t size)
{
    unsigned number = 1;

    for (size_t start = 0, end = 0; start < size; start = ++end, number++) {
        while (end < size && text[end] != '\n' && text[end] != '\r')
            end++;

        g_autofree char *problem = add_line(suppressions, file, number, text + start, end - start);
        if (problem)
            return g_strdup_printf("%s:%u: %s", file, number, problem);
        end += end + 1 < size && text[end] == '\r' && text[end + 1] == '\n';
    }
    return NULL;
}

/* Every match counts as a use, so that the order of the lines does not matter. */
const struct suppression *match_suppressions(struct report *report, const struct reported_finding *finding)
{
    const GPtrArray *suppressions = report->options.suppressions;
    struct finding_names *names = suppressions ? finding_names_new(finding) : NULL;
    const struct suppression *first = NULL;

    for (size_t i = 0; suppressions && i < suppressions->len; i++) {
        struct suppression *suppression = suppressions->pdata[i];

        if (suppression->applies_to[finding->rule] && all_patterns_match(suppression->patterns, names)) {
            g_ptr_array_remove(report->unused, suppression);
            first = first ? first : suppression;
        }
    }
    finding_names_free(names);
    return first;
}

void set_suppressed_aside(struct report *report)
{
    gsize count;
    g_autofree void **all = g_ptr_array_steal(report->findings, &count);

    for (size_t i = 0; i < count; i++) {
        struct reported_finding *finding = all[i];

        g_ptr_array_add(finding->suppression ? report->suppressed : report->findings, finding);
    }
}
