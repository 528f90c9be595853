#include "analyzer/cli/command.h"
#include "analyzer/findings/rule_docs.h"
#include "analyzer/report/lines.h"

#include <string.h>

static void write_prose(const char *text)
{
    g_auto(GStrv) paragraphs = g_strsplit(text, "\n", -1);

    for (char **paragraph = paragraphs; *paragraph; paragraph++) {
        write_wrapped(stdout, "  ", *paragraph);
        putchar('\n');
    }
}

static void list_kind(enum kind kind, bool with_prose)
{
    g_autofree char *prose = with_prose ? manual_on_kind(kind) : g_strdup("");

    puts(kind_names[kind]);
    write_prose(prose);
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        if (rules[rule].kind != kind)
            continue;

        g_autofree char *label = g_strdup_printf("  %-22s ", rules[rule].name);
        g_autofree char *gist = manual_gist(rule);
        write_wrapped(stdout, label, gist);
    }
    putchar('\n');
}

static void write_example(const char *example)
{
    g_auto(GStrv) lines = g_strsplit(example, "\n", -1);

    for (char **line = lines; *line; line++)
        printf("%s%s\n", **line ? "    " : "", *line);
    putchar('\n');
}

static void explain_rule(enum rule_id rule)
{
    g_autofree char *of_rule = manual_on_rule(rule), *of_kind = manual_on_kind(rules[rule].kind);
    g_autofree char *example = manual_example(rule), *in_python = manual_python_example(rule);

    printf("%s [%s]\n", kind_names[rules[rule].kind], rules[rule].name);
    write_prose(of_rule);
    write_prose(of_kind);
    write_example(example);
    if (*in_python)
        write_example(in_python);
}

static bool names_rule(const char *name, const struct rule *rule)
{
    g_autofree char *in_full = g_strconcat(kind_names[rule->kind], "/", rule->name, NULL);

    return g_ascii_strcasecmp(name, rule->name) == 0 || g_ascii_strcasecmp(name, in_full) == 0;
}

static bool explain_rules_named(const char *name)
{
    g_autofree char *legend = manual_legend();
    bool found = false;

    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        if (names_rule(name, &rules[rule])) {
            explain_rule(rule);
            found = true;
        }
    }
    if (found)
        write_wrapped(stdout, "", legend);
    return found;
}

/* Every kind if `name` is NULL. */
static bool list_kinds_named(const char *name)
{
    bool found = false;

    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (!name || g_ascii_strcasecmp(name, kind_names[kind]) == 0) {
            list_kind(kind, name);
            found = true;
        }
    }
    if (found)
        puts("For a rule with a wrong and a right example: cudatrace explain RULE");
    return found;
}

/* The fewest edits that turn `typed` into some part of `name`, so that a fragment finds its rule too. */
static size_t edits_to_fit(const char *typed, const char *name)
{
    size_t length = strlen(typed), fewest = length;
    g_autofree size_t *edits = g_new(size_t, length + 1);

    for (size_t i = 0; i <= length; i++)
        edits[i] = i;
    for (; *name; name++) {
        for (size_t i = 1, diagonal = 0; i <= length; i++) {
            size_t replacing = diagonal + (g_ascii_tolower(typed[i - 1]) != *name);

            diagonal = edits[i];
            edits[i] = MIN(replacing, MIN(edits[i], edits[i - 1]) + 1);
        }
        fewest = MIN(fewest, edits[length]);
    }
    return fewest;
}

G_NORETURN static void refuse(const char *typed)
{
    const char *slash = strrchr(typed, '/'), *last_part = slash ? slash + 1 : typed;
    g_autoptr(GPtrArray) nearest = g_ptr_array_new();
    size_t fewest = strlen(last_part) / 3;

    for (int i = 0; *last_part && i < RULE_COUNT + KIND_COUNT; i++) {
        const char *name = i < RULE_COUNT ? rules[i].name : kind_names[i - RULE_COUNT];
        size_t edits = edits_to_fit(last_part, name);

        if (edits < fewest) {
            g_ptr_array_set_size(nearest, 0);
            fewest = edits;
        }
        if (edits == fewest && !g_ptr_array_find_with_equal_func(nearest, name, g_str_equal, NULL))
            g_ptr_array_add(nearest, (char *)name);
    }
    if (!nearest->len)
        usage_error(&explain_command, "there is no rule or kind '%s'; 'cudatrace explain' lists them", typed);
    g_ptr_array_add(nearest, NULL);

    g_autofree char *choices = g_strjoinv(" or ", (char **)nearest->pdata);
    usage_error(&explain_command, "there is no rule or kind '%s'; did you mean %s?", typed, choices);
}

static int explain_main(int argc, char **argv)
{
    next_option(&explain_command, argc, argv);
    if (argc - optind > 1)
        usage_error(&explain_command, "explain takes one rule or kind");

    const char *name = argv[optind];
    if (!list_kinds_named(name) && !explain_rules_named(name))
        refuse(name);
    return finish_output(stdout, "standard output") ? STATUS_CLEAN : STATUS_TROUBLE;
}

const struct command explain_command = {
    .name = "explain",
    .operands = "[RULE|KIND|KIND/RULE]",
    .summary = "Describe a rule, with a wrong and a right example.",
    .help =
        "A finding's heading reads 'SEVERITY: KIND [RULE]'. A kind lists its rules; no argument lists all.\n",
    .short_options = ":h",
    .options = (const struct option[]){HELP_OPTION, {0}},
    .main = explain_main,
};
