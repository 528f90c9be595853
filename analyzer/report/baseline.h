/* An earlier JSON report, whose findings are known and so do not fail. */
#ifndef ANALYZER_REPORT_BASELINE_H
#define ANALYZER_REPORT_BASELINE_H

#include "analyzer/report/contents.h"

#include <jansson.h>

/* Only what tells findings apart is filled in. */
struct baseline {
    json_t *document;    /* holds the strings */
    GPtrArray *findings; /* struct reported_finding *, folded ones too; an unknown rule is RULE_COUNT */
    bool lacks_folded;   /* as those of 0.1.0 do, where a finding stands for all that was folded into it */
};

/* `text` ends with a zero. If this gives NULL, `problem` says why, for g_free(). */
struct baseline *baseline_parse(const char *file, const char *text, size_t size, char **problem);
void baseline_free(struct baseline *baseline);

#endif
