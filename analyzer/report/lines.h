/* Every line of the text report goes through here, so no control character reaches a terminal. */
#ifndef ANALYZER_REPORT_LINES_H
#define ANALYZER_REPORT_LINES_H

#include "analyzer/findings/rules.h"

#include <glib.h>
#include <stdint.h>
#include <stdio.h>

enum {
    LINE_WIDTH = 110
};

/* What starts a finding's lines: a role or a heading, or as much space. */
#define LABEL  "  %-6s "
#define INDENT "         "

/* Valid UTF-8, with "?" for each character that steers a terminal or that XML forbids. For g_free(). */
char *printable(const char *text);

/* A style is the parameters of a terminal's "select graphic rendition"; NULL is plain. */
struct palette {
    const char *severities[SEVERITY_COUNT];
    const char *strong, *source;
};

enum stack_detail {
    STACKS_BRIEF,
    STACKS_DISTINCT, /* every frame that tells one call from another */
    STACKS_WHOLE,
};

/* What a text report has beyond its words. All zeros give none of it. */
struct look {
    struct palette palette;
    struct source_lines *sources;
    enum stack_detail stacks;
};

void write_line(FILE *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The start of a line, or more of it. */
void write_styled(FILE *out, const char *style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The label starts the first line, and the others are indented as far. */
void write_wrapped(FILE *out, const char *label, const char *text);
void write_labelled(FILE *out, const char *label_style, const char *label, const char *text);

/* Some editors start a UTF-8 file with one. */
static inline size_t length_of_byte_order_mark(const char *text)
{
    return g_str_has_prefix(text, "\uFEFF") ? sizeof "\uFEFF" - 1 : 0;
}

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
