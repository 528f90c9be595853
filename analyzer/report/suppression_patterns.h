/* The patterns of suppressions, and the names of a finding that they are matched against. */
#ifndef ANALYZER_REPORT_SUPPRESSION_PATTERNS_H
#define ANALYZER_REPORT_SUPPRESSION_PATTERNS_H

#include "analyzer/report/contents.h"

/* Between patterns that must all match. */
#define PATTERN_AND " && "

/* Printable and in lower case, with single spaces between words, for g_free(). Patterns take this form. */
char *folded(const char *text);

/* A part of the name, unless ^ and $ tie it to the ends; * stands for any text. */
bool pattern_matches(const char *pattern, const char *name);

/* The pattern for just this name, to be written in a file. For g_free(). */
char *pattern_for(const char *name);

/* "app.cu:45", or "app+0x1f0" without lines; NULL if neither is known. For g_free(). */
char *describe_position(const struct frame *frame);

/* The call path that a generated suppression names, for g_free(). */
char *describe_narrowest_path(const struct reported_site *site);

struct finding_names;

struct finding_names *finding_names_new(const struct reported_finding *finding);
void finding_names_free(void *names);

/* The list ends with NULL. */
bool all_patterns_match(char *const *patterns, const struct finding_names *names);

#endif
