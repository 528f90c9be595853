/* Files of findings to be set aside, in the style of ThreadSanitizer's. */
#ifndef ANALYZER_REPORT_SUPPRESSIONS_H
#define ANALYZER_REPORT_SUPPRESSIONS_H

#include "analyzer/report/contents.h"

struct suppression {
    char *file, *text; /* both printable */
    unsigned line;
    bool applies_to[RULE_COUNT];
    char **patterns;
};

/* An empty list of struct suppression *. */
GPtrArray *suppressions_new(void);

/* Adds a file's lines. Gives NULL, or what is wrong with the first bad one, for g_free(). */
char *suppressions_parse(GPtrArray *suppressions, const char *file, const char *text, size_t size);

/* The first of the options' suppressions that matches, or NULL. Takes those that match off `unused`. */
const struct suppression *match_suppressions(struct report *report, const struct reported_finding *finding);
/* Moves the findings that have one to `suppressed`. */
void set_suppressed_aside(struct report *report);

#endif
