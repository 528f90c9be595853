#include "analyzer/findings/rule_docs.h"

#include <glib.h>
#include <string.h>

extern const char rules_page[];

/* What follows the first `start`, up to `end` or the end of the text. */
static char *between(const char *text, const char *start, const char *end)
{
    const char *first = strstr(text, start);

    first = first ? first + strlen(start) : "";

    const char *last = strstr(first, end);
    return last ? g_strndup(first, last - first) : g_strdup(first);
}

static char *section(const char *text, const char *marks, const char *title)
{
    g_autofree char *heading = g_strdup_printf("\n%s %s\n", marks, title);
    g_autofree char *next = g_strdup_printf("\n%s ", marks);

    return between(text, heading, next);
}

static char *rule_section(enum rule_id rule)
{
    g_autofree char *of_kind = section(rules_page, "##", kind_names[rules[rule].kind]);

    return section(of_kind, "###", rules[rule].name);
}

static char *prose_before(const char *markdown, const char *end)
{
    static const char *const rewrites[][2] = {
        {"(?<!\\n)\\n(?!\\n)", " "},
        {"\\n+", "\n"},
        {"\\[([^]]+)\\]\\(([^)#]+)[^)]*\\)", "\\1 (docs/\\2)"},
        {"\\[([^]]+)\\]\\(#[^)]*\\)", "\\1"},
        {"`", ""},
    };
    char *text = g_strstrip(between(markdown, "", end));

    for (size_t i = 0; i < G_N_ELEMENTS(rewrites); i++) {
        g_autoptr(GRegex) pattern = g_regex_new(rewrites[i][0], 0, 0, NULL);
        g_autofree char *before = text;

        text = g_regex_replace(pattern, before, -1, 0, rewrites[i][1], 0, NULL);
    }
    return text;
}

char *manual_on_kind(enum kind kind)
{
    g_autofree char *text = section(rules_page, "##", kind_names[kind]);

    return prose_before(text, "\n### ");
}

char *manual_on_rule(enum rule_id rule)
{
    g_autofree char *text = rule_section(rule);

    return prose_before(text, "\n```");
}

char *manual_gist(enum rule_id rule)
{
    char *text = manual_on_rule(rule);

    text[strcspn(text, ".:")] = '\0';
    return text;
}

char *manual_example(enum rule_id rule)
{
    g_autofree char *text = rule_section(rule);

    return between(text, "```cuda\n", "\n```");
}

char *manual_python_example(enum rule_id rule)
{
    g_autofree char *text = rule_section(rule);

    return between(text, "```python\n", "\n```");
}

char *manual_legend(void)
{
    const char *legend = strstr(rules_page, "In the examples");

    return prose_before(legend ? legend : "", "\n\n");
}
